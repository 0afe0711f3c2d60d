package main

import (
	"context"
	"errors"
	"os"

	"github.com/spf13/cobra"

	"github.com/rmtfeat/rmtfeat/datasets"
	"github.com/rmtfeat/rmtfeat/gan/train"
	"github.com/rmtfeat/rmtfeat/internal/atomicfile"
	"github.com/rmtfeat/rmtfeat/reports"
)

func ganTrainCommand() *cobra.Command {
	var data, out string
	options := train.Options{Progress: status.progress}
	var dataset datasets.Options
	cmd := &cobra.Command{
		Use:   "train --data DIR --out G.onnx",
		Short: "Train a small generator with a bounded Lipschitz constant",
		Long: `Train a small class-conditional generator, as the spectrally normalised decoder of a variational
autoencoder. After Ctrl-C, the same command resumes from G.onnx.checkpoint.`,
		Example: "  rmtfeat gan train --data photos/ --out generator.onnx",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if data == "" || out == "" {
				return errors.New("give the images with --data, and a file for the generator with --out")
			}
			source, err := datasets.Open(data, dataset)
			if err != nil {
				return err
			}
			for _, note := range reports.InputNotes(source.Notes) {
				status.notef("%s", note)
			}
			options.Checkpoint = out + ".checkpoint"
			result, err := train.Train(cmd.Context(), source, options)
			if _, missing := os.Stat(options.Checkpoint); missing == nil && errors.Is(err, context.Canceled) {
				status.notef("The same command resumes from %s.", options.Checkpoint)
			}
			if err != nil {
				return err
			}
			if err := atomicfile.WriteBytes(out, result.ONNX); err != nil {
				return err
			}
			printTrained(cmd, out, result)
			return os.Remove(options.Checkpoint)
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&data, "data", "", "class folders, a flat folder or a CSV manifest in `DIR`")
	addDataFlags(cmd, &dataset)
	flags.StringVar(&out, "out", "", "write the generator to `FILE`")
	flags.IntVar(&options.Size, "size", 0, "side of the images in `PIXELS` (default theirs, up to 32)")
	flags.IntVar(&options.Steps, "steps", train.DefaultSteps, "train on `N` batches of 128 images")
	flags.Float64Var(&options.Lipschitz, "lipschitz", 0, "keep the Lipschitz constant under `L` (default 2√(values in an image))")
	flags.Uint64Var(&options.Seed, "seed", 0, "seed of the weights and the batches")
	protect(cmd, "out", outputKind{name: "a generator", ours: onnxWithOutput("image")})
	return cmd
}

func printTrained(cmd *cobra.Command, out string, result *train.Result) {
	for _, skip := range result.Skipped {
		status.warnf("skipped %s: %s", skip.Path, skip.Reason)
	}
	if result.ResumedAt > 0 {
		status.notef("Resumed at step %d.", result.ResumedAt)
	}
	status.endProgress()
	printf(cmd.OutOrStdout(), "Wrote %s: %v, from %d images, with a Lipschitz constant of at most %g.\n",
		out, result.Shape, result.Images, result.Lipschitz)
	printf(cmd.OutOrStdout(), "It rebuilds training images to within %.1f%% of full brightness (root mean square).\n", 100*result.Error)
}
