// Package demo embeds a small backbone and a generator, which were trained on other images of Fashion-MNIST than
// those of package fashion. tools/demo.py rebuilds them; assets/NOTICE holds the credit and the licence.
package demo

import (
	_ "embed" // The two networks.
)

// Backbone is an ONNX classifier of 28×28 grey images from 0 to 1, with 256 features.
//
//go:embed assets/backbone.onnx
var Backbone []byte

// Generator is an ONNX file from "rmtfeat gan train", with the classes of package fashion.
//
//go:embed assets/generator.onnx
var Generator []byte
