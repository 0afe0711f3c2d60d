package gan

import (
	"errors"
	"fmt"

	"github.com/rmtfeat/rmtfeat/models"
)

// Errors for errors.Is. Each "unclear" one is settled by a field of [Options].
var (
	ErrUnclearLabel   = errors.New("it is unclear which input is the label")
	ErrUnclearClasses = errors.New("the graph doesn't say how many classes there are")
	ErrUnclearLayout  = errors.New("the channels could be first or last")
	ErrUnclearRange   = errors.New("the graph doesn't bound its output")
	ErrTakesImages    = errors.New("this model takes images, as a classifier or a backbone does, and a generator takes noise")
	ErrNotAnImage     = errors.New("not a grey or colour image")
	ErrClassMismatch  = errors.New("the classes don't match") // PairOptions.ClassMap settles it.
	ErrNotEmpty       = errors.New("not an empty folder")
)

func badOption(field, format string, args ...any) error {
	return &models.OptionError{Option: field, Problem: fmt.Sprintf(format, args...)}
}
