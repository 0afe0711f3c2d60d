package main

import (
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/rmtfeat/rmtfeat/analysis"
	"github.com/rmtfeat/rmtfeat/features"
	"github.com/rmtfeat/rmtfeat/internal/words"
	"github.com/rmtfeat/rmtfeat/models"
	"github.com/rmtfeat/rmtfeat/reports"
	"github.com/rmtfeat/rmtfeat/transfer"
)

// inputFlags say which features a command works on.
type inputFlags struct {
	in      analysis.Input
	noCache bool
}

// addInputFlags adds the flags that name models and images, and --features.
func addInputFlags(cmd *cobra.Command) *inputFlags {
	f := addExtractionFlags(cmd)
	cmd.Flags().StringArrayVar(&f.in.Features, "features", nil, "read features from `FILE.npz` or .npy, or from all its shards, instead of running a model")
	return f
}

// addExtractionFlags adds the flags that name models and images.
func addExtractionFlags(cmd *cobra.Command) *inputFlags {
	f := &inputFlags{}
	flags, in := cmd.Flags(), &f.in
	flags.StringArrayVar(&in.Models, "model", nil, "the backbone: an ONNX `FILE`, or a Hugging Face name such as timm/resnet50.a1_in1k; NAME:LAYER gives its layer too")
	flags.StringVar(&in.Data, "data", "", "the images: a `DIR` with a folder for each class or with --labels, or a CSV manifest")
	flags.StringArrayVar(&in.Layers, "layer", nil, "take features from the layer `NAME`, as inspect lists it, a mixture that rank names, or auto to choose one (default the penultimate)")
	flags.IntVar(&in.Dataset.MaxPerClass, "max-per-class", 0, "use at most `N` images of each class")
	flags.StringVar(&in.Dataset.Groups, "groups", "", "keep pictures of one object in one fold, by a table's column or a `PATTERN` on file names")
	flags.StringVar(&in.Model.Device, "device", "cpu", "with --engine onnxruntime, run on `DEVICE`: cpu, cuda or coreml")
	flags.StringVar(&in.Model.Precision, "precision", "", "compute in `TYPE`: "+models.PrecisionSummary)
	flags.BoolVar(&f.noCache, "no-cache", false, "neither read nor keep cached features")
	offer(cmd, "device", "cpu", "cuda", "coreml")
	offer(cmd, "precision", models.Precisions()...)
	addDataFlags(cmd, &in.Dataset)
	flags.IntSliceVar(&in.Sizes, "size", nil, sizeUsage)
	addModelFlags(cmd, &in.Model)
	cmd.Args = f.acceptWildcards
	return f
}

// acceptWildcards takes the further files that a shell makes of "--features *.npz" or "--model *.onnx".
func (f *inputFlags) acceptWildcards(cmd *cobra.Command, args []string) error {
	for _, arg := range args {
		switch extension := strings.ToLower(filepath.Ext(arg)); {
		case (extension == ".npz" || extension == ".npy") && len(f.in.Features) > 0:
			f.in.Features = append(f.in.Features, arg)
		case extension == ".onnx" && len(f.in.Models) > 0:
			f.in.Models = append(f.in.Models, arg)
		default:
			return fmt.Errorf("%q follows no flag; see '%s --help'", arg, cmd.CommandPath())
		}
	}
	return nil
}

const sizeUsage = "run at `N`×N pixels, if the model leaves its size free"

// addModelFlags adds the flags that say how a model is read.
func addModelFlags(cmd *cobra.Command, o *models.Options) {
	flags := cmd.Flags()
	flags.StringVar(&o.Preprocess, "preprocess", "",
		"normalise as `NAME`: "+strings.Join(models.Conventions(), ", ")+", or a .json file (default from beside the model, else detected)")
	flags.StringVar(&o.Fit, "fit", "", "make pictures fit by `HOW`: crop, pad or squash (default as the model was trained, else crop)")
	flags.StringVar(&o.Engine, "engine", "go", "run on `ENGINE`: go, or onnxruntime for GPUs and rare operators")
	offer(cmd, "preprocess", models.Conventions()...)
	offer(cmd, "fit", "crop", "pad", "squash")
	offer(cmd, "engine", "go", "onnxruntime")
}

// offer lists a flag's values for shell completion.
func offer(cmd *cobra.Command, flag string, values ...string) {
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc(flag, cobra.FixedCompletions(values, cobra.ShellCompDirectiveNoFileComp)))
}

// input returns what the flags say, with progress and notes going to standard error.
func (f *inputFlags) input() (analysis.Input, error) {
	in := f.in
	if err := in.Dataset.Validate(); err != nil {
		return in, err
	}
	if in.Dataset.BitDepth != 0 && in.Data == "" {
		return in, errors.New("--bit-depth needs --data; it can't change features that are in a file")
	}
	if o := in.Model; len(in.Models) == 0 && len(in.Features) > 0 && (len(in.Layers)+len(in.Sizes) > 0 || o.Preprocess != "" || o.Fit != "") {
		return in, errors.New("--layer, --preprocess, --size and --fit need --model; they can't change features that are in a file")
	}
	for _, size := range in.Sizes {
		if err := (models.Options{Size: size}).Validate(); err != nil {
			return in, err
		}
	}
	cache, err := features.DefaultCache()
	if err != nil && !f.noCache && in.Data != "" {
		status.warnf("%v", err)
	}
	if !f.noCache {
		in.Extraction.Cache = cache
	}
	in.Model = withStatus(in.Model)
	in.Extraction.Progress = status.progress
	in.Extraction.Warn = func(message string) { status.warnf("%s", message) }
	in.Listed = announceClasses(len(in.Dataset.Labels) == 0)
	in.Detected = func(d transfer.Detection) { status.notef("%s", reports.Detection(d)) }
	in.BuiltIn = announceModels
	return in, in.Model.Validate()
}

// announceModels says which models stand in for --model, before any is downloaded.
func announceModels(backbones []models.Backbone) {
	var total int64
	for _, b := range backbones {
		total += b.Bytes
	}
	status.notef("No --model was given, so this uses %s from huggingface.co, a download of %.0f MB the first time:",
		words.Plural(len(backbones), "model", "models"), float64(total)/1e6)
	for _, b := range backbones {
		status.notef("  %s (%s, %.0f MB)", b.Name, b.Licence, float64(b.Bytes)/1e6)
	}
}

// withStatus sends what happens while a model opens to standard error.
func withStatus(o models.Options) models.Options {
	o.Warn = func(message string) { status.warnf("%s", message) }
	o.Progress = func(file string, done, total int64) {
		status.progress("Downloading "+file+" (MB)", int(done/1e6), int(total/1e6))
	}
	return o
}
