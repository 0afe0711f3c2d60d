package reports

import (
	"strings"
	"testing"

	"github.com/rmtfeat/rmtfeat/analysis"
	"github.com/rmtfeat/rmtfeat/gate"
)

// fresh returns the stored check as the gate would give it, without any sentence.
func fresh(t *testing.T, change func(*gate.Verdict)) string {
	t.Helper()
	c := stored[analysis.CheckResult](t, "check")
	c.Summary, c.Notes, c.Tests = "", nil, nil
	change(&c.Verdict)
	return render(t, plainText, any(c))
}

func TestCheckSentences(t *testing.T) {
	for want, change := range map[string]func(*gate.Verdict){
		`The likely cause is the normalisation, which was "imagenet" and is "raw"`: func(v *gate.Verdict) {
			v.Tests = []gate.Test{{Name: gate.AccuracyTest, Outcome: gate.Fail}, {Name: gate.NormalisationTest, Outcome: gate.Fail, Reason: gate.ExplainsDrop}}
			v.Cause, v.ModelChanges = gate.Normalisation, []gate.ModelChange{{Part: gate.Normalisation, Baseline: "imagenet", Today: "raw"}}
		},
		"as an earlier release scored the baseline": func(v *gate.Verdict) {
			v.Outcome, v.Space, v.Paired, v.BaselineFormat, v.Data = gate.Pass, gate.Identical, true, 1, gate.DataChanges{}
		},
		`"rare" has only 4`: func(v *gate.Verdict) {
			v.Outcome, v.Tests = gate.Inconclusive, []gate.Test{{Name: gate.SensitivityTest, Outcome: gate.Inconclusive, Reason: gate.TooFewImages}}
			v.Probe.Classes[0].Name, v.Probe.Classes[0].Count = "rare", 4
		},
		"far from all the others: cat/7.jpg": func(v *gate.Verdict) { v.Outcome, v.Data.Wild = gate.Pass, []string{"cat/7.jpg"} },
	} {
		if got := fresh(t, change); !strings.Contains(got, want) || strings.Contains(got, "unchanged") {
			t.Errorf("no %q in\n%s", want, got)
		}
	}
}
