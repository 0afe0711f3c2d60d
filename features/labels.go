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

// readLabels takes strings as the names of classes, and numbers as indices into the classes or,
// without those, as names.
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
		if classes, err = nameNumbers(labels, classes); err != nil {
			return err
		}
	}
	f.setLabels(labels, classes)
	return nil
}

// setLabels gives each row the class that it names. The listed classes come first, and the others
// follow in order of name. It changes labels.
func (s *Set) setLabels(labels, classes []string) {
	if len(classes) == 0 {
		cleanLabels(labels)
	}
	index := map[string]int{"": datasets.NoLabel}
	for _, name := range slices.Concat(classes, slices.Sorted(slices.Values(labels))) {
		if _, ok := index[name]; !ok {
			index[name] = len(s.Classes)
			s.Classes = append(s.Classes, name)
		}
	}
	if s.Classes != nil {
		s.Labels = make([]int, len(labels))
		for i, name := range labels {
			s.Labels[i] = index[name]
		}
	}
}

// cleanLabels also empties what NumPy and pandas make of no value when they turn it into a string.
func cleanLabels(labels []string) {
	for i, label := range labels {
		if label == "nan" || label == "NaN" || label == "<NA>" {
			labels[i] = ""
		}
	}
	copy(labels, datasets.CleanLabels(labels))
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

// nameNumbers replaces each number by the name of its class, and returns the classes in order.
func nameNumbers(labels, classes []string) ([]string, error) {
	if len(classes) == 0 {
		cleanLabels(labels)
	}
	values := map[string]int{}
	for i, label := range labels {
		value, err := strconv.Atoi(label)
		switch {
		case label == "" || label == "NaN" || value == datasets.NoLabel && len(classes) > 0:
			labels[i] = ""
		case err != nil:
			return nil, fmt.Errorf("the label of row %d is %s; labels are classes, as integers or strings", i, label)
		case len(classes) == 0:
			values[label] = value
		case value < 0 || value >= len(classes):
			return nil, fmt.Errorf("the label of row %d is %d, but classes has %d names, counted from 0", i, value, len(classes))
		default:
			labels[i] = classes[value]
		}
	}
	if len(classes) > 0 {
		return classes, nil
	}
	return slices.SortedFunc(maps.Keys(values), func(a, b string) int { return cmp.Compare(values[a], values[b]) }), nil
}
