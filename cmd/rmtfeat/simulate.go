package main

import (
	"strings"

	"github.com/spf13/cobra"

	"github.com/rmtfeat/rmtfeat/simulate"
)

func init() { commands = append(commands, simulateCommand) }

func simulateCommand() *cobra.Command {
	var out outputFlags
	options := simulate.Options{Progress: status.progress}
	cmd := &cobra.Command{
		Use:   "simulate [EXPERIMENT]",
		Short: "Draw the theory over simulations of it",
		Long: "Simulate repeats the classic experiments of random matrix theory for machine learning, and draws\n" +
			"each prediction over its simulation. It runs all of them, or one of:\n\n  " +
			strings.Join(simulate.Names(), "\n  "),
		Example: `  rmtfeat simulate
  rmtfeat simulate marchenko-pastur --seed 1 --out mp/`,
		Args:      cobra.MaximumNArgs(1),
		ValidArgs: simulate.Names(),
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) > 0 {
				options.Experiment = args[0]
			}
			simulation, err := simulate.Run(cmd.Context(), options)
			if err != nil {
				return err
			}
			return out.publish(cmd, simulation)
		},
	}
	cmd.Flags().Uint64Var(&options.Seed, "seed", 0, "draw the random numbers from seed `N`")
	out.register(cmd)
	return cmd
}
