package features

import "errors"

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
