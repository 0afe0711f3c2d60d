package features

import (
	"errors"
	"fmt"

	"github.com/rmtfeat/rmtfeat/datasets"
)

// The errors that a caller can do something about. They come wrapped, with the details.
var (
	ErrConstant         = errors.New("the features are constant")
	ErrNotFinite        = errors.New("NaN or infinity")
	ErrTooLarge         = errors.New("over the limit")
	ErrMomentsTooLarge  = errors.New("the moments are over the limit of their file")
	ErrNotFeatureFile   = errors.New("isn't a file of features")
	ErrIncompleteShards = errors.New("incomplete")
	ErrNoPaths          = errors.New("the features have no paths")
)

// UnreadableError says that too many images can't be read for the rest to stand for the data.
type UnreadableError struct {
	Skipped []datasets.Skip
	Total   int // Images, readable or not.
}

func (e *UnreadableError) Error() string {
	const shown = 10
	message := fmt.Sprintf("%d of %d images can't be read, which is over %.0f%%; convert or remove them:", len(e.Skipped), e.Total, 100*maxUnreadable)
	for _, skip := range e.Skipped[:min(shown, len(e.Skipped))] {
		message += fmt.Sprintf("\n  %s: %s", skip.Path, skip.Reason)
	}
	if len(e.Skipped) > shown {
		message += fmt.Sprintf("\n  and %d more", len(e.Skipped)-shown)
	}
	return message
}
