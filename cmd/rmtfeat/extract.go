package main

import (
	"context"
	"errors"
	"strings"

	"github.com/spf13/cobra"

	"github.com/rmtfeat/rmtfeat/analysis"
	"github.com/rmtfeat/rmtfeat/datasets"
	"github.com/rmtfeat/rmtfeat/features"
	"github.com/rmtfeat/rmtfeat/internal/words"
	"github.com/rmtfeat/rmtfeat/reports"
)

func init() { commands = append(commands, extractCommand) }

func extractCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "extract [--model M] --data DIR --out F.npz",
		Short: "Save a model's features of some images",
		Long: `Extract runs a model on images and saves the features, labels and paths in a file that
numpy.load opens, and that analyze, rank and check read with --features. Images without a label are kept, with the label -1.

A run that is stopped resumes from the cache. To share the work between machines, give each its
--shard, and then all the files, or their folder, to --features.`,
		Example: `  rmtfeat extract --model resnet50.onnx --data photos/ --out photos.npz
  rmtfeat extract --model resnet50.onnx --data photos/ --shard 0/4 --out shards/0.npz`,
	}
	input := addExtractionFlags(cmd)
	out := cmd.Flags().String("out", "", "write the features to `FILE.npz`")
	shard := cmd.Flags().String("shard", "", "take only part `I/N` of the images, with I counted from 0")
	asJSON := cmd.Flags().Bool("json", false, "print the summary as JSON")
	protect(cmd, "out", outputKind{name: "a file of features", ours: features.IsFeatureFile})

	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		in, err := input.input()
		if err == nil && cmd.Flags().Changed("shard") {
			in.Extraction.Shard, err = features.ParseShard(*shard)
		}
		if err != nil {
			return err
		}
		set, err := extract(cmd.Context(), in, *out)
		if err != nil {
			return err
		}
		status.endProgress()
		reportInput(set)
		if *asJSON {
			return printJSON(cmd, map[string]any{
				"schema": 1, "samples": set.Len(), "dimension": set.Dimension, "computed": set.Computed,
				"model": set.Model, "skipped": append([]datasets.Skip{}, set.Skipped...),
			})
		}
		classes := "without labels"
		if set.Classes != nil {
			classes = "in " + words.Plural(len(set.Classes), "class", "classes")
			if unlabelled := len(set.UnlabelledRows()); unlabelled > 0 {
				classes = "(" + words.Count(set.Len()-unlabelled) + " of them labelled) " + classes
			}
		}
		printf(cmd.OutOrStdout(), "Wrote %s: %s %s, with %s each. The model ran on %s.\n", *out, words.Plural(set.Len(), "image", "images"),
			classes, words.Plural(set.Dimension, "feature", "features"), words.Plural(set.Computed, "image", "images"))
		return nil
	}
	return cmd
}

func extract(ctx context.Context, in analysis.Input, out string) (*features.Set, error) {
	switch {
	case in.Data == "" && len(in.Models) == 0:
		return nil, errors.New("give --data and --out")
	case !strings.HasSuffix(out, ".npz"):
		return nil, errors.New("give --out the name of a file that ends in .npz")
	}
	in.Dataset.KeepUnlabelled = true
	one, err := in.LoadTaps(ctx, nil)
	if err != nil {
		return nil, err
	}
	return one.Set, one.Set.Write(out)
}

// reportInput tells how the images were read, and which were left out.
func reportInput(set *features.Set) {
	const shown = 20
	for _, note := range reports.InputNotes(set.Notes) {
		status.notef("%s", note)
	}
	if set.Taps != nil {
		status.notef("Each row holds %s side by side, unscaled, so that it depends on its own image alone. --features scales and mixes them.",
			words.Plural(len(set.Taps), "layer", "layers"))
	}
	skipped := reports.SkipsWithoutNotes(set.Skipped)
	for _, skip := range skipped[:min(shown, len(skipped))] {
		status.notef("Skipped %s: %s", skip.Path, skip.Reason)
	}
	if len(skipped) > shown {
		status.notef("Skipped %s files in all; --json lists them.", words.Count(len(set.Skipped)))
	}
}
