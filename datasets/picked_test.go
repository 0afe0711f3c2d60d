package datasets

import (
	"os"
	"path/filepath"
	"slices"
	"testing"
)

func rowsLabelledBy(t *testing.T, table string, options Options) *Source {
	t.Helper()
	options.Labels, options.KeepUnlabelled = []string{filepath.Join(t.TempDir(), "list.csv")}, true
	if err := os.WriteFile(options.Labels[0], []byte(table), 0o644); err != nil {
		t.Fatal(err)
	}
	source := &Source{}
	for i := range 6 {
		source.Items = append(source.Items, Item{Path: RowName(i), Label: NoLabel})
	}
	source, err := source.Restrict(options)
	if err != nil {
		t.Fatal(err)
	}
	return source
}

func TestPickedColumn(t *testing.T) {
	for table, want := range map[string][]string{
		"path,label,picked\nrow 0,a,chosen\nrow 1,b,Random\nrow 2,,random\nrow 3,a,\nTotal,3,\n": {Chosen, Random, Random, "", "", ""},
		"path;animal;Picked\nrow 0;a;yes\nrow 1;b;random\n":                                      {Chosen, Random, "", "", "", ""},
		"path,label,picked\nrow 0,ripe,May\nrow 1,green,June\n":                                  {"", "", "", "", "", ""},
	} {
		source := rowsLabelledBy(t, table, Options{})
		var got []string
		for _, item := range source.Items {
			got = append(got, item.Picked)
		}
		noted := slices.ContainsFunc(source.Notes, func(n Note) bool { return n.Kind == ImagesChosen })
		if !slices.Equal(got, want) || noted != (want[0] == Chosen) {
			t.Errorf("%q gave %q, and the notes %v", table, got, source.Notes)
		}
	}
}

func TestMaxUnlabelledKeepsEveryLabel(t *testing.T) {
	items := rowsLabelledBy(t, "path,label\nrow 0,a\nrow 1,a\nrow 5,b\n", Options{MaxUnlabelled: 1}).Items
	if labelled := slices.DeleteFunc(slices.Clone(items), func(it Item) bool { return it.Label == NoLabel }); len(items) != 4 || len(labelled) != 3 {
		t.Errorf("kept %d items, %d of them labelled", len(items), len(labelled))
	}
}
