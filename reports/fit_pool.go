package reports

import (
	"fmt"

	"github.com/rmtfeat/rmtfeat/analysis"
	"github.com/rmtfeat/rmtfeat/internal/words"
	"github.com/rmtfeat/rmtfeat/transfer"
)

// randomPicksAnswer is the headline and the accuracy of a classifier whose labelled images were chosen.
func randomPicksAnswer(c *analysis.Classifier) (string, stat) {
	if c.Samples == 0 {
		return poolSentence(&transfer.PoolAccuracy{}), stat{"Accuracy", missing, "another round of select draws some"}
	}
	return fmt.Sprintf("Expect %s accuracy on your other images.", between(c.Interval, percent)),
		stat{"Accuracy", between(c.Interval, percent), fmt.Sprintf("95%% interval, from %s on the %s drawn at random, held out; more rounds narrow it",
			percent(c.Accuracy), counted(c.Samples, "image"))}
}

// poolUseSentences say what became of the unlabelled images, and of the classes with one label.
func poolUseSentences(c *analysis.Classifier) (sentences []string) {
	switch images := counted(c.Unlabelled.Images, "unlabelled image"); {
	case c.Unlabelled.Images == 0:
	case c.Unlabelled.Outcome == transfer.PoolUsed:
		sentences = append(sentences, "It also learnt from "+images+".")
	case c.Unlabelled.Outcome == transfer.PoolHarmful:
		sentences = append(sentences, "It didn't learn from the "+images+": with them it did clearly worse on held-out labels.")
	default:
		sentences = append(sentences, "It didn't learn from the "+images+": they are fewer than the labelled ones, and would add little.")
	}
	var single []string
	for _, class := range c.Unscored {
		single = append(single, class.Name)
	}
	if single != nil {
		sentences = append(sentences, "Only one image has the label "+words.List(single)+
			". Such a class is learnt, but not well: check its spelling, and label more with select.")
	}
	return sentences
}
