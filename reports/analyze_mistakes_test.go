package reports

import (
	"encoding/csv"
	"fmt"
	"image"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/rmtfeat/rmtfeat/analysis"
	"github.com/rmtfeat/rmtfeat/datasets"
	"github.com/rmtfeat/rmtfeat/internal/synthetic"
	"github.com/rmtfeat/rmtfeat/transfer"
)

func TestPredictionsAreNoFormulas(t *testing.T) {
	a := &analysis.Analysis{Classes: []analysis.ClassCount{{Name: "=1+1"}, {Name: "a,b"}}, Mistakes: &transfer.Mistakes{Outcomes: []transfer.Outcome{
		{Thumbnail: datasets.Thumbnail{Path: "@x.jpg", Class: 1}, Predicted: 0, Confidence: 0.75, Suspicion: 0.9999999},
		{Thumbnail: datasets.Thumbnail{Path: "alone.jpg"}, Predicted: -1},
	}}}
	got, err := csv.NewReader(strings.NewReader(render(t, Predictions, a))).ReadAll()
	want := [][]string{
		{"path", "class", "predicted", "confidence", "suspicion"}, {"'@x.jpg", "a,b", "'=1+1", "0.7500", "0.99999990"}, {"alone.jpg", "'=1+1", "", "", ""},
	}
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestManyClassesLeadToTheirPictures(t *testing.T) {
	set, source := synthetic.Blobs(8, 4, slices.Repeat([]int{5}, 70), nil), &datasets.Source{}
	for row := range set.Len() {
		set.Paths = append(set.Paths, fmt.Sprint(row, ".png"))
		source.Items = append(source.Items, datasets.Item{Path: set.Paths[row], Read: func() (datasets.Content, error) {
			return datasets.Content{Decode: func() (image.Image, error) { return image.NewGray(image.Rect(0, 0, 8, 8)), nil }}, nil
		}})
	}
	a := analyzed(t, set, analysis.AnalyzeOptions{Images: source})
	if !strings.Contains(render[any](t, HTML, a), "Only 60 of the 70 clusters are pictured") {
		t.Error("the page doesn't say where its gallery stops")
	}
	panels := mistakesSection(a).Panels
	for row, cells := range panels[0].Table.Rows[:3] {
		at := slices.IndexFunc(panels, func(p panel) bool { return p.ID != "" && p.ID == panels[0].Table.Link(row, 2) })
		if at < 0 || !slices.ContainsFunc(panels[at].Strips, func(s strip) bool { return strings.HasPrefix(s.Label, cells[0]) && s.Pictures[0].Image != nil }) {
			t.Errorf("hard class %d leads to no pictures of it", row)
		}
	}
}

func TestAPageSaysWhatItLeavesOutToStaySmall(t *testing.T) {
	a := stored[analysis.Analysis](t, "analyze")
	a.Clustering.Clusters[0].Typical = slices.Repeat([]datasets.Thumbnail{{Path: "a.png", JPEG: make([]byte, 100_000)}}, 30)
	page := render[any](t, HTML, a)
	if len(page) >= 3e6 || strings.Count(page, "left out to keep the page small") != 1 || !strings.Contains(page, "Accuracy by class") {
		t.Errorf("the page has %d bytes: %.300s", len(page), page)
	}
}

func TestTheNextStepFollowsMostOfTheConfusion(t *testing.T) {
	p := &transfer.Probe{Forecast: []transfer.Point{{N: 800, Accuracy: 0.9}}, Pairs: []transfer.PairError{
		{Classes: [2]string{"a", "b"}, Error: 0.3, Removable: 0.2, Remedy: transfer.MoreLabels},
		{Classes: [2]string{"c", "d"}, Error: 0.2, Removable: 0.02, Remedy: transfer.OtherLayers},
		{Classes: [2]string{"e", "f"}, Error: 0.2, Remedy: transfer.OtherLayers},
	}}
	commands := analysis.Commands{Layers: "layers", Backbones: "backbones"}
	got := improvementSteps(p, commands)[0]
	if got.Command != "layers" || got.Text != "With 800 labels, expect 90.0%. They would remove only about 10% of the confusion between c and d, so try other layers." {
		t.Errorf("%+v", got)
	}
	p.Pairs = p.Pairs[:2]
	if got := improvementSteps(p, commands)[0]; got.Command != "" || !strings.Contains(got.Text, "label more images") {
		t.Errorf("%+v", got)
	}
}
