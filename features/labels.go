package features

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"github.com/rmtfeat/rmtfeat/datasets"
	"github.com/rmtfeat/rmtfeat/internal/npz"
)

// readLabels takes strings as class names, and integers as indices into the classes or, without
// those, as names. An empty string, or the index -1, marks a row that has no label.
func (f *file) readLabels(a *npz.Archive) error {
	labels, err := readStrings(a, "labels", f.rows)
	if labels == nil {
		return err
	}
	classes, err := readClasses(a)
	if err != nil {
		return err
	}
	if array, _ := a.Array("labels"); !array.Text() {
		if classes, err = nameIntegers(labels, classes); err != nil {
			return err
		}
	}
	index := map[string]int{"": datasets.NoLabel}
	for _, name := range slices.Concat(classes, slices.Sorted(slices.Values(labels))) {
		if _, ok := index[name]; !ok {
			index[name], f.Classes = len(f.Classes), append(f.Classes, name)
		}
	}
	if f.Classes != nil {
		f.Labels = make([]int, len(labels))
		for i, name := range labels {
			f.Labels[i] = index[name]
		}
	}
	return nil
}

func readClasses(a *npz.Archive) ([]string, error) {
	array, err := a.Array("classes")
	if array == nil {
		return nil, arrayError("classes", err)
	}
	classes, err := readStrings(a, "classes", min(array.Len(), datasets.MaxImages))
	// Two classes of one name are still two, as ImageNet's crane the bird and crane the machine.
	seen := map[string]bool{"": true}
	for i := range classes {
		for seen[classes[i]] {
			classes[i] += fmt.Sprintf(" (%d)", i)
		}
		seen[classes[i]] = true
	}
	return classes, err
}

// nameIntegers replaces each integer label by the name of its class, and returns the classes in order.
func nameIntegers(labels, classes []string) ([]string, error) {
	values := map[string]int{}
	for i, label := range labels {
		value, err := strconv.Atoi(label)
		switch {
		case err != nil:
			return nil, fmt.Errorf("the label of row %d is %s; labels are classes, as integers or strings", i, label)
		case len(classes) == 0:
			values[label] = value
		case value == datasets.NoLabel:
			labels[i] = ""
		case value < 0 || value >= len(classes):
			return nil, fmt.Errorf("the label of row %d is %d, but classes has %d names, counted from 0", i, value, len(classes))
		default:
			labels[i] = classes[value]
		}
	}
	if len(values) == 1 && labels[0] == strconv.Itoa(datasets.NoLabel) {
		clear(labels)
		return nil, nil
	}
	if len(classes) > 0 {
		return classes, nil
	}
	return slices.SortedFunc(maps.Keys(values), func(a, b string) int { return cmp.Compare(values[a], values[b]) }), nil
}
