package datasets

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"image"
	"io/fs"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/rmtfeat/rmtfeat/internal/lists"
)

// listing is a source in the making, from a folder or a manifest.
type listing struct {
	fsys         fs.FS
	entries      []entry
	emptyFolders []string // With no image in them or below.
	tables       []string // Files that might hold labels.
	groupsRead   bool     // The groups came from a column, so their option is no pattern.
	skipped      []Skip
	notes        []Note
}

// entry is an image. Its path is the name of its file, made valid UTF-8.
type entry struct{ path, file, class, group, split, picked string }

func (l *listing) skip(path string, kind SkipKind, reason string) {
	l.skipped = append(l.skipped, Skip{escapeInvalid(path), reason, kind})
}

// source numbers the classes and orders the images, so that the result doesn't depend on the order found.
func (l *listing) source(options Options) (*Source, error) {
	if len(l.entries) > MaxImages {
		return nil, ErrTooManyImages
	}
	depth := l.findBitDepth(options.BitDepth)
	if err := l.applyLabels(options); err != nil {
		return nil, err
	}
	s := &Source{Items: make([]Item, len(l.entries)), BitDepth: depth, tables: l.tables}
	s.dir, _ = l.fsys.(disk)
	fsys := l.fsys
	for i, e := range l.entries {
		file := e.file
		s.Items[i] = Item{Path: e.path, Read: func() (Content, error) { return readImage(fsys, file, depth) }}
	}
	l.describe(s)
	slices.SortStableFunc(s.Items, func(a, b Item) int {
		return cmp.Or(cmp.Compare(uint(a.Label), uint(b.Label)), strings.Compare(a.Path, b.Path)) // NoLabel is the largest uint.
	})
	if len(s.Classes) == 0 {
		s.note(Note{Kind: NoLabels})
	}
	s, err := s.choose(options, l.groupsRead)
	if err == nil {
		s.noteSplits()
	}
	return s, err
}

// describe gives the items of s, which has one for each entry, their labels, groups and splits.
func (l *listing) describe(s *Source) {
	s.Classes = l.unifyClasses()
	for i, e := range l.entries {
		item := &s.Items[i]
		item.Label, item.Group, item.Split, item.Picked = NoLabel, e.group, e.split, e.picked
		if e.class != "" {
			item.Label, _ = slices.BinarySearch(s.Classes, e.class)
		}
	}
	s.Skipped = slices.Concat(s.Skipped, l.skipped)
	s.Notes = slices.Concat(s.Notes, l.notes)
}

// noteSplits says that the splits were pooled. A single split is no split.
func (s *Source) noteSplits() {
	counts := map[string]int{}
	for _, item := range s.Items {
		counts[item.Split]++
	}
	pooled := Note{Kind: SplitsPooled}
	for _, split := range []string{Train, Validation, Test} {
		if counts[split] > 0 {
			pooled.Names = append(pooled.Names, split)
			pooled.Counts = append(pooled.Counts, counts[split])
		}
	}
	if len(pooled.Names) > 1 {
		s.note(pooled)
		return
	}
	for i := range s.Items {
		s.Items[i].Split = ""
	}
}

// readImage hashes the very bytes that it will decode, so a file that changes can't poison a cache.
// The bit depth is part of the digest where it changes the pixels.
func readImage(fsys fs.FS, name string, bitDepth int) (Content, error) {
	data, err := readFile(fsys, name)
	if err != nil {
		return Content{}, err
	}
	return ContentOf(data, bitDepth)
}

// ContentOf takes the bytes of an image file as [Open] would, with [Options.BitDepth] of bitDepth or else 16.
func ContentOf(data []byte, bitDepth int) (Content, error) {
	if err := (Options{BitDepth: bitDepth}).Validate(); err != nil {
		return Content{}, err
	}
	bitDepth = cmp.Or(bitDepth, fullDepth)
	digest := sha256.Sum256(data)
	if bitDepth != fullDepth && has16Bits(data) {
		digest = sha256.Sum256(append(digest[:], byte(bitDepth)))
	}
	return Content{
		Digest: digest, Size: len(data),
		Decode:        func() (image.Image, error) { return decode(data, bitDepth, fullSize) },
		decodeReduced: func() (image.Image, error) { return decode(data, bitDepth, reducedSide) },
	}, nil
}

// escapeNames makes every path valid UTF-8, and keeps different files under different paths.
func (l *listing) escapeNames() {
	var taken map[string]bool
	var escaped []string
	for i, e := range l.entries {
		if utf8.ValidString(e.file) {
			continue
		}
		if taken == nil {
			taken = lists.Set(lists.Map(l.entries, func(e entry) string { return e.file })...)
		}
		name := escapeInvalid(e.file)
		for taken[name] {
			name += "~"
		}
		taken[name] = true
		l.entries[i].path = name
		escaped = append(escaped, name)
	}
	if escaped != nil {
		l.notes = append(l.notes, noteWithExamples(NamesEscaped, escaped))
	}
}

// escapeInvalid writes each byte that isn't part of UTF-8 as a URL does, such as %E9.
func escapeInvalid(name string) string {
	var valid strings.Builder
	for name != "" {
		r, size := utf8.DecodeRuneInString(name)
		if r == utf8.RuneError && size == 1 {
			fmt.Fprintf(&valid, "%%%02X", name[0])
		} else {
			valid.WriteRune(r)
		}
		name = name[size:]
	}
	return valid.String()
}
