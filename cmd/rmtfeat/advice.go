package main

import (
	"errors"
	"slices"
)

// An adviser returns what to do on the command line about an error of the library, or "" if it doesn't know the error.
type adviser func(err error) string

// advisers turn the library's errors into advice, since only this package knows the flags.
var advisers []adviser

// adviseOn returns an adviser that gives the same advice for every error that wraps target.
func adviseOn(target error, advice string) adviser {
	return func(err error) string {
		if errors.Is(err, target) {
			return advice
		}
		return ""
	}
}

// explain returns the error's message, with each piece of advice on a line of its own.
func explain(err error) string {
	message := err.Error()
	var given []string
	for _, advise := range advisers {
		if advice := advise(err); advice != "" && !slices.Contains(given, advice) {
			given = append(given, advice)
			message += "\n" + advice
		}
	}
	return message
}
