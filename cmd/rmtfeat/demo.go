package main

import (
	"github.com/spf13/cobra"

	"github.com/rmtfeat/rmtfeat/analysis"
	"github.com/rmtfeat/rmtfeat/reports"
)

func init() { commands = append(commands, demoCommand) }

func demoCommand() *cobra.Command {
	var out outputFlags
	var options analysis.GeneratorOptions
	options.Progress = status.progress
	cmd := &cobra.Command{
		Use:   "demo",
		Short: "Write a first report from built-in images, offline",
		Long: `Write a first report, offline: "analyze" on a built-in sample of Fashion-MNIST (Zalando SE, MIT licence),
with a small backbone and a small generator that were trained on other images of that set.`,
		Example: "  rmtfeat demo\n  rmtfeat demo --out first-report/",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			result, err := analysis.Demo(cmd.Context(), options)
			if err != nil {
				return err
			}
			return out.publish(cmd, result)
		},
	}
	out.register(cmd, reports.ClustersName)
	cmd.Flags().Uint64Var(&options.Seed, "seed", 0, "seed of the generator's noise and of the splits")
	return cmd
}
