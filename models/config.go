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

const (
	modelConfig     = "config.json"
	combinedConfig  = "processor_config.json" // holds the image processor beside others, in newer repositories
	processorConfig = "preprocessor_config.json"
)

// configNames lists the files of a folder that may say how to preprocess, in the order in which transformers reads them.
var configNames = []string{combinedConfig, processorConfig, modelConfig}

// ownConfig returns the name of the file that is about one ONNX file alone.
func ownConfig(model string) string {
	return strings.TrimSuffix(model, filepath.Ext(model)) + ".config.json"
}

// configsBeside lists the files that may say how to preprocess for a model, the most specific first.
func configsBeside(model string) []string {
	paths := []string{ownConfig(model)}
	folders := []string{filepath.Dir(model)}
	if folder, _ := filepath.Abs(folders[0]); filepath.Base(folder) == "onnx" { // the layout of repositories
		folders = append(folders, filepath.Dir(folder))
	}
	for _, folder := range folders {
		for _, name := range configNames {
			paths = append(paths, filepath.Join(folder, name))
		}
	}
	return paths
}

// findConfig returns the first preprocessing that the files describe, or nil.
func findConfig(paths []string) (*preprocessing, error) {
	for _, path := range paths {
		p, err := readConfigAmong(path, paths)
		if p != nil || err != nil && !errors.Is(err, fs.ErrNotExist) {
			return p, err
		}
	}
	return nil, nil
}

// readConfig reads a file of timm or of transformers. It returns nil for a file that is about something else.
func readConfig(path string) (*preprocessing, error) {
	return readConfigAmong(path, []string{filepath.Join(filepath.Dir(path), modelConfig)})
}

// readConfigAmong looks in the other files for the model's type, which gives the class of a processor that names none.
func readConfigAmong(path string, others []string) (*preprocessing, error) {
	var file struct {
		Pretrained json.RawMessage `json:"pretrained_cfg"`
		Processor  json.RawMessage `json:"image_processor"`
		Mean       json.RawMessage
	}
	text, err := readJSON(path, &file)
	if err != nil {
		return nil, err
	}
	var p preprocessing
	switch name := filepath.Base(path); {
	case file.Pretrained != nil:
		p, err = parseTimm(file.Pretrained)
	case file.Mean != nil:
		p, err = parseTimm(text)
	case file.Processor != nil:
		p, err = parseProcessor(file.Processor, modelType(others))
	case name == modelConfig, name == combinedConfig:
		return nil, nil
	default:
		p, err = parseProcessor(text, modelType(others))
	}
	if _, known := filters[p.filter]; err == nil &&
		(!known || !(slices.Min(p.deviation[:]) > 0) || !(p.kept >= 0.25 && p.kept <= 4) || min(p.size.X, p.size.Y) < 0) {
		err = errors.New("it gives no usable mean, deviation, size or interpolation")
	}
	if err != nil {
		return nil, fmt.Errorf("%s %w: %w", path, ErrPreprocessingFile, err)
	}
	p.normalisation = p.named()
	return &p, nil
}

// ErrPreprocessingFile is wrapped by the error for a file whose preprocessing can't be followed.
// Options.Preprocess replaces such a file.
var ErrPreprocessingFile = errors.New("can't be followed")

// modelType returns transformers' name for the architecture, or "" if none of the files gives it.
func modelType(paths []string) string {
	for _, path := range paths {
		var config struct {
			ModelType string `json:"model_type"`
		}
		if filepath.Base(path) != modelConfig {
			continue
		}
		if _, err := readJSON(path, &config); err == nil && config.ModelType != "" {
			return config.ModelType
		}
	}
	return ""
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

func parseTimm(text []byte) (preprocessing, error) {
	c := timmConfig{CropPct: 0.875, Interpolation: "bicubic"}
	if err := json.Unmarshal(text, &c); err != nil {
		return preprocessing{}, err
	}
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
	}, nil
}
