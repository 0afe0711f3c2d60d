package models

import (
	"encoding/json"
	"fmt"
	"image"
	"math"
	"slices"

	"github.com/rmtfeat/rmtfeat/internal/onnx"
)

// resizeKey is the key of the metadata by which an exported graph says how to make its input.
const resizeKey = "resize"

// resizing is stored under resizeKey. Files keep it, so its keys can't change.
type resizing struct {
	Filter       string     `json:"filter"`
	Fit          string     `json:"fit"`
	ResizeWidth  int        `json:"resize_width"` // that the picture is resized to cover, to fit inside or to fill
	ResizeHeight int        `json:"resize_height"`
	Width        int        `json:"width"` // of the centre that is kept
	Height       int        `json:"height"`
	CropFraction float64    `json:"crop_fraction"`
	RoundDown    bool       `json:"round_down"` // whether an odd margin is halved downwards, and not to an even number
	Background   [3]float64 `json:"background"` // the colour of padding
}

// isExported tells whether a Graph wrote the model.
func (s *source) isExported() bool {
	return s.graph != nil && s.graph.Metadata[resizeKey] != "" && slices.ContainsFunc(s.graph.Inputs, func(v onnx.Value) bool {
		return v.Name == imageInput && v.Type == onnx.Uint8
	})
}

func (m *Model) describeResizing() string {
	in, p := m.net.input, m.pre
	r := resizing{
		Filter: p.filter, Fit: p.fit, ResizeWidth: p.target(in).X, ResizeHeight: p.target(in).Y,
		Width: in.width, Height: in.height, CropFraction: p.kept, RoundDown: p.roundDown,
	}
	f := p.format(in)
	for colour := range r.Background {
		r.Background[colour] = toByte(f.Mean[f.Channel(colour)])
	}
	text, _ := json.Marshal(r) // It holds only finite numbers and text.
	return string(text)
}

// readResizing returns the preprocessing that an exported graph asks for. Its mean is the background, which a Stream adds back.
func readResizing(text string) (preprocessing, error) {
	var r resizing
	err := json.Unmarshal([]byte(text), &r)
	if _, known := filters[r.Filter]; err != nil || !known || !slices.Contains([]string{fitCrop, fitPad, fitSquash}, r.Fit) ||
		r.CropFraction < 0.25 || r.CropFraction > 4 {
		return preprocessing{}, fmt.Errorf("its metadata %q gives no usable filter, fit or crop", resizeKey)
	}
	return preprocessing{
		normalisation: normalisation{name: "raw", mean: r.Background, deviation: [3]float64{1, 1, 1}},
		filter:        r.Filter, fit: r.Fit, kept: r.CropFraction, roundDown: r.RoundDown, size: image.Pt(r.Width, r.Height),
	}, nil
}

func toByte(v float64) float64 { return min(max(math.Round(v), 0), 255) }
