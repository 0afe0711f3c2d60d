package rmt

import (
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"
)

// labelled returns samples of one feature, with classes of these sizes.
func labelled(counts ...int) Samples {
	var s Samples
	for a, count := range counts {
		s.Labels = append(s.Labels, slices.Repeat([]int{a}, count)...)
		s.Classes = append(s.Classes, string(rune('a'+a)))
	}
	s.X = mat.NewDense(len(s.Labels), 1, nil)
	return s
}

func TestPartsKeepGroupsApart(t *testing.T) {
	s := labelled(200, 90)
	for i := range s.Labels {
		s.Groups = append(s.Groups, i/7) // One group holds both classes.
	}
	h, parts, err := deal(s, 0)
	if err != nil {
		t.Fatal(err)
	}
	partOf := map[int]int{}
	for part, rows := range parts {
		for i, row := range rows {
			if other, ok := partOf[s.Groups[row]]; ok && other != part || s.Labels[row] != h.Labels[i] {
				t.Fatalf("row %d is misplaced in part %d", row, part)
			}
			partOf[s.Groups[row]] = part
		}
	}
	if h.Counts[0] < 40 || h.Counts[1] < 15 {
		t.Errorf("counts %v", h.Counts)
	}
}

func TestPartsKeepTheLargestClasses(t *testing.T) {
	counts := slices.Repeat([]int{9}, 1000)
	counts[777] = 5000
	s := labelled(counts...)
	h, _, err := deal(s, 0)
	if err != nil || len(h.Classes) != MaxClasses || !slices.Contains(h.Classes, s.Classes[777]) || len(h.Labels) > 1100 {
		t.Errorf("%+v: %v", h, err)
	}
}
