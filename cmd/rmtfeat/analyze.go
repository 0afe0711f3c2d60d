package main

import (
	"errors"
	"strings"

	"github.com/spf13/cobra"

	"github.com/rmtfeat/rmtfeat/analysis"
	"github.com/rmtfeat/rmtfeat/cluster"
	"github.com/rmtfeat/rmtfeat/features"
	"github.com/rmtfeat/rmtfeat/reports"
	"github.com/rmtfeat/rmtfeat/transfer"
)

func init() { commands = append(commands, analyzeCommand) }

func analyzeCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "analyze [--model M] --data DIR",
		Aliases: []string{"analyse"},
		Short:   "See what a model's features look like, with the theory beside them",
		Long: `Analyze runs a model on images and reports how well its features separate the classes, with labels and
without: which classes get confused, which labels may be wrong, what more labels would buy, and whether random
matrix theory predicts what is observed.

It writes report.html, report.json, clusters.csv and, if the images have labels, predictions.csv.`,
		Example: `  rmtfeat analyze --model resnet50.onnx --data photos/
  rmtfeat analyze --features photos.npz --kernel laplacian --target-n 5000
  rmtfeat analyze --model resnet50.onnx --data photos/ --generator generator.onnx`,
	}
	var (
		options   = analysis.AnalyzeOptions{Progress: status.progress}
		moments   string
		out       outputFlags
		input     = addInputFlags(cmd)
		generator = addGeneratorFlags(cmd)
		flags     = cmd.Flags()
	)
	flags.StringVar(&options.Normalize, "normalize", "center", "prepare the features by `HOW`: center, l2 or none")
	flags.StringVar(&options.Kernel, "kernel", "gaussian", "cluster with `KERNEL`: "+strings.Join(cluster.KernelNames(), ", ")+"; gaussian:0.5 halves the bandwidth")
	flags.IntVar(&options.Clusters, "clusters", 0, "make `N` clusters (default one a class, or as many as the spectrum suggests)")
	flags.IntVar(&options.TargetN, "target-n", 0, "forecast the accuracy with `N` labelled images")
	flags.Uint64Var(&options.Seed, "seed", 0, "split and sample with seed `N`")
	flags.StringVar(&moments, "moments", "", "write the class means and covariances to `FILE.npz`")
	offer(cmd, "normalize", "center", "l2", "none")
	offer(cmd, "kernel", cluster.KernelNames()...)
	out.register(cmd, reports.ClustersName, reports.PredictionsName)
	protect(cmd, "moments", outputKind{name: "a file of moments", ours: features.IsMomentsFile})
	cmd.MarkFlagsMutuallyExclusive("moments", "generator")

	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		in, err := input.input()
		if err = errors.Join(err, options.Validate()); err != nil {
			return err
		}
		var result any
		if generator.given() {
			result, err = generator.analyze(cmd, in, options)
		} else {
			result, err = analyze(cmd, in, options, moments)
		}
		if err != nil {
			return err
		}
		return out.publish(cmd, result)
	}
	return cmd
}

// analyze loads one set of features and analyses it. It writes their moments too, unless that path is empty.
func analyze(cmd *cobra.Command, in analysis.Input, options analysis.AnalyzeOptions, moments string) (*analysis.Analysis, error) {
	ctx := cmd.Context()
	one, err := in.LoadTaps(ctx, analysis.CheckAnalyzeLimits)
	if err == nil && moments != "" {
		err = one.Set.CheckMoments()
	}
	if err != nil {
		return nil, err
	}
	if one.Model != nil {
		one.Model.Close()
	}
	options.Images, options.Model = one.Source, one.Model
	result, err := analysis.Analyze(ctx, one.Set, options)
	if err != nil {
		return nil, err
	}
	result.Commands = commandsAfter(cmd, in)
	if moments == "" {
		return result, nil
	}
	mixed, _, err := transfer.MixSet(ctx, one.Set, options.Seed)
	if err != nil {
		return nil, err
	}
	return result, mixed.WriteMoments(moments)
}
