package datasets

import (
	"errors"
	"fmt"
	"io/fs"
)

// Errors of [Open], which wraps them with the name that it was given.
var (
	ErrNotFound      = errors.New("no such folder or manifest")
	ErrNoImages      = errors.New("it holds no " + formatNames + " images")
	ErrTooManyImages = errors.New("it lists more images than the limit of 20 million")
)

// ErrLabelColumn is wrapped by the error for a table in which no column, or more than one, could hold the labels.
var ErrLabelColumn = errors.New("the column of labels is unclear")

// unclearColumnError lists the columns that could hold the labels, each by its heading or else by its number from 1.
type unclearColumnError []string

func (e unclearColumnError) Error() string {
	return fmt.Sprintf(`%v: the columns %q or %q could hold the classes; head the right one "label"`, ErrLabelColumn, e[0], e[1])
}

func (unclearColumnError) Unwrap() error { return ErrLabelColumn }

// OptionError is a field of [Options] whose value can't be used.
type OptionError struct {
	Option string // The field's name.
	Value  string
	Err    error
}

func (e *OptionError) Error() string { return e.Value + ": " + e.Err.Error() }
func (e *OptionError) Unwrap() error { return e.Err }

// LabelConflictError is an image with two different labels.
type LabelConflictError struct {
	Path    string
	Labels  [2]string
	Origins [2]string // Where each label stands: a table and its line, or a pattern.
}

func (e *LabelConflictError) Error() string {
	return fmt.Sprintf("%s has several labels: %q by %s, and %q by %s; keep one", e.Path, e.Labels[0], e.Origins[0], e.Labels[1], e.Origins[1])
}

// SeveralLabelsError is a table that gives many images more than one label.
type SeveralLabelsError struct {
	Count  int
	ID     string   // The first of them,
	Labels []string // and its labels.
}

func (e *SeveralLabelsError) Error() string {
	return fmt.Sprintf("images with several labels: %d, such as %s with %q; each image needs one class", e.Count, e.ID, e.Labels)
}

// AmbiguousIDError is a row of a table that could mean either of two images.
type AmbiguousIDError struct {
	Line  int
	ID    string
	Paths [2]string
}

func (e *AmbiguousIDError) Error() string {
	return fmt.Sprintf("line %d: %q matches both %s and %s; give more of its path, or the one folder that the table is about", e.Line, e.ID, e.Paths[0], e.Paths[1])
}

// BitDepthError is a 16-bit image that the range of its set would wash out.
type BitDepthError struct{ BitDepth, Needed int }

func (e *BitDepthError) Error() string {
	return fmt.Sprintf("its values need %d bits, and the set is read at %d", e.Needed, e.BitDepth)
}

func brokenLink(err error) error { return fmt.Errorf("a broken link: %w", withoutPath(err)) }

// withoutPath drops the path from an error, since a [Skip] has its own and this one may be absolute.
func withoutPath(err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return pathErr.Err
	}
	return err
}
