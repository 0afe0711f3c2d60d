package gate

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"unicode/utf8"

	"gonum.org/v1/gonum/floats"

	"github.com/rmtfeat/rmtfeat/internal/parallel"
	"github.com/rmtfeat/rmtfeat/transfer"
)

// A Snapshot is one model's features of some labelled images: what a baseline is made from, and compared with.
type Snapshot struct {
	transfer.Samples
	// Keys tell which samples are the same images as in another snapshot. Without them, two snapshots
	// are taken for the same images if their labels are the same, row by row.
	Keys  []string
	Model *Model // nil if unknown
}

// Model is what a baseline remembers of the model that made it.
type Model struct {
	Name       string `json:"name"` // without its folder
	SHA256     string `json:"sha256"`
	Layer      string `json:"layer"`
	LayerRule  string `json:"layer_rule"`
	Preprocess string `json:"preprocess"`
	Resize     string `json:"resize"`
	Pinned     Pinned `json:"pinned"`
}

// Pinned holds the choices that a later check repeats, unless it is given others.
type Pinned struct {
	Layer      string `json:"layer,omitempty"`
	Preprocess string `json:"preprocess,omitempty"`
	Size       int    `json:"size,omitempty"`
	Fit        string `json:"fit,omitempty"`
}

// A Baseline records how the probe did on each image, and holds neither the images nor their names.
type Baseline struct {
	Kind          string  `json:"kind"`
	Format        int     `json:"format"`
	Model         *Model  `json:"model,omitempty"`
	Seed          uint64  `json:"seed"`
	Dimension     int     `json:"dimension"`
	Images        int     `json:"images"`
	Groups        int     `json:"groups,omitempty"` // that the images form; 0 if unknown
	Accuracy      float64 `json:"accuracy"`
	EffectiveRank float64 `json:"effective_rank"`
	Unit          float64 `json:"unit"` // of the marks

	Classes map[string][]Record `json:"classes"` // each in the order of its IDs

	scored transfer.Samples
}

// A Record is one image of a [Baseline].
type Record struct {
	ID   string // 48 bits of a hash of its key
	Hit  bool   // whether the probe, trained without it, named its class
	Mark int64  // its vector along a random direction that the ID chooses, which shows later whether it has moved
}

// NewBaseline scores the snapshot and records the outcome. The order of the samples doesn't matter if they have keys.
func NewBaseline(ctx context.Context, s Snapshot, seed uint64) (*Baseline, *transfer.Probe, error) {
	today, err := score(ctx, s, seed)
	if err != nil {
		return nil, nil, err
	}
	b := &Baseline{
		Kind: baselineKind, Format: baselineFormat, Model: s.Model, Seed: seed,
		Dimension: len(s.Rows[0]), Images: today.probe.Samples, Groups: len(today.ByGroup()),
		Accuracy: math.Round(today.probe.Accuracy*1e4) / 1e4, EffectiveRank: math.Round(today.probe.EffectiveRank*10) / 10,
		// A power of two stays the same when a few images change, and so do the other images' marks.
		Unit:    math.Ldexp(1, math.Ilogb(today.spread)-6),
		Classes: map[string][]Record{}, scored: today.Samples,
	}
	for i, id := range today.ids {
		name := today.Classes[today.Labels[i]]
		b.Classes[name] = append(b.Classes[name], Record{id, today.probe.Predicted[i] == today.Labels[i], int64(math.Round(today.marks[i] / b.Unit))})
	}
	return b, today.probe, nil
}

// scored is the scorable part of a snapshot, with samples in the order of their IDs and classes in that of their names.
type scored struct {
	transfer.Samples
	ids    []string
	marks  []float64
	spread float64 // the root mean square distance of a vector from the mean
	probe  *transfer.Probe
}

func score(ctx context.Context, s Snapshot, seed uint64) (*scored, error) {
	if err := s.Validate(); err != nil {
		return nil, err
	}
	if s.Keys != nil && len(s.Keys) != len(s.Rows) {
		return nil, fmt.Errorf("%d vectors have %d keys", len(s.Rows), len(s.Keys))
	}
	ids, all := s.ids(), withSortedClasses(s.Samples)
	kept := slices.Concat(all.Scorable().ByGroup()...)
	scorable := all.Scorable().ByClass()
	slices.SortFunc(kept, func(i, j int) int { return cmp.Compare(ids[i], ids[j]) })
	today := &scored{Samples: all.Subset(kept), ids: pick(ids, kept), marks: make([]float64, len(kept))}
	var err error
	if today.probe, err = transfer.CrossValidate(ctx, today.Samples, transfer.Options{Seed: seed}); err != nil {
		return nil, err
	}
	for a, members := range all.ByClass() {
		if len(members) > 0 && len(scorable[a]) == 0 {
			today.probe.Unscored = append(today.probe.Unscored, transfer.Unscored{Name: all.Classes[a], Reason: "it needs two or more independent images"})
		}
	}

	mean, squares := make([]float64, len(s.Rows[0])), make([]float64, len(kept))
	for _, row := range today.Rows {
		for j, x := range row {
			mean[j] += float64(x) / float64(len(kept))
		}
	}
	parallel.For(len(kept), func(i int) {
		signs := rand.NewChaCha8(sha256.Sum256([]byte(today.ids[i])))
		var bits uint64
		for j, x := range today.Rows[i] {
			if bits >>= 1; j%64 == 0 {
				bits = signs.Uint64()
			}
			today.marks[i] += float64(x) * (1 - 2*float64(bits&1))
			squares[i] += (float64(x) - mean[j]) * (float64(x) - mean[j])
		}
	})
	today.spread = math.Sqrt(floats.Sum(squares) / float64(len(kept)))
	return today, nil
}

// ids returns a different ID for each sample, even where keys repeat.
func (s Snapshot) ids() []string {
	keys := s.Keys
	if keys == nil {
		labels := sha256.Sum256(fmt.Append(nil, s.Labels))
		keys = slices.Repeat([]string{string(labels[:])}, len(s.Rows))
	}
	ids, repeats, taken := make([]string, len(keys)), map[string]int{}, map[string]bool{"": true}
	for i, key := range keys {
		for ; taken[ids[i]]; repeats[key]++ {
			hash := sha256.Sum256(fmt.Appendf(nil, "%d %s", repeats[key], key))
			ids[i] = base64.RawURLEncoding.EncodeToString(hash[:6])
		}
		taken[ids[i]] = true
	}
	return ids
}

// withSortedClasses renumbers the classes in the order of their names, and quotes a name that JSON can't hold.
func withSortedClasses(s transfer.Samples) transfer.Samples {
	names := slices.Clone(s.Classes)
	for a, name := range names {
		if !utf8.ValidString(name) {
			names[a] = strconv.Quote(name)
		}
	}
	s.Classes, s.Labels = slices.Compact(slices.Sorted(slices.Values(names))), slices.Clone(s.Labels)
	for i, a := range s.Labels {
		if a >= 0 {
			s.Labels[i], _ = slices.BinarySearch(s.Classes, names[a])
		}
	}
	return s
}
