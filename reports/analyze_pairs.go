package reports

import (
	"fmt"

	"github.com/rmtfeat/rmtfeat/analysis"
	"github.com/rmtfeat/rmtfeat/internal/words"
)

// notableDrop is the loss of accuracy that puts the close pairs in the summary. Dealing the folds anew moves it by less.
const notableDrop = 0.01

// pairsSection shows the pairs that may be photos of one object, and what they are worth.
func pairsSection(a *analysis.Analysis) section {
	s, pairs := section{Name: "Close pairs", Title: "Do some photos show the same object?"}, a.ClosePairs
	if pairs == nil {
		return s
	}
	s.say(pairsFound(pairs), pairsEffect(a))
	t := &table{Head: []string{"Image", "Its partner", "Distance"}, Text: []int{1}}
	var strips []strip
	for i, pair := range pairs.Closest {
		first, second := pair.Images[0], pair.Images[1]
		t.add(fmt.Sprintf("%d. %s", i+1, first.Path), second.Path, number(pair.Ratio))
		if first.JPEG != nil && second.JPEG != nil {
			strips = append(strips, strip{Label: fmt.Sprintf("Pair %d, at a distance of %s", i+1, number(pair.Ratio)), Pictures: []picture{{first.Path, first.JPEG}, {second.Path, second.JPEG}}})
		}
	}
	p := panel{Title: "The closest pairs", Strips: strips, Wide: true,
		Caption: "The distance is between their features, as a share of the distance to their tenth nearest images. " +
			"If these show one object twice, name the objects with " + SpellOption("Groups") + ", so that no object is in both training and test."}
	if len(strips) < len(pairs.Closest) {
		p.Strips, p.Table = nil, t
	}
	if len(pairs.Closest) < pairs.Count {
		p.Caption += fmt.Sprintf(" These are %d of the %s pairs.", len(pairs.Closest), count(pairs.Count))
	}
	s.show(p)
	return s
}

func pairsFound(pairs *analysis.ClosePairs) string {
	return fmt.Sprintf("The features of %s, in %s, are unusually close: they may be photos of one object.",
		counted(pairs.Images, "image"), counted(pairs.Count, "pair"))
}

func pairsEffect(a *analysis.Analysis) string {
	switch pairs := a.ClosePairs; {
	case a.Probe == nil || pairs.AtStake == nil:
		return ""
	case pairs.Accuracy != nil:
		return fmt.Sprintf("With each pair kept in one fold, the accuracy is %s, against %s.", percent(*pairs.Accuracy), percent(a.Probe.Accuracy))
	default:
		return fmt.Sprintf("Those with a partner in their own class earn %s of the accuracy.", words.Points(*pairs.AtStake))
	}
}

// pairsNotes warns in the summary when the accuracy rests on the close pairs.
func pairsNotes(a *analysis.Analysis) []string {
	pairs := a.ClosePairs
	if pairs == nil || a.Probe == nil || pairs.AtStake == nil {
		return nil
	}
	if pairs.Accuracy != nil && a.Probe.Accuracy-*pairs.Accuracy < notableDrop || pairs.Accuracy == nil && *pairs.AtStake < 2*notableDrop {
		return nil
	}
	closest := pairs.Closest[0].Images
	return []string{fmt.Sprintf("%s %s The closest are %s and %s; the report shows more. If they are, name the objects with "+SpellOption("Groups")+".",
		pairsFound(pairs), pairsEffect(a), closest[0].Path, closest[1].Path)}
}
