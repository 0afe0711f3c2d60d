package main

import (
	"context"
	"errors"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/rmtfeat/rmtfeat/analysis"
	"github.com/rmtfeat/rmtfeat/gate"
	"github.com/rmtfeat/rmtfeat/internal/atomicfile"
	"github.com/rmtfeat/rmtfeat/internal/lists"
	"github.com/rmtfeat/rmtfeat/reports"
)

func init() { commands = append(commands, checkCommand) }

type checkFlags struct {
	input                     *inputFlags
	out                       outputFlags
	baseline, junit, markdown string
	update                    bool
	seed                      uint64
	limits                    gate.Limits
}

func checkCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "check",
		Short: "Fail if the features are worse than a baseline's",
		Long: `Check compares today's features with a baseline that you commit to git. It exits 1 if probe
accuracy has dropped significantly, overall or in a class, if the same network has been damaged
so that a head trained on the old features loses, or if the features have collapsed.
It exits 2 if it can't tell.`,
		Example: `  rmtfeat check --baseline baseline.json --update --model model.onnx --data photos/
  rmtfeat check --baseline baseline.json --model model.onnx --data photos/ --junit junit.xml
  rmtfeat check --baseline baseline.json --features today.npz --tolerance 2% --same-space`,
	}
	f := &checkFlags{input: addInputFlags(cmd), limits: gate.DefaultLimits()}
	f.out.register(cmd)
	flags := cmd.Flags()
	flags.StringVar(&f.baseline, "baseline", "", "compare with the baseline in `FILE.json`")
	flags.BoolVar(&f.update, "update", false, "write the baseline instead of comparing with it")
	flags.Uint64Var(&f.seed, "seed", 0, "with --update, deal the folds by `N`; a check takes the baseline's")
	flags.Var((*accuracyFlag)(&f.limits.Tolerance), "tolerance", "the largest harmless drop in accuracy")
	flags.Var((*accuracyFlag)(&f.limits.ClassTolerance), "class-tolerance", "the largest harmless drop in one class")
	flags.Var((*accuracyFlag)(&f.limits.MinAccuracy), "min-accuracy", "fail under this accuracy, such as 0.85 or 85%")
	flags.Var((*accuracyFlag)(&f.limits.MinClassAccuracy), "min-class-accuracy", "fail if any class is under this accuracy")
	flags.Float64Var(&f.limits.MinRank, "min-rank", 0, "fail under the effective rank `R`")
	flags.BoolVar(&f.limits.SameSpace, "same-space", false, "fail whenever a head trained on the old features loses more than the tolerance")
	flags.BoolVar(&f.limits.Retrain, "retrain", false, "you train a new head for every model, so don't fail for the old one")
	cmd.MarkFlagsMutuallyExclusive("same-space", "retrain")
	flags.StringVar(&f.junit, "junit", "", "write the tests as JUnit XML to `FILE`")
	flags.StringVar(&f.markdown, "markdown", "", "write a job summary as Markdown to `FILE`")
	protect(cmd, "baseline", baselineFile)
	protect(cmd, "junit", junitFile)
	protect(cmd, "markdown", markdownFile)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error { return f.run(cmd) }
	return cmd
}

func (f *checkFlags) run(cmd *cobra.Command) error {
	if f.baseline == "" {
		return errors.New("give --baseline FILE.json; with --update, check writes that file")
	}
	result, err := f.check(cmd.Context())
	if err != nil {
		return err
	}
	if dropped := []string{"update", "junit", "markdown"}; f.update {
		result.NextCommand = onSameInput(cmd, "check", append(dropped, "seed"))
	} else {
		result.NextCommand = onSameInput(cmd, "check", dropped, "--update")
	}
	if f.junit != "" {
		err = atomicfile.Write(f.junit, func(w io.Writer) error { return reports.JUnit(w, result) })
	}
	if f.markdown != "" && err == nil {
		err = atomicfile.Write(f.markdown, func(w io.Writer) error { return reports.Markdown(w, result) })
	}
	switch err = errors.Join(err, f.out.publish(cmd, result)); {
	case err != nil:
		return err
	case result.Outcome == gate.Fail:
		if advice := checkAdvice(&result.Verdict); advice != "" {
			printf(cmd.ErrOrStderr(), "%s\n", advice)
		}
		return errCheckFailed
	case result.Outcome == gate.Inconclusive:
		return errors.New(strings.TrimSpace("the check can't tell. " + result.Summary + "\n" + checkAdvice(&result.Verdict)))
	}
	return nil
}

func (f *checkFlags) check(ctx context.Context) (*analysis.CheckResult, error) {
	in, err := f.input.input()
	if err != nil {
		return nil, err
	}
	if !f.update {
		baseline, err := gate.ReadBaseline(f.baseline)
		if err != nil {
			return nil, err
		}
		return analysis.Check(ctx, in, baseline, f.limits)
	}
	baseline, result, err := analysis.NewBaseline(ctx, in, f.seed, f.limits)
	if baseline == nil {
		return result, err
	}
	if old, err := gate.ReadBaseline(f.baseline); !errors.Is(err, gate.ErrNoBaseline) {
		result.Replacing(old)
	}
	return result, baseline.Write(f.baseline)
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
	failed := lists.Filter(v.Tests, func(t gate.Test) bool { return t.Outcome == gate.Fail })
	switch {
	case v.Cause == gate.Normalisation:
		return "--preprocess sets the normalisation. If the change was meant, run --update."
	case len(failed) == 1 && failed[0].Name == gate.OldHeadTest:
		return "If the change was meant, run --update. If you train a new head for every model, give --retrain."
	}
	return ""
}
