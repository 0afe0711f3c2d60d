package main

import (
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/rmtfeat/rmtfeat/analysis"
	"github.com/rmtfeat/rmtfeat/datasets"
	"github.com/rmtfeat/rmtfeat/features"
	"github.com/rmtfeat/rmtfeat/gan"
	"github.com/rmtfeat/rmtfeat/gan/train"
	"github.com/rmtfeat/rmtfeat/gate"
	"github.com/rmtfeat/rmtfeat/internal/memory"
	"github.com/rmtfeat/rmtfeat/models"
	"github.com/rmtfeat/rmtfeat/reports"
	"github.com/rmtfeat/rmtfeat/transfer"
)

// An adviser returns what to do on the command line about an error of the library, or "" if it doesn't know the error.
type adviser func(err error) string

// advisers turn the library's errors into advice, since only this package knows the flags.
var advisers = []adviser{
	adviseOn(gate.ErrNoBaseline, "Make one with --update, and commit it."),
	adviseOn(gate.ErrDamaged, "Restore it from git, or make a new one with --update."),
	adviseOn(gate.ErrTooLarge, "--max-per-class takes fewer images."),

	adviseOn(datasets.ErrNotFound, "Check the path given to --data."),
	adviseOn(datasets.ErrNoImages, "Give --data a folder of images, with a subfolder for each class or with --labels."),
	adviseOn(datasets.ErrLabelColumn, "To choose a column, give --labels FILE:COLUMN by its heading or its number, with the images' folder as --data."),
	adviseOnType(func(e *datasets.OptionError) string { return dataOptionAdvice[e.Option] }),
	adviseOnType(func(e *features.UnreadableError) string {
		if slices.ContainsFunc(e.Skipped, func(skip datasets.Skip) bool { return skip.Kind == datasets.BeyondBitDepth }) {
			return "To read all the images with more bits, give --bit-depth."
		}
		return ""
	}),

	adviseOn(analysis.ErrNoInput, "Give --model and --data, or --features."),
	adviseOn(analysis.ErrNoModel, "Give --model too; a file for --features takes its labels from itself or from --labels, and needs no --data."),
	adviseOn(analysis.ErrNoData, "Give --data, a folder or a CSV manifest."),
	adviseOn(analysis.ErrNotOneSet, "Run this command for each; 'rmtfeat rank' compares several."),
	adviseOn(features.ErrConstant, "Check the weights, or try another --layer."),
	adviseOn(features.ErrNotFinite, "Check the weights and --preprocess, or try an earlier --layer."),
	adviseOn(features.ErrTooLarge, "Take fewer images with --max-per-class."),
	adviseOn(features.ErrMomentsTooLarge, "Leave out --moments."),
	adviseOn(features.ErrNotFeatureFile, "Write one with 'rmtfeat extract', or with numpy.savez(file, features=…, labels=…)."),
	adviseOn(features.ErrIncompleteShards, "Run 'rmtfeat extract --shard' for the missing ones, and give all to --features."),
	adviseOn(features.ErrNoPaths, "--groups needs the names of the images. Add an array of paths to the file, or one of groups."),
	adviseOnType(func(*memory.LimitError) string {
		return "Give the container more memory, or take fewer images with --max-per-class."
	}),

	adviseOn(analysis.ErrNoBackbone, "With --generator, give --model and not --features."),
	adviseOn(gan.ErrUnclearLabel, "Name it with --label-input."),
	adviseOn(gan.ErrUnclearClasses, "Give their number with --classes."),
	adviseOn(gan.ErrUnclearLayout, "Give --layout nchw or --layout nhwc."),
	adviseOn(gan.ErrUnclearRange, "Say which values are black and white with --range=-1..1, --range=0..1 or --range=0..255."),
	adviseOn(gan.ErrTakesImages, "Pass it with --model."),
	adviseOn(gan.ErrNotAnImage, "If this is a classifier, pass it with --model."),
	adviseOn(gan.ErrClassMismatch, "Say which is which with --class-map, as in --class-map 0=cat,1=dog."),
	adviseOn(gan.ErrNotEmpty, "Remove it, or choose another --out."),
	adviseOn(train.ErrDiverged, "Try a smaller --lipschitz or another --seed."),

	adviseOnType(func(e *models.OptionError) string { return "Change " + flagFor(e.Option) + "." }),
	adviseOnType(func(e *models.AmbiguousLayerError) string {
		return "Choose with --layer, as in --layer '" + e.Choices[0].Name + "'; `rmtfeat inspect` lists more layers."
	}),
	adviseOnType(func(e *models.ExportError) string {
		return "Export it with `python tools/export.py " + shellArgument(e.Model) + " exported.onnx`, and give --model exported.onnx."
	}),
	adviseOn(errors.ErrUnsupported, "Run it with --engine onnxruntime."),
	adviseOn(models.ErrNotImages, "A generator goes in --generator of `rmtfeat gan`."),
	adviseOn(models.ErrNoLayer, "`rmtfeat inspect` lists its layers."),
	adviseOn(models.ErrNotStandard, "Give --model the network as it was before it was quantised or optimised."),
	adviseOn(models.ErrPreprocessingFile, "Correct the file, or replace it with --preprocess."),

	adviseOnType(func(e *transfer.LimitError) string {
		if e.Classes > transfer.MaxClasses {
			return "Check that the labels name classes and not single images, or take fewer classes."
		}
		return "Take fewer images with --max-per-class, or a narrower --layer."
	}),
	adviseOnType(func(*transfer.LatencyError) string { return "Raise --max-latency, or try a smaller --size." }),
	adviseOn(transfer.ErrNoTaps, "Extract them with --layer auto, which keeps every stage."),
}

var dataOptionAdvice = map[string]string{
	"MaxPerClass": "Correct --max-per-class, or leave it out.",
	"BitDepth":    "Correct --bit-depth, or leave it out.",
	"Groups":      "--groups takes a table's column, or a regular expression whose brackets capture the object's name, such as '^([^_]+)_'.",
	"Labels":      `--labels takes a table with the columns path and label, or a regular expression whose brackets capture the class, such as '^(.+)_\d+\.'.`,
}

// adviseOn returns an adviser that gives the same advice for every error that wraps target.
func adviseOn(target error, advice string) adviser {
	return func(err error) string {
		if errors.Is(err, target) {
			return advice
		}
		return ""
	}
}

// adviseOnType returns an adviser for every error that wraps one of the type E.
func adviseOnType[E error](advise func(E) string) adviser {
	return func(err error) string {
		if typed, ok := errors.AsType[E](err); ok {
			return advise(typed)
		}
		return ""
	}
}

// explain returns the error's message, with each piece of advice on a line of its own.
func explain(err error) string {
	message := err.Error()
	var given []string
	for _, advise := range advisers {
		if advice := advise(err); advice != "" && !slices.Contains(given, advice) {
			given = append(given, advice)
			message += "\n" + advice
		}
	}
	return message
}

func init() { reports.SpellOption = flagFor }

var wordBoundary = regexp.MustCompile(`([a-z])([A-Z])`)

// flagFor returns the flag that sets a field of the library's options: --class-map for ClassMap.
func flagFor(field string) string {
	return "--" + strings.ToLower(wordBoundary.ReplaceAllString(field, "$1-$2"))
}
