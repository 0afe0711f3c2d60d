package models

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// A Spec names a model with its layer and size, as in "resnet18.onnx:layer3" or "timm/resnet18.a1_in1k:auto:160px".
type Spec struct {
	Path  string // as [Open] takes it
	Layer string // may be empty
	Size  int    // in pixels, or 0
}

var sizeSuffix = regexp.MustCompile(`:([1-9][0-9]{0,5})px$`)

// ParseSpec reads PATH[:LAYER][:SIZEpx]. Paths and layers may both hold colons, so the path is the longest start of
// the text that exists, and otherwise ends at the first colon after a drive letter or "hf:".
func ParseSpec(text string) Spec {
	s := Spec{Path: text}
	if match := sizeSuffix.FindStringSubmatch(text); match != nil && !exists(text) {
		s.Path = strings.TrimSuffix(text, match[0])
		s.Size, _ = strconv.Atoi(match[1])
	}
	prefix := len(filepath.VolumeName(text))
	if strings.HasPrefix(text, "hf:") {
		prefix = len("hf:")
	}
	whole := s.Path
	for !exists(s.Path) {
		colon := strings.LastIndexByte(s.Path, ':')
		if colon < max(prefix, 1) {
			break
		}
		s.Path, s.Layer = whole[:colon], whole[colon+1:]
	}
	return s
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// String is the inverse of [ParseSpec].
func (s Spec) String() string {
	text := s.Path
	if s.Layer != "" {
		text += ":" + s.Layer
	}
	if s.Size != 0 {
		text += fmt.Sprintf(":%dpx", s.Size)
	}
	return text
}

// Pinned returns the path with its revision if it names a model of the [Shortlist], so that the name always means the
// same weights.
func (s Spec) Pinned() string {
	list := Shortlist()
	if i := slices.IndexFunc(list, func(b Backbone) bool { return b.Name == s.Path }); i >= 0 && !exists(s.Path) {
		return list[i].String()
	}
	return s.Path
}

// Expand lists the models in a folder. Anything else, a folder that is itself one repository too, stands for itself.
func (s Spec) Expand() (specs []Spec) {
	list := func(patterns ...string) (paths []string) {
		for _, pattern := range patterns {
			files, _ := fs.Glob(os.DirFS(s.Path), pattern) // The patterns are well formed.
			paths = append(paths, files...)
		}
		return paths
	}
	paths := list("[^.]*.[oO][nN][nN][xX]", "[^.]*/model.onnx", "[^.]*/onnx/model.onnx")
	if slices.Contains(paths, "onnx/model.onnx") || slices.Equal(paths, []string{"model.onnx"}) {
		return []Spec{s}
	}
	if list(weightsFile, shardIndex) == nil { // The subfolders of a model are its checkpoints.
		for _, weights := range list("[^.]*/"+weightsFile, "[^.]*/"+shardIndex) {
			folder, _, _ := strings.Cut(weights, "/")
			if !slices.ContainsFunc(paths, func(path string) bool { return strings.HasPrefix(path+"/", folder+"/") }) {
				paths = append(paths, folder)
			}
		}
	}
	if len(paths) == 0 {
		return []Spec{s}
	}
	for _, path := range paths {
		specs = append(specs, Spec{filepath.Join(s.Path, path), s.Layer, s.Size})
	}
	return specs
}

// Among returns the spec without the layer and the size where all the others have the same.
func (s Spec) Among(all []Spec) Spec {
	if !slices.ContainsFunc(all, func(other Spec) bool { return other.Layer != s.Layer }) {
		s.Layer = ""
	}
	if !slices.ContainsFunc(all, func(other Spec) bool { return other.Size != s.Size }) {
		s.Size = 0
	}
	return s
}

// ShortPath returns the shortest end of the path that tells it from the others.
func (s Spec) ShortPath(all []Spec) string {
	name, folder := filepath.Base(s.Path), filepath.Dir(s.Path)
	shared := func(other Spec) bool {
		return filepath.Clean(other.Path) != filepath.Clean(s.Path) && strings.HasSuffix("/"+filepath.ToSlash(other.Path), "/"+name)
	}
	for ; slices.ContainsFunc(all, shared) && folder != filepath.Dir(folder); folder = filepath.Dir(folder) {
		name = filepath.Base(folder) + "/" + name
	}
	return name
}
