package gate

import (
	"math"
	"slices"

	"github.com/rmtfeat/rmtfeat/internal/lists"
	"github.com/rmtfeat/rmtfeat/transfer"
)

// moments are the mean and the standard deviation of each dimension, with every class counting the same.
type moments struct {
	Mean      vector `json:"mean"`
	Deviation vector `json:"deviation"`
}

// momentsOf takes samples in which every class has a member.
func momentsOf(s transfer.Samples) *moments {
	s, _ = s.ClipWild()
	members, p := s.ByClass(), len(s.Rows[0])
	// Sums count from the first row, so that a constant dimension has no deviation at all.
	origin, sums, squares := s.Rows[0], make([]float64, p), make([]float64, p)
	for i, row := range s.Rows {
		weight := 1 / float64(len(members)*len(members[s.Labels[i]]))
		for j, x := range row {
			d := float64(x) - float64(origin[j])
			sums[j] += weight * d
			squares[j] += weight * d * d
		}
	}
	m := &moments{make(vector, p), make(vector, p)}
	for j, sum := range sums {
		m.Mean[j] = float32(float64(origin[j]) + sum)
		m.Deviation[j] = float32(math.Sqrt(max(0, squares[j]-sum*sum)))
	}
	return m
}

func (m *moments) hasShape(dimension int) bool {
	return m != nil && m.Mean.finiteOfLength(dimension) && m.Deviation.finiteOfLength(dimension)
}

// A scaling maps x to (x − offset)·factor, dimension by dimension.
type scaling struct {
	offset vector
	factor []float64
}

func (s scaling) at(j int, x float32) float64 {
	return (float64(x) - float64(s.offset[j])) * s.factor[j]
}

func identityScaling(dimension int) scaling {
	return scaling{make(vector, dimension), slices.Repeat([]float64{1}, dimension)}
}

// standardising gives each dimension mean 0 and deviation 1, or leaves it 0 if it is constant.
func (m *moments) standardising() scaling {
	return scaling{m.Mean, lists.Map(m.Deviation, func(deviation float32) float64 {
		if deviation <= 0 {
			return 0
		}
		return 1 / float64(deviation)
	})}
}

// deviationCap is four times the median deviation of the dimensions that vary. A transformer has a few dimensions
// that are far larger than the rest, and without a cap they would hide any change in the others.
func (m *moments) deviationCap() float64 {
	varying := lists.Filter(m.Deviation, func(deviation float32) bool { return deviation > 0 })
	if len(varying) == 0 {
		return 0
	}
	slices.Sort(varying)
	return 4 * float64(varying[len(varying)/2])
}

// capping centres the features, and shrinks each dimension whose deviation is over the cap down to it.
func (m *moments) capping() scaling {
	limit := m.deviationCap()
	return scaling{m.Mean, lists.Map(m.Deviation, func(deviation float32) float64 {
		if float64(deviation) <= limit {
			return 1
		}
		return limit / float64(deviation)
	})}
}

// cappedSpread is the root mean square length of the vectors after capping.
func (m *moments) cappedSpread() float64 {
	limit := m.deviationCap()
	return rootSumSquare(lists.Map(m.Deviation, func(deviation float32) float64 { return min(limit, float64(deviation)) }))
}

func rootSumSquare[T float32 | float64](values []T) float64 {
	var sum float64
	for _, x := range values {
		sum += float64(x) * float64(x)
	}
	return math.Sqrt(sum)
}

func rootMeanSquare(values []float64) float64 {
	return rootSumSquare(values) / math.Sqrt(float64(len(values)))
}
