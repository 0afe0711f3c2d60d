package analysis

import (
	"slices"

	"github.com/rmtfeat/rmtfeat/datasets"
	"github.com/rmtfeat/rmtfeat/features"
)

// testSplit marks the rows of the data's own test split, or failing that of its validation split.
// It is nil when there is neither.
func testSplit(set *features.Set) []bool {
	for _, name := range []string{datasets.Test, datasets.Validation} {
		if set.Splits != nil && slices.ContainsFunc(set.LabelledRows(), func(i int) bool { return set.Splits[i] == name }) {
			test := make([]bool, set.Len())
			for i, split := range set.Splits {
				test[i] = split == name
			}
			return test
		}
	}
	return nil
}
