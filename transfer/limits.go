package transfer

import (
	"context"
	"fmt"

	"github.com/rmtfeat/rmtfeat/internal/memory"
	"github.com/rmtfeat/rmtfeat/internal/parallel"
)

const (
	// MaxClasses is the most classes that a probe takes.
	MaxClasses = 5000
	// MaxOrder limits the smaller of the numbers of samples and of dimensions, the order of the matrix to decompose.
	MaxOrder = 8192
)

// A LimitError says that samples are past [MaxClasses] or else [MaxOrder].
type LimitError struct{ Samples, Dimensions, Classes int }

func (e *LimitError) Error() string {
	if e.Classes > MaxClasses {
		return fmt.Sprintf("there are %d classes, and a probe takes at most %d", e.Classes, MaxClasses)
	}
	return fmt.Sprintf("%d images of %d dimensions are too many for a probe: one of the two must be %d or less", e.Samples, e.Dimensions, MaxOrder)
}

// CheckLimits returns a [*LimitError] if a probe can't be trained on so much, and another error if it would not fit
// the container's memory. It needs no features, so a caller can ask before extracting any.
func CheckLimits(samples, dimensions, classes int) error {
	if classes > MaxClasses || min(samples, dimensions) > MaxOrder {
		return &LimitError{samples, dimensions, classes}
	}
	// The features, and the five square matrices that the eigensolver holds at once.
	order := int64(min(samples, dimensions))
	return memory.Check(4*int64(samples)*int64(dimensions)+5*8*order*order, "the probe")
}

// untilDone returns the result of work, or the context's error as soon as it has one. A matrix factorisation can't be
// interrupted and may take a minute, so work is then left to end by itself, at its next look at the context.
func untilDone[T any](ctx context.Context, work func() (T, error)) (none T, _ error) {
	var (
		result T
		err    error
	)
	done := make(chan *parallel.PanicError, 1)
	go func() {
		defer close(done)
		defer func() {
			if cause := recover(); cause != nil {
				done <- parallel.Recovered(cause)
			}
		}()
		result, err = work()
	}()
	select {
	case <-ctx.Done():
		return none, ctx.Err()
	case cause := <-done:
		if cause != nil {
			panic(cause)
		}
		return result, err
	}
}
