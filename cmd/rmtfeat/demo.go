package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/rmtfeat/rmtfeat/analysis"
	"github.com/rmtfeat/rmtfeat/features"
	"github.com/rmtfeat/rmtfeat/gan"
	"github.com/rmtfeat/rmtfeat/internal/demo"
	"github.com/rmtfeat/rmtfeat/internal/fashion"
	"github.com/rmtfeat/rmtfeat/models"
	"github.com/rmtfeat/rmtfeat/reports"
)

func init() { commands = append(commands, demoCommand) }

func demoCommand() *cobra.Command {
	var out outputFlags
	options := analysis.AnalyzeOptions{Progress: status.progress}
	cmd := &cobra.Command{
		Use:   "demo",
		Short: "Write a first report from built-in images, offline",
		Long: `Write a first report, offline: "analyze" on a built-in sample of Fashion-MNIST (Zalando SE, MIT licence),
with a small backbone and a small generator that were trained on other images of that set.`,
		Example: "  rmtfeat demo\n  rmtfeat demo --out first-report/",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			result, err := analyzeDemo(cmd.Context(), options)
			if err != nil {
				return err
			}
			result.Generator.Secondary = true
			result.Commands.Own = shellCommand([]string{"analyze", "--data", "photos/"})
			return out.publish(cmd, result)
		},
	}
	out.register(cmd, reports.ClustersName, reports.PredictionsName)
	cmd.Flags().Uint64Var(&options.Seed, "seed", 0, "seed of the generator's noise and of the splits")
	return cmd
}

func analyzeDemo(ctx context.Context, options analysis.AnalyzeOptions) (*analysis.GeneratorAnalysis, error) {
	model, err := models.Parse("demo-backbone.onnx", demo.Backbone, models.Options{Preprocess: "unit", Fit: "squash"})
	if err != nil {
		return nil, err
	}
	g, err := gan.Parse("demo-generator.onnx", demo.Generator, gan.Options{})
	if err != nil {
		return nil, err
	}
	pairing, err := g.Pair(fashion.Images().Sample(2000), gan.PairOptions{}, options.Seed)
	if err != nil {
		return nil, err
	}
	return analysis.AnalyzePairing(ctx, pairing, model, features.Options{Progress: options.Progress}, options)
}
