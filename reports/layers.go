package reports

import (
	"fmt"
	"slices"

	"github.com/rmtfeat/rmtfeat/internal/words"
	"github.com/rmtfeat/rmtfeat/models"
	"github.com/rmtfeat/rmtfeat/reports/internal/figure"
	"github.com/rmtfeat/rmtfeat/transfer"
)

// chosenLayers returns the option that was chosen, and the last tap alone.
func chosenLayers(l *transfer.Layers) (chosen, last transfer.LayerOption) {
	i := slices.IndexFunc(l.Tried, func(o transfer.LayerOption) bool { return o.Name == l.Chosen })
	return l.Tried[max(i, 0)], l.Tried[len(l.Tried)-1]
}

// layersSentence says what was chosen, and what that gains.
func layersSentence(l *transfer.Layers) string {
	if l == nil || len(l.Tried) < 2 {
		return ""
	}
	chosen, last := chosenLayers(l)
	if chosen == last {
		return fmt.Sprintf("No mixture of layers did better than %s alone.", layerName(last.Name))
	}
	reach := "layers from the whole network"
	if chosen.Depth < last.Depth || last.Name != models.PenultimateLayer {
		reach = "the network's layers up to " + chosen.Last
	}
	gain := "has a lower loss than"
	if lead := words.Difference(chosen.Accuracy, last.Accuracy); lead > 0 {
		gain = "gains " + words.Points(lead) + " on"
	}
	return fmt.Sprintf("%s mixes %s, and %s %s alone.", chosen.Name, reach, gain, layerName(last.Name))
}

func layerName(name string) string {
	if name == models.PenultimateLayer {
		return "the penultimate layer"
	}
	return "the layer " + name
}

// cutSentence names a cut network that is as good and faster. The costs, of the chosen network and the cut one, may be unknown.
func cutSentence(l *transfer.Layers, name string, whole, cut *transfer.Cost) string {
	if l == nil || l.Cut == nil {
		return ""
	}
	chosen, _ := chosenLayers(l)
	saving := fmt.Sprintf("needs %.0f%% of the multiplications", 100*l.Cut.Share/chosen.Share)
	if whole != nil && cut != nil {
		if cut.Milliseconds >= whole.Milliseconds {
			return ""
		}
		saving = fmt.Sprintf("takes %s ms instead of %s", number(cut.Milliseconds), number(whole.Milliseconds))
	}
	return fmt.Sprintf("A network that is cut after %s is as good and faster: %s %s, and is unlikely to lose more than %s.",
		l.Cut.Last, name, saving, words.Points(transfer.CutMargin))
}

// depthPanel draws the accuracy of the network cut at each tap.
func depthPanel(l *transfer.Layers) panel {
	rows := figure.Rows{Axis: figure.Axis{Label: "accuracy", Percent: true}}
	_, last := chosenLayers(l)
	rows.Rules = []figure.Rule{{Name: last.Name + " alone", At: last.Accuracy}}
	for _, option := range l.Tried {
		e := figure.Estimate{Name: "tried", Style: figure.Predicted, Value: option.Accuracy, Interval: option.Interval}
		if option.Name == l.Chosen {
			e.Name, e.Style = "chosen", figure.Observed
		}
		rows.Add(fmt.Sprintf("%s, %.0f%% deep", option.Name, 100*option.Share), e)
	}
	return panel{Title: "Accuracy against depth", Figure: rows,
		Caption: "mix4 mixes the first four layers that were tapped, and a network that is cut there needs that share of the multiplications. " +
			"A number after the dash is the last layer's weight in percent. The choice goes by held-out loss, on " + counted(l.Samples, "image") +
			". These figures don't allow for the choosing; the stated accuracy does."}
}

// layersSection is empty unless layers were chosen.
func layersSection(p *transfer.Probe, text ...string) section {
	s := section{Name: "Layers", Title: "Which layers serve best?"}
	if p == nil || p.Layers == nil || len(p.Layers.Tried) < 2 {
		return s
	}
	s.say(text...)
	t := &table{Head: []string{"Name", "Reads up to", "Depth", "Loss", "Accuracy"}, Text: []int{1}}
	for i, o := range p.Layers.Tried {
		t.add(o.Name, o.Last, fmt.Sprintf("%.0f%%", 100*o.Share), lossOf(o.Loss), percent(o.Accuracy))
		if o.Name == p.Layers.Chosen {
			t.Marked = []int{i}
		}
	}
	s.show(depthPanel(p.Layers), panel{Title: "Layers and mixtures", Table: t,
		Caption: "Each name can follow the model's after a colon, or be given as " + SpellOption("Layer") + "."})
	return s
}

func lossOf(loss float64) string { return fmt.Sprintf("%.3f", loss) }
