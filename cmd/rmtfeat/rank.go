package main

import (
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/rmtfeat/rmtfeat/analysis"
)

func init() { commands = append(commands, rankCommand) }

func rankCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "rank",
		Short: "Choose a backbone, and forecast what more labels would buy",
		Long: `Rank compares models, layers, sizes or feature files on the same images, by a linear probe on
their frozen features, and forecasts its accuracy for up to 8 times the labels.
Repeat --model, --layer, --size or --features for each candidate, or name a folder of them.
Without --model it downloads a shortlist of backbones, and chooses the layers of each.`,
		Example: `  rmtfeat rank --data photos/
  rmtfeat rank --data photos/ --size 128 --size 224 --max-latency 10
  rmtfeat rank --model models/ --data pilot/ --target-n 3000 --target-accuracy 90%
  rmtfeat rank --model resnet50.onnx:layer3 --model resnet50.onnx:auto --data photos/
  rmtfeat rank --features a.npz --features b.npz`,
	}
	var (
		options analysis.RankOptions
		out     outputFlags
	)
	input, flags := addInputFlags(cmd), cmd.Flags()
	out.register(cmd)
	flags.IntVar(&options.TargetN, "target-n", 0, "rank by the accuracy with `N` labelled images (default those at hand)")
	flags.Var((*accuracyFlag)(&options.TargetAccuracy), "target-accuracy", "forecast the labels needed for an accuracy, such as 0.9 or 90%")
	flags.Float64Var(&options.MaxLatency, "max-latency", 0, "leave out models that take over `MS` milliseconds for one image on one core; auto cuts them to fit")
	flags.BoolVar(&options.Exhaustive, "exhaustive", false, "run every candidate on every image, and drop no clear loser early")
	flags.Uint64Var(&options.Seed, "seed", 0, "deal the folds and order the images by `N`")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		in, err := input.input()
		if err != nil {
			return err
		}
		if flags.Changed("max-latency") && (!(options.MaxLatency > 0) || len(in.Features) > 0) {
			return errors.New("--max-latency takes a positive number of milliseconds, and can't time the features of a file")
		}
		ranking, err := analysis.Rank(cmd.Context(), in, options)
		if err != nil {
			return err
		}
		for _, failure := range ranking.Failed {
			status.warnf("not ranked: %s", failure.Reason)
		}
		if i := slices.IndexFunc(ranking.Ranking, func(c analysis.Candidate) bool { return c.Recommended }); i >= 0 {
			ranking.FitCommand = fitCommandFor(cmd, ranking.Ranking[i].ChosenInput(in))
		}
		return out.publish(cmd, ranking)
	}
	return cmd
}

// fitCommandFor spells the command that fits one candidate on the images as they were read for the ranking.
func fitCommandFor(cmd *cobra.Command, in analysis.Input) string {
	var args []string
	dropped := []string{"model", "features", "layer", "size"}
	for _, model := range in.Models {
		args = append(args, "--model", model)
	}
	for _, file := range in.Features {
		args = append(args, "--features", file)
		dropped = append(dropped, "data", "bit-depth", "preprocess", "fit")
	}
	return onSameInput(cmd, "fit", dropped, append(args, "--out", "classifier.onnx")...)
}

// accuracyFlag is a fraction, which may be typed as a percentage. A bare 1 or 2 could be meant as either.
type accuracyFlag float64

func (*accuracyFlag) Type() string { return "ACCURACY" }

func (a *accuracyFlag) String() string {
	if *a == 0 {
		return "0"
	}
	return strconv.FormatFloat(100*float64(*a), 'g', 6, 64) + "%"
}

func (a *accuracyFlag) Set(text string) error {
	number, percent := strings.CutSuffix(text, "%")
	value, err := strconv.ParseFloat(strings.TrimSpace(number), 64)
	if percent {
		value /= 100
	}
	if err != nil || !(0 <= value && value < 1 || percent && value == 1) {
		return errors.New("give a fraction under 1 or a percentage, as in 0.05 or 5%")
	}
	*a = accuracyFlag(value)
	return nil
}
