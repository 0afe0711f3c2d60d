package cluster

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/mat"

	"github.com/rmtfeat/rmtfeat/internal/linalg"
	"github.com/rmtfeat/rmtfeat/rmt"
)

// Taylor expands the kernel on a mixture. The error is [rmt.ErrAssumptions] for the Scaled family,
// which [rmt.Hermite] describes, and for a function that isn't smooth.
func (k Kernel) Taylor(m *rmt.Mixture) (*rmt.Taylor, error) {
	switch k.Family {
	case Distance:
		return m.Taylor(k.F)
	case Scaled:
		return nil, fmt.Errorf("%w: for kernels of xᵀy/√p the theory gives the bulk of white data, not the spikes", rmt.ErrAssumptions)
	default:
		return m.TaylorInner(k.F)
	}
}

// Predict returns the accuracy of spectral clustering into k clusters on each of some draws of the predicted
// eigenvectors. Their mean is the prediction, and their spread that of one sample's accuracy.
func Predict(s *rmt.Spectrum, k, draws int, seed uint64) ([]float64, error) {
	accuracies := make([]float64, draws)
	for d := range accuracies {
		rows, classes := s.Draw(rand.New(rand.NewPCG(seed, uint64(d))))
		if rows == nil {
			return nil, errors.New("one class has no clustering accuracy")
		}
		embedding, err := principalAxes(rows)
		if err != nil {
			return nil, err
		}
		partition, err := embedding.Cluster(k, seed+uint64(d))
		if err != nil {
			return nil, err
		}
		accuracies[d] = Score(classes, partition.Labels).Accuracy
	}
	return accuracies, nil
}

// principalAxes centres the rows, in place, and returns the eigenvectors of their Gram matrix.
func principalAxes(rows *mat.Dense) (*Embedding, error) {
	linalg.CentreRows(rows, nil)
	axes, err := EmbedMatrix(linalg.Gram(1, rows.T()), rows.RawMatrix().Cols, 0)
	if err != nil {
		return nil, err
	}
	vectors := linalg.ScaleColumns(linalg.Mul(rows, axes.Vectors), func(j int) float64 { return 1 / math.Sqrt(axes.Values[j]) })
	return &Embedding{Values: axes.Values, Vectors: vectors}, nil
}
