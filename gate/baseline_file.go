package gate

import (
	"bytes"
	"encoding/base64"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/rmtfeat/rmtfeat/internal/atomicfile"
	"github.com/rmtfeat/rmtfeat/transfer"
)

const (
	baselineKind     = "rmtfeat baseline"
	baselineFormat   = 2
	maxBaselineBytes = 256 << 20
)

// The errors of reading and making a baseline.
var (
	ErrNoBaseline = errors.New("there is no baseline")
	ErrDamaged    = errors.New("damaged")
	ErrNewer      = errors.New("a newer rmtfeat wrote it; upgrade this one")
	ErrTooLarge   = fmt.Errorf("a baseline may have at most %d MB", maxBaselineBytes>>20)
)

// ReadBaseline opens a file that [Baseline.Write] wrote, in this release or any before it.
func ReadBaseline(path string) (*Baseline, error) {
	if info, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%w at %s", ErrNoBaseline, path)
	} else if err == nil && info.Size() > maxBaselineBytes {
		return nil, fmt.Errorf("%s: %w", path, ErrTooLarge)
	}
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	data, err := io.ReadAll(io.LimitReader(f, maxBaselineBytes)) // A pipe has no size.
	if err != nil {
		return nil, err
	}
	b, err := parseBaseline(data)
	if errors.Is(err, ErrNewer) {
		return nil, fmt.Errorf("baseline %s: %w", path, err)
	} else if err != nil {
		return nil, fmt.Errorf("baseline %s is %w: %w", path, ErrDamaged, err)
	}
	return b, nil
}

// Write saves the baseline, with a line for each image.
func (b *Baseline) Write(path string) error {
	return atomicfile.Write(path, func(w io.Writer) error {
		encoder := json.NewEncoder(w)
		encoder.SetIndent("", "\t")
		return encoder.Encode(b)
	})
}

// CheckLimits refuses, from their numbers alone, features that are too many for the probe or for a baseline.
func CheckLimits(images, dimension, classes int) error {
	if err := transfer.CheckLimits(images, dimension, classes); err != nil {
		return err
	}
	return checkSize(images, dimension, make([]string, classes))
}

// checkSize refuses images whose baseline might be too large to read back.
func checkSize(images, dimension int, classes []string) error {
	// These are upper bounds. JSON takes up to six bytes for one of a name.
	const header, perImage, perDimension, perClass, perLetter = 1 << 20, 80, 11, 80, 6
	size := header + perImage*int64(images) + perDimension*int64(dimension)
	size += int64(headCount(len(classes), dimension)*len(classes)*dimension) * 4 / 3
	for _, name := range classes {
		size += int64(perClass + perLetter*len(name))
	}
	if size > maxBaselineBytes {
		return fmt.Errorf("%w, and %d images could take %d MB; a few thousand are enough", ErrTooLarge, images, size>>20)
	}
	return nil
}

func parseBaseline(data []byte) (*Baseline, error) {
	data = bytes.TrimPrefix(data, []byte("\ufeff"))
	switch {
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
		return nil, fmt.Errorf("it has format %d, so %w", version.Format, ErrNewer)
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
	case b.Dimension < 1 || b.EffectiveRank < 1 || b.ProjectionStep <= 0 || len(b.Classes) < 2:
		return errors.New("it lacks its dimension, effective rank, unit or classes")
	case b.Format == 1 && (b.Moments != nil || b.Heads != nil),
		b.Format > 1 && !b.Moments.hasShape(b.Dimension),
		b.Heads != nil && !b.Heads.hasShape(len(b.Classes), b.Dimension),
		!b.mixtureFits():
		return errors.New("its moments, heads or mixture don't fit its format, dimension and classes")
	}
	return b.validateRecords()
}

func (b *Baseline) validateRecords() error {
	seen := map[string]bool{}
	var accuracy float64
	for name, records := range b.Classes {
		if len(records) < 2 {
			return fmt.Errorf("class %q has fewer than two images", name)
		}
		for _, r := range records {
			if r.id == "" || seen[r.id] {
				return fmt.Errorf("image %q is empty or listed twice", r.id)
			}
			if (r.group == 0) != (b.Format == 1) || r.predicted >= len(b.Classes) || b.Heads != nil && r.head >= len(b.Heads.Folds) {
				return fmt.Errorf("image %q doesn't fit the format, the classes or the heads", r.id)
			}
			seen[r.id] = true
			accuracy += indicator(r.hit) / float64(len(records)*len(b.Classes))
		}
	}
	if len(seen) != b.Images || math.Abs(accuracy-b.Accuracy) > 6e-5 {
		return errors.New("its images don't add up to its count and accuracy, as after an edit or a merge")
	}
	return nil
}

// MarshalText writes the fields in order, with spaces between them.
func (r record) MarshalText() ([]byte, error) {
	text := fmt.Appendf(nil, "%s %.0f %d", r.id, indicator(r.hit), r.randomProjection)
	if r.group == 0 {
		return text, nil
	}
	return fmt.Appendf(text, " %d %d %d %d %d", r.group, r.radius, r.head, r.predicted, r.softHit), nil
}

// UnmarshalText reads a record of either format.
func (r *record) UnmarshalText(text []byte) (err error) {
	malformed := fmt.Errorf("%.40q is not an image's record", text)
	fields, counts := strings.Split(string(text), " "), []*int{&r.group, &r.radius, &r.head, &r.predicted, &r.softHit}
	if len(fields) != 3 && len(fields) != 3+len(counts) || len(fields[0]) != 8 || fields[1] != "0" && fields[1] != "1" {
		return malformed
	}
	r.id, r.hit = fields[0], fields[1] == "1"
	if r.randomProjection, err = strconv.ParseInt(fields[2], 10, 64); err != nil {
		return malformed
	}
	for i, field := range fields[3:] {
		if *counts[i], err = strconv.Atoi(field); err != nil || *counts[i] < 0 {
			return malformed
		}
	}
	return nil
}

// A vector is stored as little-endian float32 numbers in base64.
type vector []float32

// MarshalText encodes the numbers.
func (v vector) MarshalText() ([]byte, error) {
	data, err := binary.Append(nil, binary.LittleEndian, []float32(v))
	return base64.StdEncoding.AppendEncode(nil, data), err
}

// UnmarshalText decodes them.
func (v *vector) UnmarshalText(text []byte) error {
	data, err := base64.StdEncoding.AppendDecode(nil, text)
	if err != nil {
		return err
	}
	*v = make(vector, len(data)/4)
	_, err = binary.Decode(data, binary.LittleEndian, []float32(*v))
	return err
}

// finiteOfLength says whether the vector has n numbers, all finite.
func (v vector) finiteOfLength(n int) bool {
	return len(v) == n && !slices.ContainsFunc(v, func(x float32) bool { return !(math.Abs(float64(x)) <= math.MaxFloat32) })
}
