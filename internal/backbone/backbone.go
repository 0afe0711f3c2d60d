// Package backbone builds the ONNX graphs of timm's and transformers' image models from their configs and weights.
//
// There is one builder for each architecture, written with timm's names; transformers' weights are renamed to
// those. The names and shapes of the weights give the depth, the widths and the optional parts, and the config
// gives what leaves no trace in them. An argument that isn't understood, or a weight that finds no place in the
// graph, is an error, so an unknown variant is never run as a known one.
package backbone

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"image"
	"maps"
	"slices"

	"github.com/rmtfeat/rmtfeat/internal/onnx"
)

// opset is the first that has Gelu.
const opset = 20

// UnsupportedError is a model that its own library can load, but that this package can't build.
type UnsupportedError struct {
	Reason string
}

func (e *UnsupportedError) Error() string { return e.Reason }

func unsupported(format string, args ...any) error {
	return &UnsupportedError{fmt.Sprintf(format, args...)}
}

// Config is a config.json that has been understood.
type Config struct {
	settings
	name    string
	build   func(b *builder, image string) (features string)
	head    string   // the module that classifies, if the model has one
	renames []rename // that turn the weights' names into timm's
	depths  []int    // the number of blocks in each stage, where the weights must be checked against it
	size    pair     // of the images that the position embeddings are for, if the config says
}

// settings are what an architecture's weights don't reveal. The zero value of each is the commonest.
type settings struct {
	Activation  activation `json:",omitzero"`
	Epsilon     float64    `json:",omitzero"` // of the normalisations
	HeadEpsilon float64    `json:",omitzero"` // of the normalisation after the pool, if that differs

	Heads     int     `json:",omitzero"` // of attention
	Pool      pooling `json:",omitzero"`
	Antialias bool    `json:",omitzero"` // whether position embeddings are resized with it

	Strides     []int `json:",omitzero"` // of each stage
	ReluStages  int   `json:",omitzero"` // how many of the first stages use ReLU, whatever the Activation
	HardGates   bool  `json:",omitzero"` // whether squeeze-and-excitation uses ReLU and a hard sigmoid
	SamePadding bool  `json:",omitzero"` // TensorFlow's, which pads more at the end than at the start
}

// ParseConfig reads the config.json of timm or of transformers. It needs no weights, so it can refuse before a download.
func ParseConfig(text []byte) (*Config, error) {
	var args arguments
	if err := json.Unmarshal(text, &args); err != nil {
		return nil, fmt.Errorf("config.json: %w", err)
	}
	switch {
	case args["architecture"] != nil:
		return parseTimm(args)
	case args["model_type"] != nil:
		return parseTransformers(args)
	}
	return nil, errors.New("its config.json names neither an architecture of timm nor a model_type of transformers")
}

// Fingerprint is equal for configs that build the same graph from the same weights. It is empty for the plainest.
func (c *Config) Fingerprint() []byte {
	text, _ := json.Marshal(c.settings) // Every field can be encoded.
	return text[1 : len(text)-1]
}

// Network is a built graph. Its batch is free, and its output is the class scores or, without a head, the features.
type Network struct {
	*onnx.Model
	Features string // the tensor that holds one vector an image
}

// Build returns the graph with the weights of safetensors files, whose memory it shares. A transformer's input
// is fixed at size, or at its own if size is zero. Other architectures take any size.
func (c *Config) Build(files [][]byte, size image.Point) (*Network, error) {
	weights, err := readWeights(files)
	if err != nil {
		return nil, err
	}
	b := &builder{Config: c, graph: onnx.New(opset), inputSize: size, names: map[string]bool{}}
	if b.unused, err = renamed(weights, c.renames); err != nil {
		return nil, err
	}
	features := c.build(b, b.graph.Input("image", onnx.Float32, onnx.Free, onnx.Free, onnx.Free, onnx.Free))
	output := features
	if b.has(c.head) {
		output = b.dense(c.head, features)
	}
	b.graph.Output(output, onnx.Free, onnx.Free)
	if len(b.unused) > 0 {
		b.fail("has the unexpected weight %s", slices.Min(slices.Collect(maps.Keys(b.unused))))
	}
	if b.err != nil {
		return nil, b.err
	}
	return &Network{b.graph, features}, nil
}

// arguments are the members of a JSON object.
type arguments map[string]json.RawMessage

// read decodes the arguments that are there and not null into their targets.
func (a arguments) read(targets map[string]any) (err error) {
	for _, name := range slices.Sorted(maps.Keys(targets)) {
		if a.sets(name) && json.Unmarshal(a[name], targets[name]) != nil {
			err = cmp.Or(err, a.refuse(name))
		}
	}
	return err
}

func (a arguments) sets(name string) bool { return a[name] != nil && a.text(name) != "null" }

// text returns an argument as JSON on one line.
func (a arguments) text(name string) string {
	text, _ := json.Marshal(a[name]) // It was decoded from JSON.
	return string(text)
}

// require refuses an argument that is set to anything but one of the allowed JSON texts.
func (a arguments) require(name string, allowed ...string) error {
	if !a.sets(name) || slices.Contains(allowed, a.text(name)) {
		return nil
	}
	return a.refuse(name)
}

func (a arguments) refuse(name string) error {
	return unsupported("its config.json sets %s to %.80s, which can't be built from the weights alone", name, a.text(name))
}

// pair is a size, written as one number or as [height, width].
type pair image.Point

func (p *pair) UnmarshalJSON(text []byte) error {
	var sides [2]int
	if json.Unmarshal(text, &sides[0]) == nil {
		sides[1] = sides[0]
	} else if err := json.Unmarshal(text, &sides); err != nil {
		return err
	}
	p.Y, p.X = sides[0], sides[1]
	return nil
}
