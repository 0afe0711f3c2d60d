package main

import (
	"errors"
	"fmt"

	"github.com/rmtfeat/rmtfeat/models"
)

func init() {
	advisers = append(advisers, adviseOnOption, adviseOnAmbiguousLayer,
		adviseOn(errors.ErrUnsupported, "Run it with --engine onnxruntime."),
		adviseOn(models.ErrNotImages, "A generator goes in --generator of `rmtfeat gan`."),
		adviseOn(models.ErrNoLayer, "`rmtfeat inspect` lists its layers."),
		adviseOn(models.ErrNotStandard, "Give --model the network as it was before it was quantised or optimised."),
	)
}

func adviseOnAmbiguousLayer(err error) string {
	var ambiguous *models.AmbiguousLayerError
	if !errors.As(err, &ambiguous) {
		return ""
	}
	return fmt.Sprintf("Choose with --layer, as in --layer '%s'; `rmtfeat inspect` lists more layers.", ambiguous.Choices[0].Name)
}

func adviseOnOption(err error) string {
	var bad *models.OptionError
	if !errors.As(err, &bad) {
		return ""
	}
	return "Change " + flagFor(bad.Option) + "."
}
