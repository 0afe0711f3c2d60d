// Package models turns an ONNX file or a Hugging Face name into something that maps an image to a vector.
package models

import (
	"context"
	"errors"
	"fmt"
	"image"
)

// Options override what Open would find by itself. The zero value is a good default.
type Options struct {
	Layer      string // a tensor, node or block that Inspect lists
	Preprocess string // one of Conventions
	Size       int    // side of the input in pixels, for models that leave it free
	Fit        string // "crop", "pad" or "squash"
	Engine     string // "go" or "onnxruntime"
	Device     string // "cpu", "cuda" or "coreml"
	Precision  string // "float32" or "bf16"

	// Downloads is the folder that keeps models from the hub.
	Downloads string
	// Progress, if set, follows a download in bytes.
	Progress func(file string, done, total int64)
}

// Origin says where a choice came from.
type Origin string

// The origins of a layer or a normalisation.
const (
	FromFlag  Origin = "flag"     // the caller named it
	FromFile  Origin = "file"     // a configuration file beside the model
	Detected  Origin = "detected" // found from the graph, or by trying each convention on images
	ByDefault Origin = "default"  // nothing said, and nothing was tried yet
)

// Info describes a model as it runs, for reports and feature files.
type Info struct {
	Name           string `json:"name"`
	SHA256         string `json:"sha256"`             // of the file and its external weights
	Revision       string `json:"revision,omitempty"` // the commit, for a model from the hub
	Layer          string `json:"layer"`
	LayerRule      string `json:"layer_rule"` // why this layer, in words that don't depend on node names
	LayerFrom      Origin `json:"layer_from"`
	Preprocess     string `json:"preprocess"` // one of Conventions, or a mean and deviation
	PreprocessFrom Origin `json:"preprocess_from"`
	Resize         string `json:"resize"` // in words
	Fit            string `json:"fit"`
	Width          int    `json:"width"`
	Height         int    `json:"height"`
	Dimension      int    `json:"dimension"`
	Parameters     int64  `json:"parameters"` // up to the layer
	Engine         string `json:"engine"`     // with its version and device
	Precision      string `json:"precision"`
}

// Model maps images to feature vectors. It is safe for concurrent use.
type Model struct {
	Info Info
}

// Open reads an ONNX file, or downloads a Hugging Face model named owner/name.
// It finds the layer and checks the operators, but compiles nothing until the first NewStream.
func Open(_ context.Context, name string, _ Options) (*Model, error) {
	return nil, fmt.Errorf("%s: %w", name, errors.ErrUnsupported)
}

// Parse is Open for the bytes of an ONNX file that holds its own weights.
func Parse(name string, _ []byte, _ Options) (*Model, error) {
	return nil, fmt.Errorf("%s: %w", name, errors.ErrUnsupported)
}

// Key is a hexadecimal digest of everything but the image that decides a vector.
func (m *Model) Key() string { return m.Info.SHA256 }

// View returns the picture as the model sees it, before normalisation.
func (m *Model) View(img image.Image) image.Image { return img }

// Close frees the compiled network. A later NewStream compiles it again.
func (m *Model) Close() {}

// Stream is one core's share of a model. It is not safe for concurrent use.
type Stream struct{}

// NewStream compiles the model, once, and returns a stream with its own memory.
func (m *Model) NewStream() (*Stream, error) { return nil, errors.ErrUnsupported }

// Add resizes an upright, opaque image into the next batch, and keeps no reference to it.
// It reports whether the batch is now full, and must be run before the next Add.
func (s *Stream) Add(image.Image) (full bool) { return true }

// Run returns a vector for each image added since the last Run. They are valid until the next Run.
func (s *Stream) Run() ([][]float32, error) { return nil, errors.ErrUnsupported }
