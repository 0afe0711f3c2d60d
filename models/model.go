// Package models turns an ONNX file or a Hugging Face name into something that maps an image to a vector.
//
// [Open] finds the layer that holds the features, the form of the input and the preprocessing.
// Each core then takes a [Stream] of its own, adds images to it and runs them.
package models

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"image"
	"strings"

	"github.com/rmtfeat/rmtfeat/internal/lists"
	"github.com/rmtfeat/rmtfeat/internal/onnx"
)

// version is part of every Key. It changes whenever this package would give the same engine
// another graph or another tensor.
const version = 3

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
	Licence        string `json:"licence,omitempty"`  // as the model's card names it
	Layer          string `json:"layer"`              // as Options.Layer would name it
	LayerRule      string `json:"layer_rule"`         // why this layer, in words that don't depend on node names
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
	// Taps are the parts of a vector, in order: one, or one for each stage with AutoLayer, or one for each of Options.Outputs.
	Taps []Tap
	// Metadata is the ONNX file's metadata_props.
	Metadata map[string]string

	net        *network
	pre        preprocessing
	background [3]float64 // added to the normalised pixels, for a network that takes bytes and has its own colour of padding
	options    Options
}

// Open reads an ONNX file or a folder that holds a repository, or downloads a Hugging Face model named owner/name.
// It finds the layer and checks the operators, but compiles nothing until the first NewStream.
func Open(ctx context.Context, name string, o Options) (*Model, error) {
	if err := o.Validate(); err != nil {
		return nil, err
	}
	s, err := load(ctx, name, o)
	if err != nil {
		return nil, err
	}
	s.reload = func(ctx context.Context) (*source, error) { return load(ctx, name, o) }
	m, err := s.open(o)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return m, nil
}

// Parse is Open for the bytes of an ONNX file that holds its own weights.
func Parse(name string, file []byte, o Options) (m *Model, err error) {
	if err := o.Validate(); err != nil {
		return nil, err
	}
	whole, err := onnx.Parse(file)
	if err == nil {
		s := &source{name: name, graph: whole, digest: whole.Digest}
		s.reload = func(context.Context) (*source, error) { return s, nil }
		m, err = s.open(o)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return m, nil
}

func (s *source) open(o Options) (*Model, error) {
	digest := make(chan string, 1)
	go func() { digest <- s.digest() }()

	config, from, err := s.config(o)
	if err != nil {
		return nil, err
	}
	net, err := s.newNetwork(o, config.size)
	if err != nil {
		return nil, err
	}
	if last := net.layers[len(net.layers)-1]; last.alternative != "" {
		o.warn(fmt.Sprintf("%s ends in %d numbers, which were taken for an embedding. If they are class scores, name the layer %q; if not, naming %q says so.",
			s.name, last.width, last.alternative, last.tensor))
	}
	size := parameters(net.graph)
	if o.Eager {
		if _, err := net.compile(); err != nil {
			return nil, err
		}
	}
	m := &Model{Taps: net.taps, Metadata: s.graph.Metadata, net: net, options: o, Info: Info{
		Name: s.name, SHA256: <-digest, Revision: s.revision, Licence: s.licence,
		Layer: cmp.Or(o.Layer, net.layers[0].tensor), LayerRule: net.rule(o), LayerFrom: Detected,
		Width: net.input.width, Height: net.input.height, Dimension: net.dimension, Parameters: size,
		Engine: net.backend.name(), Precision: o.precision(),
	}}
	if o.Layer != "" {
		m.Info.LayerFrom = FromFlag
	}
	switch {
	case s.isExported():
		m.background = config.mean
	case o.Preprocess != "" && !o.namesConfig():
		return m.with(convention(o.Preprocess, net.input), FromFlag), nil
	case net.input.bytes && from == ByDefault:
		return m.with(convention("raw", net.input), Detected), nil
	case net.input.bytes: // The network normalises for itself.
		config.normalisation = convention("raw", net.input).normalisation
	case from == ByDefault:
		config = convention("imagenet", net.input)
	}
	return m.with(config, from), nil
}

// config returns the preprocessing that a file describes, and ByDefault if none does.
func (s *source) config(o Options) (preprocessing, Origin, error) {
	if s.isExported() {
		if o.Preprocess != "" && o.Preprocess != "raw" {
			return preprocessing{}, FromFile, &OptionError{"Preprocess", "it normalises its images itself, so no normalisation can be given"}
		}
		p, err := readResizing(s.graph.Metadata[resizeKey])
		return p, FromFile, err
	}
	p, err := findConfig(s.configs)
	from := FromFile
	if o.namesConfig() {
		p, err = readConfig(o.Preprocess)
		from = FromFlag
		if p == nil && err == nil {
			err = fmt.Errorf("%s says nothing of preprocessing", o.Preprocess)
		}
	} else if o.Preprocess != "" {
		err = nil // The flag replaces a broken file.
	}
	if p == nil {
		return preprocessing{}, ByDefault, err
	}
	return *p, from, nil
}

func (m *Model) with(p preprocessing, from Origin) *Model {
	changed := *m
	changed.pre = p.withFit(m.options.Fit)
	changed.Info.Preprocess, changed.Info.PreprocessFrom = p.name, from
	changed.Info.Fit, changed.Info.Resize = changed.pre.fit, changed.pre.describeResize(m.net.input)
	return &changed
}

// rule says in words how the layers were chosen and pooled.
func (n *network) rule(o Options) string {
	last := n.layers[len(n.layers)-1]
	rule := strings.TrimSuffix(last.rule+", "+last.method, ", ")
	switch {
	case o.Layer != AutoLayer:
		return rule
	case last.name != PenultimateLayer:
		return fmt.Sprintf(ruleStages, len(n.layers))
	}
	return EveryStageRule + rule
}

// Candidates returns the model under each normalisation that is worth a try when nothing says
// which is right, ImageNet's first. They share one compiled network.
func (m *Model) Candidates() []*Model {
	return lists.Map(Conventions(), func(name string) *Model { return m.with(convention(name, m.net.input), Detected) })
}

// Key is a hexadecimal digest of everything but the image that decides a vector.
func (m *Model) Key() string {
	p, in := m.pre, m.net.input
	var layers []string
	for _, l := range m.net.layers {
		layers = append(layers, l.tensor, l.method)
	}
	return fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%d %s %q %v %q %s %v %s %s %v %t", version,
		m.Info.SHA256, layers, m.background, m.Info.Engine, m.Info.Precision,
		p.format(in), p.filter, p.fit, p.target(in), p.roundDown)))
}

// ResizedSide returns the longer side, in pixels, of the box that pictures are resized to before any crop.
func (m *Model) ResizedSide() int {
	box := m.pre.target(m.net.input)
	return max(box.X, box.Y)
}

// View returns the picture as the model sees it, before normalisation.
func (m *Model) View(img image.Image) image.Image {
	return m.pre.view(img, m.net.input)
}

// Close lets go of the weights, which its Candidates share. It can then make no new Stream; all else still works.
func (m *Model) Close() { m.net.release() }
