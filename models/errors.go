package models

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/rmtfeat/rmtfeat/internal/lists"
)

// Errors about a model, for errors.Is.
var (
	ErrNotImages    = errors.New("not a batch of images")
	ErrNoLayer      = errors.New("it has no layer named")
	ErrNoOutput     = errors.New("it has no output named")
	ErrTrainingMode = errors.New("it was exported in training mode, where an image's features depend on its batch or on chance; call eval() and export it again")
	ErrNotStandard  = errors.New("it can't be written as standard ONNX, since it has operators of a vendor")
)

// AmbiguousLayerError says that a graph can be read in several ways, so that Options.Layer must choose.
type AmbiguousLayerError struct {
	Reason  string
	Choices []Tensor // under names that Options.Layer takes
}

func (e *AmbiguousLayerError) Error() string {
	choices := lists.Map(e.Choices, func(t Tensor) string { return strings.TrimSuffix(fmt.Sprintf("%q (%s)", t.Name, t), " ()") })
	return fmt.Sprintf("it is unclear where its features are, since %s: they could be %s", e.Reason, strings.Join(choices, " or "))
}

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
