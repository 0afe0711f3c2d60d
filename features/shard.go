package features

import (
	"bufio"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/rmtfeat/rmtfeat/datasets"
	"github.com/rmtfeat/rmtfeat/internal/lists"
	"github.com/rmtfeat/rmtfeat/internal/npz"
)

const maxShards = 100_000

// Shard is part Index, counted from 0, of Count equal runs of a source's images. The zero value is all of them.
type Shard struct {
	Index int `json:"index"`
	Count int `json:"count"`
}

// ParseShard reads the form "I/N".
func ParseShard(text string) (Shard, error) {
	first, second, _ := strings.Cut(text, "/")
	index, indexErr := strconv.Atoi(first)
	count, countErr := strconv.Atoi(second)
	if indexErr != nil || countErr != nil || count < 1 {
		return Shard{}, fmt.Errorf("shard %q isn't of the form I/N, such as 0/4", text)
	}
	return Shard{index, count}, Shard{index, count}.check()
}

func (s Shard) String() string { return fmt.Sprintf("%d/%d", s.Index, s.Count) }

func (s Shard) check() error {
	switch {
	case s.Count > maxShards:
		return fmt.Errorf("%d shards are over the limit of %d", s.Count, maxShards)
	case s != Shard{} && (s.Index < 0 || s.Index >= s.Count):
		return fmt.Errorf("there is no shard %v: they count from 0 to %d", s, s.Count-1)
	}
	return nil
}

func (s Shard) of(items []datasets.Item) []datasets.Item {
	if s.Count == 0 {
		return items
	}
	return items[s.Index*len(items)/s.Count : (s.Index+1)*len(items)/s.Count]
}

// shardRecord is what a shard's file says of its run, so that strangers aren't joined.
type shardRecord struct {
	Shard
	ModelKey   string          `json:"model_key"`
	Listing    string          `json:"listing"`
	Unreadable []datasets.Skip `json:"unreadable,omitempty"`
}

// listingDigest identifies the whole list of images that the shards divide.
func listingDigest(source *datasets.Source) string {
	hash := sha256.New()
	w := bufio.NewWriter(hash)
	fmt.Fprintf(w, "%+q\n", source.Classes)
	for _, item := range source.Items {
		fmt.Fprintf(w, "%+q %d %+q %+q\n", item.Path, item.Label, item.Group, item.Split)
	}
	_ = w.Flush() // A hash takes every write.
	return hex.EncodeToString(hash.Sum(nil))
}

func sameRun(a, b *file) bool { return a.shard != nil && b.shard != nil && mismatch(a, b) == "" }

// mismatch says how two shards differ, if they can't be joined.
func mismatch(a, b *file) string {
	describe := func(f *file) string {
		m := f.Model
		return fmt.Sprintf("%s %.8s, layer %s, %s, %s, %s, %s", m.Name, m.SHA256, m.Layer, m.Preprocess, m.Resize, m.Engine, m.Precision)
	}
	switch {
	case a.shard.ModelKey != b.shard.ModelKey || a.Dimension != b.Dimension:
		return fmt.Sprintf("their models or settings differ (%s; against %s)", describe(a), describe(b))
	case a.shard.Listing != b.shard.Listing || !slices.Equal(a.Classes, b.Classes):
		return "their lists of images differ; the data, its labels, its groups or the images a class changed between the runs"
	case cmp.Or(a.BitDepth, 16) != cmp.Or(b.BitDepth, 16):
		return fmt.Sprintf("one read 16-bit images at %d bits and the other at %d", cmp.Or(a.BitDepth, 16), cmp.Or(b.BitDepth, 16))
	case a.shard.Count != b.shard.Count:
		return fmt.Sprintf("one is of %d shards and the other of %d", a.shard.Count, b.shard.Count)
	}
	return ""
}

