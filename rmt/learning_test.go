package rmt

import (
	"math"
	"slices"
	"testing"
)

// With a flat spectrum and a large penalty, the scatter is a + b/n whatever the penalty does.
func TestLearningCurveOfWhiteData(t *testing.T) {
	const n, p, penalty = 400, 100, 1e6
	path := NewRidgePath(slices.Repeat([]float64{n}, p), n, penalty)
	start := RidgeFit{Samples: n, Lead: 2e-4, Scatter: 2}
	share := path.NoiseShare(start)
	curve := LearningCurve{RidgePath: path, Start: start, Noise: 1, Decay: 0.75, Margin: 1.4}
	for _, ratio := range []float64{0.25, 1, 8} {
		want := start.Scatter * (1 - share + share/ratio)
		if got := curve.At(ratio * n).Scatter; share < 0.2 || math.Abs(got/want-1) > 0.01 {
			t.Errorf("at %v times the samples the scatter is %v, want %v, from a share of %v", ratio, got, want, share)
		}
	}
	noisier := curve
	noisier.Noise = 1.5
	if got := curve.Anchored(noisier.At(n/4), 0.4, 2.5).Noise; math.Abs(got-1.5) > 1e-3 {
		t.Errorf("the anchor finds a noise of %v", got)
	}
}
