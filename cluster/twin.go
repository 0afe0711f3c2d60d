package cluster

import (
	"gonum.org/v1/gonum/mat"

	"github.com/rmtfeat/rmtfeat/rmt"
)

// Twin is [rmt.Twin].
func Twin(x *mat.Dense, labels, counts []int, seed uint64) (*mat.Dense, error) {
	return rmt.Twin(x, labels, counts, seed)
}
