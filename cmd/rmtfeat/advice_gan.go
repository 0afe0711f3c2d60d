package main

import (
	"github.com/rmtfeat/rmtfeat/analysis"
	"github.com/rmtfeat/rmtfeat/gan"
	"github.com/rmtfeat/rmtfeat/gan/train"
)

func init() {
	advisers = append(advisers,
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
	)
}
