package main

import (
	"errors"
	"slices"

	"github.com/rmtfeat/rmtfeat/datasets"
	"github.com/rmtfeat/rmtfeat/features"
)

func init() {
	advisers = append(advisers,
		adviseOn(datasets.ErrNotFound, "Check the path given to --data."),
		adviseOn(datasets.ErrNoImages, "Give --data a folder of images, with a subfolder for each class or with --labels."),
		adviseOnDataOption, adviseOnBitDepth,
		adviseOn(datasets.ErrLabelColumn, "To choose a column, give --labels FILE:COLUMN, with the images' folder as --data."),
	)
}

func adviseOnDataOption(err error) string {
	option, ok := errors.AsType[*datasets.OptionError](err)
	if !ok {
		return ""
	}
	return map[string]string{
		"MaxPerClass": "Correct --max-per-class, or leave it out.",
		"BitDepth":    "Correct --bit-depth, or leave it out.",
		"Groups":      "--groups takes a table's column, or a regular expression whose brackets capture the object's name, such as '^([^_]+)_'.",
		"Labels":      `--labels takes a table with the columns path and label, or a regular expression whose brackets capture the class, such as '^(.+)_\d+\.'.`,
	}[option.Option]
}

func adviseOnBitDepth(err error) string {
	unreadable, ok := errors.AsType[*features.UnreadableError](err)
	if ok && slices.ContainsFunc(unreadable.Skipped, func(skip datasets.Skip) bool { return skip.Kind == datasets.BeyondBitDepth }) {
		return "To read all the images with more bits, give --bit-depth."
	}
	return ""
}
