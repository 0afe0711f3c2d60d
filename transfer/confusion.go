package transfer

import (
	"cmp"
	"slices"
)

// A Confusion is a cell of the confusion matrix: Count samples of Class were taken for Predicted.
type Confusion struct {
	Class     int `json:"class"`
	Predicted int `json:"predicted"`
	Count     int `json:"count"`
}

// A ConfusedPair is two classes, of which at least one was taken for the other.
type ConfusedPair struct {
	Classes [2]int  `json:"classes"`
	Counts  [2]int  `json:"counts"` // the samples of each class that were taken for the other
	Cost    float64 `json:"cost"`   // the balanced accuracy that those lose
	// Examples are a few of those samples, from the surest mistake to the least sure.
	Examples [2][]Outcome `json:"examples"`
}

// confusions returns the cells that aren't zero, by class and then from the largest.
func confusions(labels, predicted []int) (cells []Confusion) {
	counts := map[[2]int]int{}
	for i, b := range predicted {
		if b >= 0 {
			counts[[2]int{labels[i], b}]++
		}
	}
	for cell, count := range counts {
		cells = append(cells, Confusion{cell[0], cell[1], count})
	}
	slices.SortFunc(cells, func(x, y Confusion) int { return cmp.Or(x.Class-y.Class, y.Count-x.Count, x.Predicted-y.Predicted) })
	return cells
}

// confusedPairs returns every pair that the cells confuse, the costliest first. Its first class is the one that loses more.
func confusedPairs(cells []Confusion, classes int) (pairs []ConfusedPair) {
	sizes, counts := make([]int, classes), map[[2]int]int{}
	for _, cell := range cells {
		sizes[cell.Class] += cell.Count
		counts[[2]int{cell.Class, cell.Predicted}] = cell.Count
	}
	k, _ := present(sizes)
	for _, cell := range cells {
		a, b := cell.Class, cell.Predicted
		back := counts[[2]int{b, a}]
		lost, lostBack := float64(cell.Count)/float64(sizes[a]), float64(back)/float64(max(sizes[b], 1))
		if lost > lostBack || lost == lostBack && a < b {
			pairs = append(pairs, ConfusedPair{Classes: [2]int{a, b}, Counts: [2]int{cell.Count, back}, Cost: (lost + lostBack) / float64(k)})
		}
	}
	slices.SortStableFunc(pairs, func(x, y ConfusedPair) int { return cmp.Compare(y.Cost, x.Cost) })
	return pairs
}

// A ClassConfusions is a row of the confusion matrix.
type ClassConfusions struct {
	Class, Count, Right int
	TakenFor            []Confusion // the other classes, most often first
}

// Accuracy is the share of the class that was recognised.
func (c ClassConfusions) Accuracy() float64 { return float64(c.Right) / float64(c.Count) }

// HardestFirst returns the scored classes, from the lowest accuracy to the highest.
func (m *Mistakes) HardestFirst() (rows []ClassConfusions) {
	for _, cell := range m.Confusion {
		if len(rows) == 0 || rows[len(rows)-1].Class != cell.Class {
			rows = append(rows, ClassConfusions{Class: cell.Class})
		}
		row := &rows[len(rows)-1]
		row.Count += cell.Count
		if cell.Predicted == cell.Class {
			row.Right = cell.Count
		} else {
			row.TakenFor = append(row.TakenFor, cell)
		}
	}
	slices.SortStableFunc(rows, func(x, y ClassConfusions) int { return cmp.Compare(x.Accuracy(), y.Accuracy()) })
	return rows
}

// Is reports whether the pair is of these classes, in either order.
func (p ConfusedPair) Is(a, b int) bool {
	return p.Classes == [2]int{a, b} || p.Classes == [2]int{b, a}
}
