package reports

import (
	"strings"
	"testing"

	"github.com/rmtfeat/rmtfeat/analysis"
	"github.com/rmtfeat/rmtfeat/transfer"
)

func TestRankingInWords(t *testing.T) {
	probe := func(samples int) *transfer.Probe {
		return &transfer.Probe{Score: transfer.Score{Accuracy: 0.9, Samples: samples}}
	}
	dropped := probe(400)
	dropped.AtTarget = &transfer.Point{N: 3200, Accuracy: 0.7}
	r := &analysis.Ranking{
		Choice: transfer.Choice{Reason: transfer.Faster, Saving: 4.5}, Expected: &transfer.Point{N: 3200, Accuracy: 0.9},
		Ranking: []analysis.Candidate{
			{Name: "large", Probe: probe(3200), Wildness: transfer.Wildness{Wild: []transfer.WildRow{{Name: "cat/7.jpg", Ratio: 950.2}}}},
			{Name: "small", Probe: probe(3200), Behind: &transfer.Difference{Difference: 0.002}, TiedWithBest: true, Recommended: true},
			{Name: "poor", Probe: dropped, Behind: &transfer.Difference{Difference: 0.2}, Dropped: true},
		},
	}
	var text strings.Builder
	if err := Text(&text, r, Terminal{}); err != nil {
		t.Fatal(err)
	}
	for phrase, wanted := range map[string]bool{
		"Use small: it is 4.5 times faster than large": true, "dropped at 400 images": true, "cat/7.jpg (950 times": true, "At 0 labels": false,
	} {
		if strings.Contains(text.String(), phrase) != wanted {
			t.Errorf("%q should be there: %v\n%s", phrase, wanted, &text)
		}
	}
}
