package main

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/rmtfeat/rmtfeat/internal/linalg"
)

// maxHerding is the peer (Bae et al. 2024): greedy coverage under the kernel exp(cos − 1) of the centred rows, with
// the whole kernel matrix and no random pick.
func maxHerding(rows [][]float32, budget int) (picks []int) {
	kernel := linalg.Full(linalg.Gram(1, linalg.Centred[float32, float32](linalg.UnitRows(rows, linalg.MeanRow(rows)), nil)))
	kernel.Apply(func(_, _ int, cosine float64) float64 { return math.Exp(cosine - 1) }, kernel)
	covered, gains := make([]float64, len(rows)), make([]float64, len(rows))
	for j := range gains {
		gains[j] = floats.Sum(kernel.RawRowView(j))
	}
	for range budget {
		pick := floats.MaxIdx(gains)
		picks, gains[pick] = append(picks, pick), math.Inf(-1)
		for i, now := range kernel.RawRowView(pick) {
			if before := covered[i]; now > before {
				for j, k := range kernel.RawRowView(i) {
					gains[j] -= max(0, min(k, now)-before)
				}
				covered[i] = now
			}
		}
	}
	return picks
}
