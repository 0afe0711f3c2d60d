package models

import (
	"fmt"
	"slices"
	"strings"
)

// OptionError says that a field of Options has a value that can't be used, with any model or with this one.
type OptionError struct {
	Option  string // the name of the field, such as "Size"
	Problem string
}

func (e *OptionError) Error() string { return e.Problem }

// oneOf refuses a value that is set and not allowed.
func oneOf(option, value string, allowed ...string) error {
	if value == "" || slices.Contains(allowed, value) {
		return nil
	}
	return &OptionError{option, fmt.Sprintf("the %s option is %q; give one of %s", strings.ToLower(option), value, strings.Join(allowed, ", "))}
}
