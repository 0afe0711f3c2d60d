package features

import (
	"fmt"
	"io"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/rmtfeat/rmtfeat/internal/atomicfile"
	"github.com/rmtfeat/rmtfeat/internal/linalg"
	"github.com/rmtfeat/rmtfeat/internal/lists"
	"github.com/rmtfeat/rmtfeat/internal/memory"
	"github.com/rmtfeat/rmtfeat/internal/npz"
)

// momentsFormat is the version of the file of moments.
const momentsFormat = 1

// Moments returns the mean μ of a class's rows and their covariance Σ(x−μ)(x−μ)ᵀ/(n−1), which is zero
// for a single row. A set without labels has the one class 0.
func (s *Set) Moments(class int) (mean []float64, covariance *mat.SymDense) {
	rows := lists.Map(lists.Where(s.Len(), func(i int) bool { return s.Labels == nil || s.Labels[i] == class }), s.Row)
	mean = linalg.MeanRow(rows)
	covariance = mat.NewSymDense(s.Dimension, nil)
	const step = 4096 // Bounds the float64 copy.
	for block := range slices.Chunk(rows, step) {
		linalg.AddGram(covariance, 1/float64(max(len(rows)-1, 1)), linalg.Centred(block, mean).T())
	}
	return mean, covariance
}

// CheckMoments refuses a set whose moments are too large to write.
func (s *Set) CheckMoments() error {
	const maxBytes, maxDimension = 64 << 30, 1 << 14
	k, p := max(len(s.Classes), 1), int64(s.Dimension)
	if p > maxDimension || 8*int64(k)*p*p > maxBytes {
		return fmt.Errorf("%w (16,384 dimensions, %d GiB): there are %d covariances of %d×%d", ErrMomentsTooLarge, maxBytes>>30, k, p, p)
	}
	return memory.Check(4*int64(len(s.Values))+2*8*p*p, "the moments")
}

// WriteMoments saves the [Set.Moments] of every class as an .npz file, holding one covariance in memory at a time.
func (s *Set) WriteMoments(path string) error {
	classes, counts, p := s.Classes, s.Counts(), s.Dimension
	if s.Labels == nil {
		classes, counts = []string{"all"}, []int{s.Len()}
	}
	if err := s.CheckMoments(); err != nil {
		return err
	}
	return atomicfile.Write(path, func(file io.Writer) error {
		w := npz.NewWriter(file)
		npz.Numbers(w, "format", []int64{momentsFormat})
		npz.Strings(w, "classes", classes, len(classes))
		writeInts(w, "counts", counts)
		var means []float64
		npz.Begin[float64](w, "covariances", len(classes), p, p)
		for class := 0; class < len(classes) && w.Err() == nil; class++ {
			mean, covariance := s.Moments(class)
			means = append(means, mean...)
			npz.Append(w, linalg.Full(covariance).RawMatrix().Data)
		}
		npz.Numbers(w, "means", means, len(classes), p)
		return w.Close()
	})
}

// IsMomentsFile reports whether [Set.WriteMoments] wrote the file at path.
func IsMomentsFile(path string) bool {
	return hasArrays(path, "format", "classes", "counts", "means", "covariances")
}
