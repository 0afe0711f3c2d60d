package gate

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"os"
	"strconv"
	"strings"

	"github.com/rmtfeat/rmtfeat/internal/atomicfile"
)

const (
	baselineKind     = "rmtfeat baseline"
	baselineFormat   = 1
	maxBaselineBytes = 64 << 20 // about three million images
)

var errNewer = errors.New("a newer rmtfeat wrote it; upgrade this one")

// ReadBaseline opens a file that [Baseline.Write] wrote, in this release or any before it.
func ReadBaseline(path string) (*Baseline, error) {
	data, err := readStart(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("there is no baseline at %s; make one with --update, and commit it", path)
	} else if err != nil {
		return nil, err
	}
	b, err := parseBaseline(data)
	if errors.Is(err, errNewer) {
		return nil, fmt.Errorf("baseline %s: %w", path, err)
	} else if err != nil {
		return nil, fmt.Errorf("baseline %s is damaged: %w; restore it from git, or make a new one with --update", path, err)
	}
	return b, nil
}

// Write saves the baseline, with a line for each image. It replaces a baseline, but no other file.
func (b *Baseline) Write(path string) error {
	if old, _ := readStart(path); len(old) > 0 && !bytes.Contains(old, []byte(baselineKind)) {
		return fmt.Errorf("%s exists and is not a baseline; delete it, or name another file", path)
	}
	return atomicfile.Write(path, func(w io.Writer) error {
		encoder := json.NewEncoder(w)
		encoder.SetIndent("", "\t")
		return encoder.Encode(b)
	})
}

// readStart reads a file, up to one byte more than a baseline may hold.
func readStart(path string) ([]byte, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return io.ReadAll(io.LimitReader(f, maxBaselineBytes+1))
}

func parseBaseline(data []byte) (*Baseline, error) {
	data = bytes.TrimPrefix(data, []byte("\ufeff"))
	switch {
	case len(data) > maxBaselineBytes:
		return nil, fmt.Errorf("it is over the limit of %d MB", maxBaselineBytes>>20)
	case bytes.Contains(data, []byte("\n<<<<<<< ")):
		return nil, errors.New("it holds a merge conflict")
	case bytes.HasPrefix(data, []byte("version https://git-lfs")):
		return nil, errors.New("it is a Git LFS pointer, which git lfs pull fills")
	}
	// The version comes first, since a later format may give any other field another type.
	var version struct{ Format int }
	if err := json.Unmarshal(data, &version); err != nil {
		return nil, err
	}
	if version.Format > baselineFormat {
		return nil, fmt.Errorf("it has format %d, so %w", version.Format, errNewer)
	}
	var b Baseline
	if err := json.Unmarshal(data, &b); err != nil {
		return nil, err
	}
	return &b, b.validate()
}

func (b *Baseline) validate() error {
	switch {
	case b.Kind != baselineKind || b.Format < 1:
		return fmt.Errorf("it doesn't have the kind %q and a format", baselineKind)
	case b.Dimension < 1 || b.EffectiveRank < 1 || b.Unit <= 0 || len(b.Classes) < 2:
		return errors.New("it lacks its dimension, effective rank, unit or classes")
	}
	seen := map[string]bool{}
	var accuracy float64
	for name, records := range b.Classes {
		if len(records) < 2 {
			return fmt.Errorf("class %q has fewer than two images", name)
		}
		for _, r := range records {
			if r.ID == "" || seen[r.ID] {
				return fmt.Errorf("image %q is empty or listed twice", r.ID)
			}
			seen[r.ID] = true
			accuracy += r.hit() / float64(len(records)*len(b.Classes))
		}
	}
	if len(seen) != b.Images || math.Abs(accuracy-b.Accuracy) > 6e-5 {
		return errors.New("its images don't add up to its count and accuracy, as after an edit or a merge")
	}
	return nil
}

func (r Record) hit() float64 {
	if r.Hit {
		return 1
	}
	return 0
}

// MarshalText writes the ID, 1 for a hit or 0, and the mark.
func (r Record) MarshalText() ([]byte, error) {
	return fmt.Appendf(nil, "%s %.0f %d", r.ID, r.hit(), r.Mark), nil
}

// UnmarshalText reads what MarshalText writes.
func (r *Record) UnmarshalText(text []byte) error {
	id, rest, _ := strings.Cut(string(text), " ")
	hit, rest, _ := strings.Cut(rest, " ")
	mark, err := strconv.ParseInt(rest, 10, 64)
	if err != nil || len(id) != 8 || hit != "0" && hit != "1" {
		return fmt.Errorf("%.40q is not an image's record", text)
	}
	*r = Record{id, hit == "1", mark}
	return nil
}
