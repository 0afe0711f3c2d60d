package models

import (
	"cmp"
	"errors"
	"fmt"
	"image"
	"maps"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/rmtfeat/rmtfeat/internal/backbone"
	"github.com/rmtfeat/rmtfeat/internal/lists"
	"github.com/rmtfeat/rmtfeat/internal/onnx"
)

const (
	weightsFile = "model.safetensors"
	shardIndex  = "model.safetensors.index.json"
	modelCard   = "README.md"
)

// ExportError is a model of timm or transformers that runs here only once it has been exported to ONNX.
type ExportError struct {
	Model  string // its folder, or its name on the hub with any revision
	Reason string
}

func (e *ExportError) Error() string { return e.Reason }

// repository is a model's files, in a folder or on the hub.
type repository struct {
	origin   string   // the folder, or the name on the hub
	files    []string // with slashes
	fetch    func(file string) (local string, err error)
	loadONNX func(file string) (*onnx.Model, error)
}

func (r *repository) has(file string) bool { return slices.Contains(r.files, file) }

// load takes the repository's ONNX file if there is a clear choice, and else builds the graph from the weights.
func (r *repository) load(o Options) (*source, error) {
	exports := lists.Filter(r.files, func(file string) bool { return path.Ext(file) == ".onnx" })
	// These hold the whole image model at full precision.
	for _, usual := range []string{"onnx/vision_model.onnx", "vision_model.onnx", "onnx/model.onnx", "model.onnx"} {
		if r.has(usual) {
			return r.loadExport(usual)
		}
	}
	switch {
	case len(exports) == 1:
		return r.loadExport(exports[0])
	case len(exports) > 1 && !r.has(weightsFile) && !r.has(shardIndex):
		return nil, fmt.Errorf("it holds several ONNX files (%s); give the path of a local copy of one", strings.Join(exports, ", "))
	}
	return r.build(o)
}

func (r *repository) loadExport(file string) (*source, error) {
	configs, err := r.fetchConfigs([]string{ownConfig(file)}, path.Dir(file), ".")
	if err != nil {
		return nil, err
	}
	m, err := r.loadONNX(file)
	if err != nil {
		return nil, err
	}
	return &source{graph: m, digest: m.Digest, configs: configs}, nil
}

// loadWithExternalData fetches an ONNX file, and each file of weights as the graph names it.
func (r *repository) loadWithExternalData(file string) (*onnx.Model, error) {
	local, err := r.fetch(file)
	if err != nil {
		return nil, err
	}
	return onnx.LoadWith(local, func(location string) (string, error) {
		data := path.Join(path.Dir(file), location)
		if !r.has(data) {
			return "", fmt.Errorf("its weights are in %q, which the repository lacks", location)
		}
		return r.fetch(data)
	})
}

// fetchConfigs returns the local paths of those that exist among the files and the folders' usual configs.
func (r *repository) fetchConfigs(files []string, folders ...string) (paths []string, err error) {
	for _, folder := range slices.Compact(folders) {
		for _, name := range configNames {
			files = append(files, path.Join(folder, name))
		}
	}
	for _, file := range files {
		if r.has(file) {
			local, err := r.fetch(file)
			if err != nil {
				return nil, err
			}
			paths = append(paths, local)
		}
	}
	return paths, nil
}

// build makes the graph of a model of timm or transformers. It refuses what it can before it fetches the weights.
func (r *repository) build(o Options) (*source, error) {
	s, err := r.buildGraph(o)
	if unsupported, ok := errors.AsType[*backbone.UnsupportedError](err); ok {
		return nil, &ExportError{r.origin, unsupported.Reason}
	}
	if _, ok := errors.AsType[*backbone.SizeError](err); ok {
		return nil, &OptionError{"Size", err.Error()}
	}
	return s, err
}

func (r *repository) buildGraph(o Options) (*source, error) {
	if !r.has(modelConfig) {
		return nil, errors.New("it holds no ONNX file, nor the config.json of a model of timm or transformers")
	}
	configs, err := r.fetchConfigs(nil, ".")
	if err != nil {
		return nil, err
	}
	text, err := readJSON(configs[len(configs)-1], &struct{}{})
	if err != nil {
		return nil, err
	}
	config, err := backbone.ParseConfig(text)
	if err != nil {
		return nil, err
	}
	s := &source{configs: configs}
	pre, _, err := s.config(o)
	if err != nil {
		return nil, err
	}
	files, err := r.readWeights()
	if err != nil {
		return nil, err
	}
	network, err := config.Build(files, cmp.Or(image.Pt(o.Size, o.Size), pre.size))
	if err != nil {
		return nil, err
	}
	s.graph, s.features = network.Model, network.Features
	s.digest = func() string { return onnx.Digest(append(files, config.Fingerprint())...) }
	return s, nil
}

// readWeights returns the content of the one safetensors file, or of each shard.
func (r *repository) readWeights() (contents [][]byte, err error) {
	names, err := r.weightFiles()
	if err != nil {
		return nil, err
	}
	room := int64(onnx.MaxFileBytes)
	for _, name := range names {
		if !r.has(name) {
			return nil, fmt.Errorf("%s lists %q, which is missing", shardIndex, name)
		}
		local, err := r.fetch(name)
		if err != nil {
			return nil, err
		}
		info, err := os.Stat(local)
		if err != nil {
			return nil, err
		}
		if room -= info.Size(); room < 0 {
			return nil, fmt.Errorf("its weights are over the limit of %d GiB", onnx.MaxFileBytes>>30)
		}
		content, err := os.ReadFile(local)
		if err != nil {
			return nil, err
		}
		contents = append(contents, content)
	}
	return contents, nil
}

func (r *repository) weightFiles() ([]string, error) {
	switch {
	case r.has(weightsFile):
		return []string{weightsFile}, nil
	case r.has("pytorch_model.bin") && !r.has(shardIndex):
		return nil, &ExportError{r.origin, "its weights are in PyTorch's own format, not in " + weightsFile}
	case !r.has(shardIndex):
		return nil, errors.New("it holds no ONNX file, nor weights in " + weightsFile)
	}
	local, err := r.fetch(shardIndex)
	if err != nil {
		return nil, err
	}
	var index struct {
		Shards map[string]string `json:"weight_map"`
	}
	_, err = readJSON(local, &index)
	return slices.Compact(slices.Sorted(maps.Values(index.Shards))), err
}

// licence returns the one that the model's card names. A card that can't be had doesn't stop the model from running.
func (r *repository) licence() string {
	if !r.has(modelCard) {
		return ""
	}
	local, err := r.fetch(modelCard)
	if err != nil {
		return ""
	}
	card, _ := os.ReadFile(local)
	return licenceIn(string(card))
}

var (
	frontMatter = regexp.MustCompile(`(?s)^\x{feff}?\s*---(.*?)\n---`)
	// The value may go on in a list, on the lines that follow.
	licenceField = regexp.MustCompile(`(?m)^(license|license_name):(.*(?:\n[ \t]*- .*)*)`)
	licenceName  = regexp.MustCompile(`#.*|\w[\w.+-]*`)
)

// licenceIn reads the YAML at the top of a card. Where the license is "other", license_name says which.
func licenceIn(card string) string {
	names := map[string][]string{}
	for _, field := range licenceField.FindAllStringSubmatch(frontMatter.FindString(card), -1) {
		names[field[1]] = slices.DeleteFunc(licenceName.FindAllString(field[2], -1), func(name string) bool { return name[0] == '#' })
	}
	return cmp.Or(strings.Join(names["license_name"], " "), strings.Join(names["license"], ", "))
}
