package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/rmtfeat/rmtfeat/internal/lists"
	"github.com/rmtfeat/rmtfeat/internal/words"
	"github.com/rmtfeat/rmtfeat/models"
	"github.com/rmtfeat/rmtfeat/transfer"
)

func init() { commands = append(commands, inspectCommand) }

func inspectCommand() *cobra.Command {
	var options models.Options
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "inspect MODEL",
		Short: "Show a model's input, its feature layer, its other layers and its operators",
		Example: `  rmtfeat inspect resnet50.onnx
  rmtfeat inspect timm/resnet50.a1_in1k --layer layer3`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) != 1 {
				return errors.New("give one model, as in `rmtfeat inspect resnet50.onnx`")
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			spec := models.ParseSpec(args[0])
			options.Layer, options.Size = cmp.Or(spec.Layer, options.Layer), cmp.Or(spec.Size, options.Size)
			if transfer.MixtureDepth(options.Layer) > 0 {
				options.Layer = models.AutoLayer
			}
			found, err := models.Inspect(cmd.Context(), spec.Pinned(), withStatus(options))
			if err != nil {
				return err
			}
			if asJSON {
				return printJSON(cmd, found)
			}
			status.endProgress()
			return printInspection(cmd.OutOrStdout(), found)
		},
	}
	cmd.Flags().StringVar(&options.Layer, "layer", "", "show what the layer `NAME` would give")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	cmd.Flags().IntVar(&options.Size, "size", 0, sizeUsage)
	addModelFlags(cmd, &options)
	return cmd
}

func printInspection(out io.Writer, found *models.Inspection) error {
	w := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	printf(w, "Model\t%s: opset %d, %s parameters\n", found.Name, found.Opset, words.Count(int(found.Parameters)))
	for _, t := range found.Inputs {
		printf(w, "Input\t%s: %s\n", t.Name, t.String())
	}
	for _, t := range found.Outputs {
		printf(w, "Output\t%s: %s\n", t.Name, t.String())
	}
	if m := found.Model; m == nil {
		for line := range strings.SplitSeq(explain(found.Err), "\n") {
			printf(w, "Can't run\t%s\n", line)
		}
	} else {
		printf(w, "Features\t%s: %s numbers, %s\n", found.Features, words.Count(m.Dimension), m.LayerRule)
		printf(w, "Resize\t%s\n", m.Resize)
		if m.PreprocessFrom == models.ByDefault {
			printf(w, "Normalise\tnothing says how, so it will be detected on images\n")
		} else {
			printf(w, "Normalise\t%s (%s)\n", m.Preprocess, string(m.PreprocessFrom))
		}
	}
	operators := lists.Map(slices.Sorted(maps.Keys(found.Operators)), func(op string) string { return fmt.Sprint(op, " ", found.Operators[op]) })
	printf(w, "Operators\t%s\n", strings.Join(operators, ", "))

	if len(found.Taps) > 0 {
		printf(w, "\nTaps of --layer auto, with the share of the multiplications that each needs:\n")
	}
	for _, tap := range found.Taps {
		printf(w, "  %s\t%s numbers\t%.0f%%\n", tap.Name, words.Count(tap.Width), 100*tap.Share)
	}
	if len(found.Layers) > 0 {
		printf(w, "\nLayers for --layer, which also takes any other tensor, or a module such as layer3:\n")
	}
	for _, t := range found.Layers {
		mark, after := " ", ""
		if t.Name == found.Features {
			mark = "*"
		}
		if t.After != "" {
			after = " (after " + t.After + ")"
		}
		printf(w, "%s %s\t%s%s\n", mark, t.String(), t.Name, after)
	}
	return w.Flush()
}
