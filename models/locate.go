package models

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/rmtfeat/rmtfeat/internal/hub"
	"github.com/rmtfeat/rmtfeat/internal/onnx"
	"github.com/rmtfeat/rmtfeat/internal/usercache"
)

// source is a whole network, as it was found.
type source struct {
	name     string
	revision string
	licence  string
	graph    *onnx.Model
	features string // the tensor that holds them, where the graph was built here and so that is known
	digest   func() string
	configs  []string
	reload   func(context.Context) (*source, error)
}

// load reads a file, a folder laid out as a repository, or a repository of the hub.
func load(ctx context.Context, name string, o Options) (s *source, err error) {
	info, err := os.Stat(name)
	switch hubName, revision, onHub := parseHubName(name); {
	case err == nil && info.IsDir():
		s, err = loadFolder(name, (*repository).load, o)
	case err == nil && filepath.Base(name) == weightsFile:
		s, err = loadFolder(filepath.Dir(name), (*repository).build, o)
	case err == nil:
		return loadFile(name)
	case onHub:
		s, err = loadHub(ctx, hubName, revision, o)
	case errors.Is(err, fs.ErrNotExist):
		err = errors.New("no such file; give an ONNX file, or a Hugging Face model such as hf:timm/resnet50.a1_in1k")
	default:
		return nil, err
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return s, nil
}

var (
	hubPattern   = regexp.MustCompile(`^(hf:)?((\w[\w-]*)/\w[\w.-]*)(?:@(\w[\w./-]*))?$`)
	hasExtension = regexp.MustCompile(`(?i)\.([a-z]+|h5|pt2)$`).MatchString
	usualFolders = strings.Fields("model models net nets weights checkpoints export exports onnx data out output build tmp")
)

// parseHubName reads owner/name[@revision], unless that could be a mistyped path. The prefix hf: removes the doubt.
func parseHubName(name string) (repository, revision string, ok bool) {
	match := hubPattern.FindStringSubmatch(name)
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

func loadFolder(folder string, read func(*repository, Options) (*source, error), o Options) (*source, error) {
	absolute, err := filepath.Abs(folder)
	if err != nil {
		return nil, err
	}
	r := &repository{
		origin:   folder,
		fetch:    func(file string) (string, error) { return filepath.Join(folder, file), nil },
		loadONNX: func(file string) (*onnx.Model, error) { return onnx.Load(filepath.Join(folder, file)) },
	}
	for _, pattern := range []string{"*", "onnx/*"} {
		matches, _ := fs.Glob(os.DirFS(folder), pattern) // The patterns are well formed.
		r.files = append(r.files, matches...)
	}
	s, err := read(r, o)
	if err != nil {
		return nil, err
	}
	s.name, s.licence = filepath.Base(absolute), r.licence()
	return s, nil
}

func loadHub(ctx context.Context, name, revision string, o Options) (*source, error) {
	if o.Downloads == "" {
		cache, err := usercache.Folder()
		if err != nil {
			return nil, err
		}
		o.Downloads = filepath.Join(cache, usercache.Downloads)
	}
	remote, err := hub.Open(ctx, o.Downloads, name, revision, o.warn)
	if err != nil {
		return nil, err
	}
	remote.Progress = o.Progress
	r := &repository{
		origin: strings.TrimSuffix(name+"@"+revision, "@main"),
		files:  remote.Files,
		fetch:  func(file string) (string, error) { return remote.Fetch(ctx, file) },
	}
	r.loadONNX = r.loadWithExternalData
	s, err := r.load(o)
	if err != nil {
		return nil, err
	}
	if _, from, err := s.config(o); err == nil && from == ByDefault && o.Preprocess == "" && remote.MayLack(processorConfig) {
		return nil, &OptionError{"Preprocess", "the hub can't be asked, and the copy in huggingface_hub's cache doesn't say how to preprocess; " +
			"open the model once while online, or name its normalisation"}
	}
	s.name, s.revision, s.licence = name, remote.Commit, r.licence()
	return s, cmp.Or(ctx.Err(), remote.Keep())
}
