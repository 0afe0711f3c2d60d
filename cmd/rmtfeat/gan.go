package main

import (
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/rmtfeat/rmtfeat/analysis"
	"github.com/rmtfeat/rmtfeat/gan"
	"github.com/rmtfeat/rmtfeat/internal/words"
	"github.com/rmtfeat/rmtfeat/reports"
)

func init() { commands = append(commands, ganCommand) }

func ganCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "gan",
		Short: "Sample, bound or train an image generator",
		Long: `Sample, bound or train an image generator.
To compare one with real images, use "rmtfeat analyze --generator".`,
		Example: `  rmtfeat gan train --data photos/ --out generator.onnx
  rmtfeat gan sample generator.onnx --out samples/
  rmtfeat gan lipschitz generator.onnx`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(ganSampleCommand(), ganLipschitzCommand(), ganTrainCommand())
	return cmd
}

// generatorFlags are those of "analyze --generator".
type generatorFlags struct {
	paths   []string
	graph   gan.Options
	options analysis.GeneratorOptions
}

func addGeneratorFlags(cmd *cobra.Command) *generatorFlags {
	f := &generatorFlags{}
	flags := cmd.Flags()
	flags.StringArrayVar(&f.paths, "generator", nil, "analyse the images of the generator `G.onnx`, or of a folder with one for each class")
	flags.IntVar(&f.options.PerClass, "per-class", 0, "generate `N` images of each class (default 2,000 in all)")
	flags.StringVar(&f.options.ClassMap, "class-map", "", "match the generator's labels with classes by a `LIST` such as 0=cat,1=dog")
	addLabelFlags(cmd, &f.graph)
	addPictureFlags(cmd, &f.graph)
	return f
}

// given reports whether any flag asks for a generator.
func (f *generatorFlags) given() bool {
	return len(f.paths) > 0 || f.graph != gan.Options{} || f.options.PairOptions != gan.PairOptions{}
}

func (f *generatorFlags) analyze(cmd *cobra.Command, in analysis.Input, options analysis.AnalyzeOptions) (*analysis.GeneratorAnalysis, error) {
	if len(f.paths) == 0 {
		return nil, errors.New("--per-class, --class-map, --classes, --label-input, --layout and --range describe a generator: give --generator")
	}
	g, err := gan.Open(f.paths, f.graph)
	if err != nil {
		return nil, err
	}
	f.options.AnalyzeOptions, f.options.Paired = options, announcePairing
	return analysis.AnalyzeGenerator(cmd.Context(), in, g, f.options)
}

func announcePairing(p *gan.Pairing) {
	status.notef("%s", p.Generator.Info.String())
	if p.Classes != nil {
		status.notef("%s", reports.ClassMatches(p.Classes))
	}
}

func addLabelFlags(cmd *cobra.Command, o *gan.Options) {
	cmd.Flags().StringVar(&o.LabelInput, "label-input", "", "the `NAME` of the generator's input that takes the label (default from the graph)")
	cmd.Flags().IntVar(&o.Classes, "classes", 0, "the generator's label has `N` values (default from the graph)")
}

func addPictureFlags(cmd *cobra.Command, o *gan.Options) {
	cmd.Flags().StringVar(&o.Layout, "layout", "", "the generator's output has the `ORDER` nchw or nhwc (default from the graph)")
	cmd.Flags().StringVar(&o.Range, "range", "", "the generator's output has the `RANGE` -1..1, 0..1 or 0..255 (default from the graph)")
	offer(cmd, "layout", "nchw", "nhwc")
	offer(cmd, "range", "-1..1", "0..1", "0..255")
}

// generatorArguments accepts one generator or more.
func generatorArguments(cmd *cobra.Command, args []string) error {
	if len(args) == 0 {
		return fmt.Errorf("give a generator, as in '%s G.onnx'", cmd.CommandPath())
	}
	return nil
}

func ganSampleCommand() *cobra.Command {
	var (
		options  gan.Options
		out      string
		perClass int
		seed     uint64
	)
	cmd := &cobra.Command{
		Use:     "sample G.onnx...",
		Short:   "Write a generator's images as class folders, with a contact sheet",
		Example: "  rmtfeat gan sample generator.onnx --per-class 500 --out samples/",
		Args:    generatorArguments,
		RunE: func(cmd *cobra.Command, args []string) error {
			g, err := gan.Open(args, options)
			if err != nil {
				return err
			}
			source, err := g.Images(perClass, seed)
			if err != nil {
				return err
			}
			status.notef("%s", g.Info.String())
			if err := gan.Save(cmd.Context(), source, out, status.progress); err != nil {
				return err
			}
			status.endProgress()
			printf(cmd.OutOrStdout(), "Wrote %s to %s. Look at them in %s.\n",
				words.Plural(len(source.Items), "image", "images"), out, filepath.Join(out, gan.SheetName))
			return nil
		},
	}
	cmd.Flags().StringVar(&out, "out", "rmtfeat-samples", "write the images to the new or empty folder `DIR`")
	cmd.Flags().IntVar(&perClass, "per-class", 100, "generate `N` images of each class")
	cmd.Flags().Uint64Var(&seed, "seed", 0, "seed of the noise")
	addLabelFlags(cmd, &options)
	addPictureFlags(cmd, &options)
	return cmd
}

func ganLipschitzCommand() *cobra.Command {
	var (
		options gan.Options
		asJSON  bool
		seed    uint64
	)
	cmd := &cobra.Command{
		Use:   "lipschitz G.onnx...",
		Short: "Bound a generator's Lipschitz constant from above and below",
		Long: `Bound how far a generator's output can move when its noise moves by one.
The upper bound is certified from the weights, layer by layer. The lower one is measured.`,
		Example: "  rmtfeat gan lipschitz generator.onnx --json",
		Args:    generatorArguments,
		RunE: func(cmd *cobra.Command, args []string) error {
			g, err := gan.Open(args, options)
			if err != nil {
				return err
			}
			status.progress("Bounding the Lipschitz constant", 0, 0)
			bounds, err := g.Lipschitz(cmd.Context(), seed)
			if err != nil {
				return err
			}
			if asJSON {
				return printJSON(cmd, bounds)
			}
			status.endProgress()
			return printLipschitz(cmd.OutOrStdout(), bounds)
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON instead of the table")
	cmd.Flags().Uint64Var(&seed, "seed", 0, "seed of the points at which the lower bound is measured")
	addLabelFlags(cmd, &options)
	return cmd
}

func printLipschitz(w io.Writer, bounds *gan.Lipschitz) error {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	printf(table, "node\toperator\tconstant\tbound so far\thow\n")
	for _, layer := range bounds.Layers {
		printf(table, "%s\t%s\t%s\t%s\t%s\n", layer.Node, layer.Op, orNone(layer.Constant), orNone(layer.Bound), layer.Method)
	}
	if err := table.Flush(); err != nil {
		return err
	}
	if bounds.Upper == nil {
		printf(w, "\nUpper bound: none, because %s.\n", bounds.NoBound)
	} else {
		printf(w, "\nUpper bound: %s, certified.\n", orNone(bounds.Upper))
	}
	printf(w, "Lower bound: %.4g, measured.\n", bounds.Lower)
	printf(w, "Observed: outputs lie %.3g ± %.3g from their class's mean, and spread by %.3g along their widest direction.\n",
		bounds.Spread.Radius, bounds.Spread.Norm, bounds.Spread.Direction)
	return nil
}

func orNone(bound *float64) string {
	if bound == nil {
		return "none"
	}
	return fmt.Sprintf("%.4g", *bound)
}
