package main

import (
	"errors"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/rmtfeat/rmtfeat/analysis"
	"github.com/rmtfeat/rmtfeat/reports"
	"github.com/rmtfeat/rmtfeat/transfer"
)

func init() {
	commands = append(commands, fitCommand)
	advisers = append(advisers,
		adviseOn(transfer.ErrNoLabels, "Give --data a subfolder for each class, or give --labels. A list from select must be filled in: its page saves that to your downloads."),
		func(err error) string {
			if _, ok := errors.AsType[*transfer.SmallClassError](err); ok {
				return "Add images to each such class, or take it out of the data. Among unlabelled images, select finds more to label."
			}
			return ""
		},
	)
}

func fitCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "fit --data DIR --out classifier.onnx",
		Short: "Make a classifier of labelled images, as one ONNX file",
		Long: `Fit trains a linear head on a frozen backbone, and writes both as one ONNX file that gives calibrated
probabilities. It states the accuracy to expect on new images. It learns from images without a label too.

It chooses the backbone's best layers, and leaves out those after them. Without --model it ranks a shortlist
of backbones first; with several, it ranks those. From --features it writes the head alone.`,
		Example: `  rmtfeat fit --data photos/ --out classifier.onnx
  rmtfeat fit --model timm/resnet18.a1_in1k --data photos/ --out classifier.onnx
  rmtfeat fit --features photos.npz --out head.onnx`,
	}
	input, flags := addInputFlags(cmd), cmd.Flags()
	flags.Lookup("layer").Usage = "take features from the layer or mixture `NAME` (default auto, which chooses)"
	out := flags.String("out", "classifier.onnx", "write the classifier to `FILE.onnx`")
	asJSON := flags.Bool("json", false, "print the JSON instead of the summary")
	flags.Uint64Var(&input.in.Seed, "seed", 0, "deal the folds by `N`")
	protect(cmd, "out", outputKind{name: "a classifier", ours: onnxWithOutput("probabilities")})

	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		in, err := input.input()
		switch {
		case err != nil:
			return err
		case *out == "" || strings.HasSuffix(filepath.ToSlash(*out), "/"):
			return errors.New("give --out the name of a file, such as classifier.onnx")
		case in.Data == "" && len(in.Features)+len(in.Models) == 0:
			return errors.New("give --data, a folder with a subfolder for each class, or --features")
		}
		classifier, err := analysis.Fit(cmd.Context(), in)
		if err != nil {
			return err
		}
		for _, failure := range classifier.Failed {
			status.warnf("not ranked: %s", failure.Reason)
		}
		if err := classifier.Write(*out); err != nil {
			return err
		}
		if err := printResult(cmd, classifier, *asJSON); err != nil || *asJSON {
			return err
		}
		next := []string{"predict", "--model", *out, "--data", "new/", "--out", "predictions.csv"}
		if classifier.HeadOnly {
			next[3], next[4] = "--features", "new.npz"
		}
		printf(cmd.OutOrStdout(), "\nWrote %s. To use it:\n  %s\n", *out, shellCommand(next))
		return nil
	}
	return cmd
}

// printResult prints the summary or the JSON of a result that has no report.
func printResult(cmd *cobra.Command, result any, asJSON bool) error {
	if asJSON {
		return printJSON(cmd, result)
	}
	status.endProgress()
	return reports.Text(cmd.OutOrStdout(), result, terminalOf(cmd.OutOrStdout()))
}
