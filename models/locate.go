package models

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/rmtfeat/rmtfeat/internal/hub"
	"github.com/rmtfeat/rmtfeat/internal/onnx"
	"github.com/rmtfeat/rmtfeat/internal/timm"
)

// source is a whole network, as it was found.
type source struct {
	name     string
	revision string
	licence  string
	graph    *onnx.Model
	digest   func() string
	configs  []string
}

// load reads a file, a folder laid out as a repository, or a repository of the hub.
func load(ctx context.Context, name string, o Options) (*source, error) {
	info, err := os.Stat(name)
	switch repository, revision, onHub := parseHubName(name); {
	case err == nil && info.IsDir():
		return loadFolder(name)
	case err == nil:
		return loadFile(name)
	case onHub:
		s, err := loadHub(ctx, repository, revision, o)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		return s, nil
	case errors.Is(err, fs.ErrNotExist):
		return nil, fmt.Errorf("%s: no such file; give an ONNX file, or a Hugging Face model such as hf:timm/resnet50.a1_in1k", name)
	}
	return nil, err
}

var (
	hubName      = regexp.MustCompile(`^(hf:)?((\w[\w-]*)/\w[\w.-]*)(?:@(\w[\w./-]*))?$`)
	hasExtension = regexp.MustCompile(`(?i)\.([a-z]+|h5|pt2)$`).MatchString
	usualFolders = strings.Fields("model models net nets weights checkpoints export exports onnx data out output build tmp")
)

// parseHubName reads owner/name[@revision], unless that could be a mistyped path. The prefix hf: removes the doubt.
func parseHubName(name string) (repository, revision string, ok bool) {
	match := hubName.FindStringSubmatch(name)
	if match == nil {
		return "", "", false
	}
	explicit, repository, owner := match[1] != "", match[2], match[3]
	_, err := os.Lstat(owner)
	isFile := hasExtension(repository) && (owner != "timm" || strings.HasSuffix(repository, ".onnx")) // timm has tags such as .dino
	isPath := err == nil || isFile || slices.Contains(usualFolders, strings.ToLower(owner))
	return repository, cmp.Or(match[4], "main"), explicit || !isPath
}

func loadFile(file string) (*source, error) {
	m, err := onnx.Load(file)
	if err != nil {
		return nil, err
	}
	return &source{name: filepath.Base(file), graph: m, digest: m.Digest, configs: configsBeside(file)}, nil
}

func loadFolder(folder string) (*source, error) {
	var files []string
	for _, pattern := range []string{"*", "onnx/*"} {
		matches, _ := fs.Glob(os.DirFS(folder), pattern) // The patterns are well formed.
		files = append(files, matches...)
	}
	s, err := loadRepository(files, func(file string) (string, error) { return filepath.Join(folder, file), nil })
	if err != nil {
		return nil, fmt.Errorf("%s: %w", folder, err)
	}
	absolute, err := filepath.Abs(folder)
	s.name = filepath.Base(absolute)
	return s, err
}

func loadHub(ctx context.Context, name, revision string, o Options) (*source, error) {
	if o.Downloads == "" {
		return nil, errors.New("no folder was given for downloads")
	}
	r, err := hub.Open(ctx, o.Downloads, name, revision)
	if err != nil {
		return nil, err
	}
	r.Progress = o.Progress
	s, err := loadRepository(r.Files, func(file string) (string, error) { return r.Fetch(ctx, file) })
	if err != nil {
		return nil, err
	}
	s.name, s.revision = name, r.Commit
	return s, nil
}

// loadRepository takes a repository's ONNX file if it has one, and else builds a timm model from its weights.
// fetch returns the local path of one of the files.
func loadRepository(files []string, fetch func(file string) (string, error)) (*source, error) {
	model, err := chooseONNX(files)
	if err != nil {
		return nil, err
	}
	local := map[string]string{}
	for _, file := range files {
		isConfig := slices.Contains([]string{"config.json", "preprocessor_config.json"}, path.Base(file)) &&
			(path.Dir(file) == "." || path.Dir(file) == path.Dir(model))
		if isConfig || model != "" && strings.HasPrefix(file, model) { // as in model.onnx_data
			if local[file], err = fetch(file); err != nil {
				return nil, err
			}
		}
	}
	if model != "" {
		s, err := loadFile(local[model])
		if err == nil {
			s.configs = append(s.configs, local["preprocessor_config.json"], local["config.json"])
		}
		return s, err
	}
	var config struct{ Architecture string }
	if _, err := readJSON(local["config.json"], &config); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	if !timm.Supports(config.Architecture) || !slices.Contains(files, "model.safetensors") {
		return nil, errors.New("it holds no ONNX file, nor a ResNet, VGG or DenseNet of timm; " +
			"export it with tools/export.py or `optimum-cli export onnx`")
	}
	weights, err := fetch("model.safetensors")
	if err != nil {
		return nil, err
	}
	return loadTimm(config.Architecture, weights, local["config.json"])
}

// chooseONNX returns the file with the whole image model at full precision, or "" if there is no ONNX file.
func chooseONNX(files []string) (string, error) {
	all := slices.DeleteFunc(slices.Clone(files), func(file string) bool { return path.Ext(file) != ".onnx" })
	for _, usual := range []string{"onnx/vision_model.onnx", "vision_model.onnx", "onnx/model.onnx", "model.onnx"} {
		if slices.Contains(all, usual) {
			return usual, nil
		}
	}
	if len(all) > 1 {
		return "", fmt.Errorf("it holds several ONNX files (%s); give --model a local copy of one", strings.Join(all, ", "))
	}
	return strings.Join(all, ""), nil
}

func loadTimm(architecture, weights, config string) (*source, error) {
	file, err := os.ReadFile(weights)
	if err != nil {
		return nil, err
	}
	m, err := timm.Build(architecture, file)
	if err != nil {
		return nil, err
	}
	digest := func() string { return fmt.Sprintf("%x", sha256.Sum256(file)) }
	return &source{graph: m, digest: digest, configs: []string{config}}, nil
}
