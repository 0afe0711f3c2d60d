package linalg

import (
	"math"
	"slices"
	"testing"
)

func TestCentringAndScaling(t *testing.T) {
	a := Centred([][]float32{{1, 2}, {5, 10}}, []float64{1, 2})
	if mean := CentreRows(a, []float64{3, 1}); !slices.Equal(mean, []float64{1, 2}) {
		t.Errorf("the weighted mean is %v", mean)
	}
	ScaleRows(ScaleColumns(a, func(j int) float64 { return float64(j + 1) }), func(i int) float64 { return float64(2*i - 1) })
	if got := a.RawMatrix().Data; !slices.Equal(got, []float64{1, 4, 3, 12}) {
		t.Errorf("got %v", got)
	}
	if mean := CentreRows(a, nil); !slices.Equal(mean, []float64{2, 8}) {
		t.Errorf("the mean is %v", mean)
	}
}

func TestEffectiveRank(t *testing.T) {
	// The singular values have the shares ½, ¼ and ¼, and so an entropy of 1.5 bits.
	if got := EffectiveRank([]float64{4, 1, 1, -1e-17}); math.Abs(got-math.Pow(2, 1.5)) > 1e-12 {
		t.Errorf("got %v", got)
	}
}
