package models

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"image"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// configsBeside lists the files that may say how to preprocess for a model, the most specific first.
func configsBeside(model string) []string {
	paths := []string{strings.TrimSuffix(model, filepath.Ext(model)) + ".config.json"}
	folders := []string{filepath.Dir(model)}
	if folder, _ := filepath.Abs(folders[0]); filepath.Base(folder) == "onnx" { // the layout of repositories
		folders = append(folders, filepath.Dir(folder))
	}
	for _, folder := range folders {
		paths = append(paths, filepath.Join(folder, "preprocessor_config.json"), filepath.Join(folder, "config.json"))
	}
	return paths
}

// findConfig returns the first preprocessing that the files describe, or nil.
func findConfig(paths []string) (*preprocessing, error) {
	for _, path := range paths {
		p, err := readConfig(path)
		if p != nil || err != nil && !errors.Is(err, fs.ErrNotExist) {
			return p, err
		}
	}
	return nil, nil
}

// readConfig reads a file of timm or of transformers. It returns nil for a config.json that is about something else.
func readConfig(path string) (*preprocessing, error) {
	var file struct {
		Pretrained json.RawMessage `json:"pretrained_cfg"`
		Mean       json.RawMessage
	}
	text, err := readJSON(path, &file)
	if err != nil {
		return nil, err
	}
	var config interface{ preprocessing() preprocessing }
	switch {
	case file.Pretrained != nil:
		text = file.Pretrained
		fallthrough
	case file.Mean != nil:
		config = &timmConfig{CropPct: 0.875, Interpolation: "bicubic"}
	case filepath.Base(path) == "config.json":
		return nil, nil
	default:
		config = &processorConfig{Resample: 2, DoRescale: true, DoNormalize: true, RescaleFactor: 1.0 / 255}
	}
	if err := json.Unmarshal(text, config); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	p := config.preprocessing()
	if _, known := filters[p.filter]; !known || !(slices.Min(p.deviation[:]) > 0) || !(p.kept >= 0.25 && p.kept <= 4) || min(p.size.X, p.size.Y) < 0 {
		return nil, fmt.Errorf("%s gives no usable mean, deviation, size or interpolation; correct it, or use --preprocess", path)
	}
	p.normalisation = p.named()
	return &p, nil
}

// readJSON decodes a file in any encoding that an editor saves, and returns it as UTF-8.
func readJSON(path string, into any) ([]byte, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	if text, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), text); err == nil {
		err = json.Unmarshal(text, into)
	}
	if err != nil {
		return nil, fmt.Errorf("%s is not a JSON object (%w); correct it, or move it away from the model", path, err)
	}
	return text, nil
}

// perChannel is written as one number, or as a list of one or three.
type perChannel [3]float64

func (c *perChannel) UnmarshalJSON(text []byte) error {
	list := make([]float64, 1)
	if json.Unmarshal(text, &list[0]) != nil && (json.Unmarshal(text, &list) != nil || len(list) != 1 && len(list) != 3) {
		return fmt.Errorf("%s is not one number or three", text)
	}
	for i := range c {
		c[i] = list[i%len(list)]
	}
	return nil
}

func (c perChannel) over(divisor float64) [3]float64 {
	return [3]float64{c[0] / divisor, c[1] / divisor, c[2] / divisor}
}

// timmConfig is the pretrained_cfg of timm's config.json.
type timmConfig struct {
	Mean, Std     perChannel
	InputSize     [3]int `json:"input_size"`
	Interpolation string
	CropPct       float64 `json:"crop_pct"`
	CropMode      string  `json:"crop_mode"`
}

func (c *timmConfig) preprocessing() preprocessing {
	level := 1.0 / 255
	if slices.Max(c.Mean[:]) > 2 || slices.Max(c.Std[:]) > 2 { // written for 0..255, as OpenMMLab does
		level = 1
	}
	return preprocessing{
		normalisation: normalisation{mean: c.Mean.over(level), deviation: c.Std.over(level)},
		filter:        c.Interpolation,
		fit:           cmp.Or(map[string]string{"squash": fitSquash, "border": fitPad}[c.CropMode], fitCrop),
		kept:          c.CropPct,
		size:          image.Pt(c.InputSize[2], c.InputSize[1]),
	}
}

// processorConfig is the preprocessor_config.json of transformers.
type processorConfig struct {
	Size          processorSize
	CropSize      processorSize `json:"crop_size"`
	DoCenterCrop  *bool         `json:"do_center_crop"`
	CropPct       float64       `json:"crop_pct"`
	Resample      int
	DoRescale     bool       `json:"do_rescale"`
	RescaleFactor float64    `json:"rescale_factor"`
	RescaleOffset bool       `json:"rescale_offset"`
	DoNormalize   bool       `json:"do_normalize"`
	Mean          perChannel `json:"image_mean"`
	Std           perChannel `json:"image_std"`
	FlipChannels  bool       `json:"do_flip_channel_order"`
	DoFlip        bool       `json:"do_flip_channels"` // the older name
}

// processorSize is written as an object, or in older files as one number.
type processorSize struct {
	Height, Width int
	ShortestEdge  int `json:"shortest_edge"`
	bare          bool
}

func (s *processorSize) UnmarshalJSON(text []byte) error {
	if s.bare = json.Unmarshal(text, &s.ShortestEdge) == nil; s.bare {
		return nil
	}
	type object processorSize
	return json.Unmarshal(text, (*object)(s))
}

func (s processorSize) point() image.Point {
	return image.Pt(cmp.Or(s.Width, s.ShortestEdge), cmp.Or(s.Height, s.ShortestEdge))
}

func (c *processorConfig) preprocessing() preprocessing {
	p := preprocessing{
		normalisation: c.normalisation(),
		filter:        map[int]string{0: "nearest", 1: "lanczos", 2: "bilinear", 3: "bicubic", 4: "box", 5: "hamming"}[c.Resample],
		fit:           fitSquash,
		kept:          1,
		roundDown:     true,
		size:          c.Size.point(),
	}
	crops := c.CropSize.point().X > 0 && (c.DoCenterCrop == nil || *c.DoCenterCrop)
	if c.Size.ShortestEdge > 0 && (crops || !c.Size.bare) {
		p.fit = fitCrop
	}
	switch {
	case c.CropPct > 0 && crops: // PoolFormer
		p.size, p.kept = c.CropSize.point(), c.CropPct
	case crops:
		p.size = c.CropSize.point()
		p.kept = float64(p.size.X) / float64(cmp.Or(c.Size.point().X, p.size.X))
	case c.CropPct > 0 && p.size.X < 384: // ConvNeXt's processor, which ResNet and RegNet use too
		p.fit, p.kept = fitCrop, c.CropPct
	case c.CropPct > 0:
		p.fit = fitSquash
	}
	return p
}

// normalisation folds the processor's steps, (v·rescale − offset − mean)/std, into one.
func (c *processorConfig) normalisation() normalisation {
	rescale, mean, std := 1.0, perChannel{}, perChannel{1, 1, 1}
	if c.DoRescale {
		rescale = c.RescaleFactor
	}
	bgr := c.FlipChannels || c.DoFlip
	if c.DoNormalize && (!bgr || c.Std != perChannel{}) { // MobileViT's processor flips, and never normalises.
		mean, std = c.Mean, c.Std
	}
	if c.RescaleOffset {
		mean = perChannel{mean[0] + 1, mean[1] + 1, mean[2] + 1}
	}
	return normalisation{mean: mean.over(rescale), deviation: std.over(rescale), bgr: bgr}
}
