package main

import (
	"errors"
	"io"

	"github.com/spf13/cobra"

	"github.com/rmtfeat/rmtfeat/analysis"
	"github.com/rmtfeat/rmtfeat/internal/atomicfile"
	"github.com/rmtfeat/rmtfeat/models"
	"github.com/rmtfeat/rmtfeat/reports"
	"github.com/rmtfeat/rmtfeat/transfer"
)

func init() {
	commands = append(commands, predictCommand)
	advisers = append(advisers,
		adviseOn(analysis.ErrNothingToPredict, "Give either --data or --features."),
		adviseOn(transfer.ErrNotClassifier, "Give --model a file from 'rmtfeat fit', which makes a classifier of any backbone."),
		adviseOn(transfer.ErrTakesImages, "Give --data in place of --features."),
		adviseOn(transfer.ErrTakesFeatures, "Give --features in place of --data, or fit again with --model and --data."),
		adviseOn(transfer.ErrOtherFeatures, "Extract the features as those for training were, or fit again."),
	)
}

func predictCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "predict --model classifier.onnx --data DIR --out predictions.csv",
		Short: "Classify images with a file from fit",
		Long: `Predict runs a classifier on any number of images, and writes each one's path, label and confidence,
and whether it is unfamiliar: unlike anything in training. If the images have labels, from their folders or
from --labels, it scores the classifier on them.`,
		Example: `  rmtfeat predict --model classifier.onnx --data new/ --out predictions.csv
  rmtfeat predict --model head.onnx --features new.npz --out predictions.csv`,
		Args: cobra.NoArgs,
	}
	var in analysis.Input
	flags := cmd.Flags()
	classifier := flags.String("model", "", "the classifier: an ONNX `FILE` from fit")
	flags.StringVar(&in.Data, "data", "", "the images: a `DIR`, a CSV manifest or one image")
	flags.StringArrayVar(&in.Features, "features", nil, "for a head alone, read features from `FILE.npz` or .npy")
	out := flags.String("out", "predictions.csv", "write the predictions to `FILE.csv`")
	asJSON := flags.Bool("json", false, "print the JSON instead of the summary")
	addDataFlags(cmd, &in.Dataset)
	flags.Lookup("bit-depth").Usage = "16-bit images use `N` bits, from 8 to 16 (default as in training)"
	flags.StringVar(&in.Dataset.Groups, "groups", "", "count pictures of one object as one in the interval, by a table's column or a `PATTERN` on file names")
	flags.StringVar(&in.Model.Precision, "precision", "", "compute in `TYPE`: "+models.PrecisionSummary)
	flags.StringVar(&in.Model.Engine, "engine", "go", "run on `ENGINE`: go, or onnxruntime for GPUs and rare operators")
	flags.StringVar(&in.Model.Device, "device", "cpu", "with --engine onnxruntime, run on `DEVICE`: cpu, cuda or coreml")
	offer(cmd, "precision", models.Precisions()...)
	offer(cmd, "engine", "go", "onnxruntime")
	offer(cmd, "device", "cpu", "cuda", "coreml")
	protect(cmd, "out", outputKind{name: "a table of predictions", ours: headMatches(`^path,label,confidence,unfamiliar\r?\n`)})

	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if *classifier == "" || *out == "" {
			return errors.New("give --model a file from 'rmtfeat fit', and --out a name for the table")
		}
		in.Extraction.Progress = status.progress
		var result *analysis.Predictions
		var predictErr, rowErr error
		writeErr := atomicfile.Write(*out, func(w io.Writer) error {
			table := reports.NewPredictionWriter(w)
			result, predictErr = analysis.Predict(cmd.Context(), *classifier, in, func(p transfer.Prediction) error {
				rowErr = table.Write(p)
				return rowErr
			})
			if predictErr != nil {
				return predictErr
			}
			return table.Flush()
		})
		if predictErr != nil && rowErr == nil { // It is not the output's fault.
			return predictErr
		} else if writeErr != nil {
			return writeErr
		}
		if err := printResult(cmd, result, *asJSON); err != nil || *asJSON {
			return err
		}
		printf(cmd.OutOrStdout(), "\nWrote %s.\n", *out)
		return nil
	}
	return cmd
}
