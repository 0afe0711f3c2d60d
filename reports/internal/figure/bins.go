package figure

import "math"

// Bins divide a stretch of an axis into parts that look equally wide.
type Bins struct {
	scale // its coordinates count the bins
}

// Bins returns n bins that hold low and high.
func (a Axis) Bins(low, high float64, n int) Bins {
	s := a.fit([]float64{low, high})
	if low < high {
		s.low, s.high = s.level(low), s.level(high)
	}
	s.to = float64(n)
	return Bins{s}
}

// Histogram returns the density of the values among total, per unit of the axis or per decade of a logarithmic one.
func (b Bins) Histogram(values []float64, total int) Series {
	n := int(b.to)
	heights := make([]float64, n)
	for _, x := range values {
		heights[min(int(b.at(x)), n-1)] += b.to / (b.high - b.low) / float64(total)
	}
	return Series{Mark: Bars, X: b.steps(0, n+1), Y: heights}
}

// Centres returns the middle of each bin.
func (b Bins) Centres() []float64 { return b.steps(0.5, int(b.to)) }

func (b Bins) steps(start float64, n int) []float64 {
	values := make([]float64, n)
	for i := range values {
		values[i] = b.low + (start+float64(i))*(b.high-b.low)/b.to
		if b.Log {
			values[i] = math.Pow(10, values[i])
		}
	}
	return values
}