// orderShards sorts a run's shards, and wants every one exactly once.
func orderShards(parts []*file, all [][]*file) error {
	if parts[0].shard == nil {
		return nil
	}
	slices.SortStableFunc(parts, func(a, b *file) int { return cmp.Compare(a.shard.Index, b.shard.Index) })
	for i, f := range parts {
		if f.shard.Count < 1 || f.shard.check() != nil || f.rows > 0 && !f.wholeShard() {
			return fmt.Errorf("%s is a damaged shard; extract it again", f.path)
		}
		if i > 0 && parts[i-1].shard.Index == f.shard.Index {
			return fmt.Errorf("shard %v is given twice, as %s and %s; leave one out", f.shard.Shard, parts[i-1].path, f.path)
		}
	}
	if len(parts) == parts[0].shard.Count {
		return nil
	}
	err := fmt.Errorf("the shards that go with %s are %w: %s missing", parts[0].path, ErrIncompleteShards, missing(parts))
	for _, others := range slices.SortedStableFunc(slices.Values(all), func(a, b []*file) int { return cmp.Compare(len(a), len(b)) }) {
		if other := others[0]; other.shard != nil && other != parts[0] {
			return fmt.Errorf("%w\n%s doesn't go with %s: %s", err, parts[0].path, other.path, mismatch(parts[0], other))
		}
	}
	return err
}

func (f *file) wholeShard() bool {
	return f.Paths != nil && f.Digests != nil && f.sketches != nil && f.groupNames != nil
}

// missing lists the first of the shards that are not among the parts.
func missing(parts []*file) string {
	const shown = 20
	count := parts[0].shard.Count
	absent := lists.Without(lists.Indices(count), lists.Map(parts, func(f *file) int { return f.shard.Index }))
	names := lists.Map(absent[:min(len(absent), shown)], func(index int) string { return Shard{index, count}.String() })
	if len(absent) > shown {
		names = append(names, fmt.Sprintf("and %d more", len(absent)-shown))
	}
	return strings.Join(names, ", ")
}

// joinShards puts the shards end to end and resolves their copies, which is all that a single run does.
func joinShards(ctx context.Context, parts []*file) (*Set, error) {
	first, rows := parts[0], 0
	for _, f := range parts {
		rows += f.rows
	}
	if 4*int64(rows)*int64(first.Dimension) > npz.MaxBytes {
		return nil, fmt.Errorf("the shards that go with %s are %w of %d GiB", first.path, ErrTooLarge, npz.MaxBytes>>30)
	}
	if err := checkMemory(rows, first.Dimension); err != nil {
		return nil, err
	}
	set := &Set{
		Name: first.Name, Model: first.Model, Classes: first.Classes, Skipped: first.Skipped, Notes: first.Notes, BitDepth: first.BitDepth,
		Taps: first.Taps, Dimension: first.Dimension, Values: make([]float32, rows*first.Dimension),
	}
	var unreadable []datasets.Skip
	for _, f := range parts {
		if err := f.readValues(set.Values[len(set.Paths)*set.Dimension:][:f.rows*set.Dimension]); err != nil {
			return nil, err
		}
		set.Labels = append(set.Labels, f.Labels...)
		set.Splits = append(set.Splits, f.Splits...)
		if f.Picked != nil { // A shard without any picked image lacks the column.
			if set.Picked == nil {
				set.Picked = make([]string, rows)
			}
			copy(set.Picked[len(set.Paths):], f.Picked)
		}
		set.Paths = append(set.Paths, f.Paths...)
		set.Digests = append(set.Digests, f.Digests...)
		set.groupNames = append(set.groupNames, f.groupNames...)
		set.sketches = append(set.sketches, f.sketches...)
		set.polarSketches = append(set.polarSketches, f.polarSketches...)
		unreadable = append(unreadable, f.shard.Unreadable...)
	}
	if set.Splits != nil && len(set.Splits) != rows {
		return nil, fmt.Errorf("only some of the shards that go with %s have splits; extract them again", first.path)
	}
	if len(set.polarSketches) != rows { // Shards of format 1 may have none.
		set.polarSketches = nil
	}
	kept, err := set.resolveCopies(ctx, unreadable)
	if err != nil {
		return nil, err
	}
	set.keepValues(kept)
	set.ImagesPerSecond = meanSpeed(parts)
	return set, nil
}

// meanSpeed averages the speeds of the shards that measured one, by their rows.
func meanSpeed(parts []*file) float64 {
	var sum, rows float64
	for _, f := range parts {
		if f.ImagesPerSecond > 0 {
			sum += f.ImagesPerSecond * float64(f.rows)
			rows += float64(f.rows)
		}
	}
	return sum / max(rows, 1)
}
