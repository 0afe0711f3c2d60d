package main

import (
	"errors"

	"github.com/rmtfeat/rmtfeat/transfer"
)

func init() {
	advisers = append(advisers, adviseOnProbeLimit, adviseOnLatency, adviseOn(transfer.ErrNoTaps, "Extract them with --layer auto, which keeps every stage."))
}

func adviseOnProbeLimit(err error) string {
	var limit *transfer.LimitError
	switch {
	case !errors.As(err, &limit):
		return ""
	case limit.Classes > transfer.MaxClasses:
		return "Check that the labels name classes and not single images, or take fewer classes."
	}
	return "Take fewer images with --max-per-class, or a narrower --layer."
}

func adviseOnLatency(err error) string {
	if _, ok := errors.AsType[*transfer.LatencyError](err); ok {
		return "Raise --max-latency, or try a smaller --size."
	}
	return ""
}
