package reports

import (
	"encoding/json"
	"slices"
	"testing"

	"github.com/rmtfeat/rmtfeat/datasets"
)

func TestStoredNotesBecomeSentences(t *testing.T) {
	const stored = `["A sentence of format 1.",
		{"kind": "unmatched_labels", "names": ["t.csv", "a", "b"], "counts": [5]},
		{"kind": "bit_depth", "counts": [12]},
		{"kind": "splits_pooled", "names": ["train", "test"]},
		{"kind": "remark"}]`
	var notes []datasets.Note
	if err := json.Unmarshal([]byte(stored), &notes); err != nil {
		t.Fatal(err)
	}
	want := []string{
		"A sentence of format 1.",
		"In t.csv, 5 rows name no image: a, b and 3 more.",
		"The 16-bit images were read as 12-bit data, with one range for all: 0 to 4,095.",
		"The images of the splits were pooled: train (0), test (0).",
		"",
	}
	if got := InputNotes(notes); !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}
