package datasets

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
)

// BenchmarkLabelsByID labels 200,000 images from a table of bare ids.
func BenchmarkLabelsByID(b *testing.B) {
	source, table := &Source{}, []byte("id,breed\n")
	for i := range 200_000 {
		source.Items = append(source.Items, Item{Path: fmt.Sprintf("train/%07d.jpg", i)})
		table = fmt.Appendf(table, "%07d,class %d\n", i, i%100)
	}
	file := filepath.Join(b.TempDir(), "labels.csv")
	if err := os.WriteFile(file, table, 0o666); err != nil {
		b.Fatal(err)
	}
	for b.Loop() {
		if labelled, err := source.Restrict(Options{Labels: []string{file}}); err != nil || len(labelled.Classes) != 100 {
			b.Fatal(err)
		}
	}
}
