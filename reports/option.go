package reports

// SpellOption returns what a report calls an option, given the name of its field, such as "ClassMap".
// A program whose users know the options by other names, as a command's do by its flags, sets it once at the start.
var SpellOption = func(field string) string { return "the option " + field }
