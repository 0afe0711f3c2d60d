package main

import (
	"errors"

	"github.com/rmtfeat/rmtfeat/analysis"
	"github.com/rmtfeat/rmtfeat/features"
	"github.com/rmtfeat/rmtfeat/internal/memory"
)

func init() {
	advisers = append(advisers,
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
		func(err error) string {
			if _, ok := errors.AsType[*memory.LimitError](err); ok {
				return "Give the container more memory, or take fewer images with --max-per-class."
			}
			return ""
		},
	)
}
