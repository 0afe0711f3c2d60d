package reports

import (
	"fmt"

	"github.com/rmtfeat/rmtfeat/transfer"
)

// poolSentence gives the accuracy to expect on other images when the labelled ones were chosen. It is empty otherwise.
func poolSentence(pool *transfer.PoolAccuracy) string {
	switch {
	case pool == nil:
		return ""
	case pool.Accuracy == nil:
		return "The accuracy on your other images is unknown: the labelled ones were chosen, and none was drawn at random."
	}
	return fmt.Sprintf("On your other images expect %s accuracy (95%% interval %s), going by the %s drawn at random.",
		percent(*pool.Accuracy), between(pool.Interval, percent), counted(pool.Random, "image"))
}

// onWhichImages qualifies an accuracy that was cross-validated on chosen images.
func onWhichImages(p *transfer.Probe) string {
	if p == nil || p.Pool == nil {
		return ""
	}
	return " on the picked images"
}
