package transfer

import (
	"math"
	"slices"

	"github.com/rmtfeat/rmtfeat/internal/parallel"
)

// wildRatio is how many times the usual distance from the centre makes a row wild.
// The farthest sound row of four backbones on three sets of photos is at 1.7.
const wildRatio = 3

// A WildRow lies far from all the others, as the features of a corrupt image or of an overflow do.
// Least squares would let one such row decide the penalty, the loss and the forecast.
type WildRow struct {
	Row   int     `json:"-"` // its index in the samples
	Name  string  `json:"name"`
	Ratio float64 `json:"ratio"` // its distance from the centre, over the distance that nine rows in ten are within
}

// Wildness lists the wild rows of some samples.
type Wildness struct {
	Wild []WildRow `json:"wild,omitempty"`
	// WildKept says that they were too many to be accidents, and were left as they are so that the fault shows.
	WildKept bool `json:"wild_kept,omitempty"`
}

// Wild returns the indices of the rows that [Samples.ClipWild] would clip.
func Wild(rows [][]float32) []int {
	var indices []int
	if _, found := (Samples{Rows: rows}).ClipWild(); !found.WildKept {
		for _, wild := range found.Wild {
			indices = append(indices, wild.Row)
		}
	}
	return indices
}

// ClipWild returns the samples with each wild row pulled straight in to the usual distance from the centre, where it
// counts as one sample and no more. It clips up to three rows or one in a hundred, and none if there are more.
// A class of which most rows are far away is just distinct. Every function here that fits a probe clips by itself.
func (s Samples) ClipWild() (Samples, Wildness) {
	if len(s.Rows) == 0 {
		return s, Wildness{}
	}
	centre := medianRow(s.Rows)
	found := Wildness{Wild: s.wildRows(centre)}
	if found.WildKept = len(found.Wild) > max(3, len(s.Rows)/100); found.WildKept || len(found.Wild) == 0 {
		return s, found
	}
	s.Rows = slices.Clone(s.Rows)
	for _, wild := range found.Wild {
		clipped := make([]float32, len(centre))
		for j, x := range s.Rows[wild.Row] {
			clipped[j] = float32(centre[j] + (float64(x)-centre[j])/wild.Ratio)
		}
		s.Rows[wild.Row] = clipped
	}
	return s, found
}

func (s Samples) wildRows(centre []float64) (wild []WildRow) {
	distances := make([]float64, len(s.Rows))
	parallel.For(len(s.Rows), func(i int) {
		var square float64
		for j, x := range s.Rows[i] {
			square += (float64(x) - centre[j]) * (float64(x) - centre[j])
		}
		distances[i] = math.Sqrt(square)
	})
	usual := slices.Sorted(slices.Values(distances))[(len(distances)-1)*9/10]
	far := make([]int, len(s.Classes))
	for i, distance := range distances {
		if ratio := distance / usual; ratio > wildRatio && !math.IsInf(ratio, 0) {
			wild = append(wild, WildRow{Row: i, Ratio: ratio})
			if s.Names != nil {
				wild[len(wild)-1].Name = s.Names[i]
			}
			if s.Labels != nil && s.Labels[i] >= 0 {
				far[s.Labels[i]]++
			}
		}
	}
	counts := s.counts()
	return slices.DeleteFunc(wild, func(w WildRow) bool {
		if s.Labels == nil || s.Labels[w.Row] < 0 {
			return false
		}
		a := s.Labels[w.Row]
		return far[a] > 1 && 2*far[a] > counts[a]
	})
}

// medianRow returns the median of each dimension, over evenly spaced rows.
func medianRow(rows [][]float32) []float64 {
	const enough = 101
	count, centre := min(len(rows), enough), make([]float64, len(rows[0]))
	parallel.For(len(centre), func(j int) {
		column := make([]float32, count)
		for i := range column {
			column[i] = rows[i*len(rows)/count][j]
		}
		slices.Sort(column)
		centre[j] = float64(column[count/2])
	})
	return centre
}
