package main

import (
	"slices"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/rmtfeat/rmtfeat/analysis"
)

// commandsAfter spells what can be run next on the input of cmd.
func commandsAfter(cmd *cobra.Command, in analysis.Input) analysis.Commands {
	commands := analysis.Commands{
		Fit:    onSameInput(cmd, "fit", nil, "--out", "classifier.onnx"),
		Select: onSameInput(cmd, "select", nil, "--budget", "100", "--out", "to-label.csv"),
	}
	if len(in.Features) == 0 {
		commands.Layers = onSameInput(cmd, "analyze", []string{"layer"}, "--layer", "auto")
		commands.Backbones = onSameInput(cmd, "rank", []string{"model", "layer", "size", "preprocess"})
	}
	return commands
}

// onSameInput spells a call of another command with the flags that cmd was given, as far as it has them.
// It leaves out those of the outputs, and those that are dropped.
func onSameInput(cmd *cobra.Command, name string, dropped []string, more ...string) string {
	other, _, err := cmd.Root().Find([]string{name})
	if err != nil {
		return ""
	}
	args, dropped := []string{name}, append([]string{"out", "json", "moments"}, dropped...)
	cmd.Flags().Visit(func(flag *pflag.Flag) {
		if other.LocalNonPersistentFlags().Lookup(flag.Name) != nil && !slices.Contains(dropped, flag.Name) {
			args = append(args, asTyped(flag)...)
		}
	})
	return shellCommand(append(args, more...))
}

// asTyped returns the arguments that give a flag its value.
func asTyped(flag *pflag.Flag) (args []string) {
	values := []string{flag.Value.String()}
	if list, ok := flag.Value.(pflag.SliceValue); ok {
		values = list.GetSlice()
	}
	for _, value := range values {
		switch {
		case flag.NoOptDefVal == "":
			args = append(args, "--"+flag.Name, value)
		case value == flag.NoOptDefVal:
			args = append(args, "--"+flag.Name)
		}
	}
	return args
}
