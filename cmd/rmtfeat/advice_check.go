package main

import (
	"slices"

	"github.com/rmtfeat/rmtfeat/gate"
)

func init() {
	advisers = append(advisers,
		adviseOn(gate.ErrNoBaseline, "Make one with --update, and commit it."),
		adviseOn(gate.ErrDamaged, "Restore it from git, or make a new one with --update."),
		adviseOn(gate.ErrTooLarge, "--max-per-class takes fewer images."),
	)
}

// checkAdvice says what to type after a check that didn't pass, or "" if only a better model will do.
func checkAdvice(v *gate.Verdict) string {
	if v.Outcome == gate.Inconclusive {
		switch v.First(gate.Inconclusive).Reason {
		case gate.TooFewImages, gate.NoSharedImages:
			return ""
		case gate.Regrouped:
			return "Give the same --groups as for the baseline, or write a new one with --update."
		}
		return "--update writes a new baseline."
	}
	failed := slices.DeleteFunc(slices.Clone(v.Tests), func(t gate.Test) bool { return t.Outcome != gate.Fail })
	switch {
	case v.Cause == gate.Normalisation:
		return "--preprocess sets the normalisation. If the change was meant, run --update."
	case len(failed) == 1 && failed[0].Name == gate.OldHeadTest:
		return "If the change was meant, run --update. If you train a new head for every model, give --retrain."
	}
	return ""
}
