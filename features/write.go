package features

import (
	"encoding/json"
	"io"
	"slices"

	"github.com/rmtfeat/rmtfeat/datasets"
	"github.com/rmtfeat/rmtfeat/internal/atomicfile"
	"github.com/rmtfeat/rmtfeat/internal/lists"
	"github.com/rmtfeat/rmtfeat/internal/npz"
	"github.com/rmtfeat/rmtfeat/models"
)

// format is the version of the feature file. Every later release must read every earlier one.
const format = 2

// metadata is the JSON in a feature file's array "rmtfeat".
type metadata struct {
	Format          int             `json:"format"`
	Model           models.Info     `json:"model,omitzero"`
	Taps            []models.Tap    `json:"taps,omitempty"`
	ImagesPerSecond float64         `json:"images_per_second,omitempty"`
	BitDepth        int             `json:"bit_depth,omitempty"`
	Skipped         []datasets.Skip `json:"skipped,omitempty"`
	Notes           []datasets.Note `json:"notes,omitempty"`
	Shard           *shardRecord    `json:"shard,omitempty"`
}

// Write saves the set as an .npz file that NumPy opens. An earlier file is replaced whole or not at all.
func (s *Set) Write(path string) error {
	about, err := json.Marshal(metadata{format, s.Model, s.Taps, s.ImagesPerSecond, s.BitDepth, s.Skipped, s.Notes, s.shard})
	if err != nil {
		return err
	}
	return atomicfile.Write(path, func(file io.Writer) error {
		w, n := npz.NewWriter(file), s.Len()
		npz.Numbers(w, "features", s.Values, n, s.Dimension)
		labels := s.Labels
		if labels == nil {
			labels = slices.Repeat([]int{datasets.NoLabel}, n)
		}
		writeInts(w, "labels", labels)
		npz.Strings(w, "classes", s.Classes, len(s.Classes))
		if s.Paths != nil {
			npz.Strings(w, "paths", s.Paths, n)
		}
		if s.Splits != nil {
			npz.Strings(w, "splits", s.Splits, n)
		}
		if s.Picked != nil {
			npz.Strings(w, "picked", s.Picked, n)
		}
		if s.Digests != nil {
			writeRecords(w, "digests", s.Digests, func(d *datasets.Digest) []byte { return d[:] })
		}
		if s.Groups != nil {
			writeInts(w, "groups", s.Groups)
		}
		if s.shard != nil {
			npz.Strings(w, "group_names", s.groupNames, n)
			writeRecords(w, "sketches", s.sketches, func(s *sketch) []byte { return s[:] })
			writeRecords(w, "polar_sketches", s.polarSketches, func(s *polarSketch) []byte { return s[:] })
		}
		npz.Strings(w, "rmtfeat", []string{string(about)})
		return w.Close()
	})
}

func writeRecords[T any](w *npz.Writer, name string, records []T, bytesOf func(*T) []byte) {
	npz.Begin[uint8](w, name, len(records), len(bytesOf(new(T))))
	for i := range records {
		npz.Append(w, bytesOf(&records[i]))
	}
}

func writeInts(w *npz.Writer, name string, values []int) {
	npz.Numbers(w, name, lists.Convert[int64](values), len(values))
}

// IsFeatureFile reports whether [Set.Write] wrote the file at path.
func IsFeatureFile(path string) bool { return hasArrays(path, "features", "rmtfeat") }

func hasArrays(path string, names ...string) (has bool) {
	err := withArchive(path, func(a *npz.Archive) error {
		has = lists.Without(names, a.Names()) == nil
		return nil
	})
	return err == nil && has
}
