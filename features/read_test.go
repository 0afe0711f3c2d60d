package features

import (
	"archive/zip"
	"bytes"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"testing/fstest"

	"gonum.org/v1/gonum/floats"

	"github.com/rmtfeat/rmtfeat/datasets"
	"github.com/rmtfeat/rmtfeat/internal/corpus"
	"github.com/rmtfeat/rmtfeat/internal/memory"
	"github.com/rmtfeat/rmtfeat/internal/npz"
	"github.com/rmtfeat/rmtfeat/models"
)

func mustRead(t *testing.T, path string) *Set {
	t.Helper()
	set, err := Read(path)
	if err != nil {
		t.Fatal(err)
	}
	return set
}

func TestWriteThenRead(t *testing.T) {
	unlabelled := fstest.MapFS{"猫.jpg": asJPEG(picture(1), 90), "2.jpg": asJPEG(picture(2), 90)}
	for _, files := range []fstest.MapFS{messyPhotos(), unlabelled} {
		set := extractOne(t, sourceOf(t, files, datasets.Options{}), backbone(t, "net", 1, models.Options{}), Options{})
		set.Paths[0] = "caf\xe9.jpg" // Not UTF-8.
		path := filepath.Join(t.TempDir(), "f.npz")
		if err := set.Write(path); err != nil {
			t.Fatal(err)
		}
		wantSame(t, mustRead(t, path), set)
	}
}

// TestFormat1Opens reads files that the first release wrote. They are never to be written again.
func TestFormat1Opens(t *testing.T) {
	set := mustRead(t, "testdata/format1.npz")
	if set.Len() != 30 || set.Dimension != 8 || set.Model.Name != "net" || len(set.Skipped) != 4 ||
		!slices.Equal(set.Classes, []string{"cat", "dog"}) || !slices.Equal(set.Counts(), []int{14, 16}) ||
		set.Paths[1] != "test/cat/03.jpg" || set.Splits[1] != datasets.Test || set.Groups[29] != set.Groups[1] || len(set.Digests) != 30 {
		t.Errorf("read %+v", set)
	}
	joined := mustRead(t, "testdata/format1-shards")
	for i := range joined.Skipped {
		joined.Skipped[i].Kind = "" // That release stored none.
	}
	if len(set.Notes) != len(joined.Notes) || !strings.HasPrefix(set.Notes[1].Names[0], "Near copies share a fold") {
		t.Errorf("the notes are %v", set.Notes)
	}
	joined.Notes = set.Notes // That release stored sentences.
	wantSame(t, joined, set)
}

// TestFormat2Opens reads a file with unlabelled rows, typed notes and a bit depth. It is never to be written again.
func TestFormat2Opens(t *testing.T) {
	set := readWith(t, datasets.Options{KeepUnlabelled: true}, "testdata/format2.npz")
	if !slices.Equal(set.Labels, []int{0, 0, 1, 1, -1}) || !slices.Equal(set.Classes, []string{"a", "b"}) || set.Dimension != 8 ||
		set.BitDepth != 12 || noteOf(set, datasets.BitDepthUsed).Counts[0] != 12 || len(set.Skipped) != 1 || set.Skipped[0].Kind != datasets.Duplicate {
		t.Errorf("read %+v", set)
	}
}

type numpyReference struct {
	Values             []float32
	Means, Covariances []float64
	Format1            struct {
		Features       [][]float32
		Labels         []int
		Classes, Paths []string
	}
}

func readReference(t *testing.T) (dir string, reference numpyReference) {
	t.Helper()
	dir = corpus.Fixture(t, "data", "npz")
	data, err := os.ReadFile(filepath.Join(dir, "reference.json"))
	if err != nil || json.Unmarshal(data, &reference) != nil {
		t.Fatal("no reference: ", err)
	}
	return dir, reference
}

func TestAgreesWithNumPy(t *testing.T) {
	dir, reference := readReference(t)
	files := ReadAll(t.Context(), datasets.Options{}, filepath.Join(dir, "good-*.npz"))
	if len(files) != 10 || files[0].Err != nil {
		t.Fatal(files)
	}
	for _, file := range files {
		set := file.Set
		if !slices.Equal(set.Values, reference.Values) || !slices.Equal(set.Labels, slices.Repeat([]int{0, 1, 2}, 4)) ||
			!slices.Equal(set.Classes, []string{"a,b", "cat", "猫"}) {
			t.Errorf("read %+v", set)
		}
	}
	_, err := Read(filepath.Join(dir, "pickled.npz"))
	wantError(t, err, "labels", "pickled")

	ours, theirs := mustRead(t, "testdata/format1.npz"), reference.Format1
	if !slices.Equal(ours.Values, slices.Concat(theirs.Features...)) || !slices.Equal(ours.Labels, theirs.Labels) ||
		!slices.Equal(ours.Classes, theirs.Classes) || !slices.Equal(ours.Paths, theirs.Paths) {
		t.Errorf("NumPy reads our file as %+v", theirs)
	}
}

func TestMomentsMatchNumPy(t *testing.T) {
	dir, reference := readReference(t)
	path := filepath.Join(t.TempDir(), "moments.npz")
	if err := mustRead(t, filepath.Join(dir, "good-float32.npz")).WriteMoments(path); err != nil {
		t.Fatal(err)
	}
	for name, want := range map[string][]float64{"means": reference.Means, "covariances": reference.Covariances, "counts": {4, 4, 4}, "format": {1}} {
		got := make([]float64, len(want))
		err := withArchive(path, func(a *npz.Archive) error {
			texts, err := readStrings(a, name, len(want))
			for i, text := range texts {
				got[i], _ = strconv.ParseFloat(text, 64)
			}
			return err
		})
		if err != nil || !floats.EqualApprox(got, want, 1e-12) {
			t.Errorf("%s: got %v, %v", name, got, err)
		}
	}
}

// foreign writes a file as another program might. Features, unless given, are 4×2.
func foreign(tb testing.TB, arrays map[string]any) string {
	tb.Helper()
	var file bytes.Buffer
	w := npz.NewWriter(&file)
	if _, ok := arrays["features"]; !ok {
		arrays["features"] = []float32{1, 2, 3, 4, 5, 6, 7, 8}
	}
	for name, array := range arrays {
		switch array := array.(type) {
		case []float32:
			npz.Numbers(w, name, array, len(array)/2, 2)
		case []float64:
			npz.Numbers(w, name, array, len(array))
		case []int:
			writeInts(w, name, array)
		case []string:
			npz.Strings(w, name, array, len(array))
		}
	}
	path := filepath.Join(tb.TempDir(), "foreign.npz")
	if w.Close() != nil || os.WriteFile(path, file.Bytes(), 0o666) != nil {
		tb.Fatal("can't write ", path)
	}
	return path
}

func TestForeignLabelsAndGroups(t *testing.T) {
	type m = map[string]any
	for _, c := range []struct {
		arrays m
		want   string // Classes, labels and groups.
	}{
		{m{}, "[] [] [0 1 2 3]"},
		{m{"labels": []int{-1, -1, -1, -1}}, "[] [] [0 1 2 3]"},
		{m{"labels": []int{10, -1, 9, 10}}, "[9 10] [1 0 1] [0 1 2]"},
		{m{"labels": []int{1, -1, -1, 1}}, "[-1 1] [1 0 0 1] [0 1 2 3]"},
		{m{"labels": []float64{1, math.NaN(), -1, 2}}, "[1 2] [0 1] [0 1]"},
		{m{"labels": []string{"1", "1.0", "-1.0", "2.00"}}, "[1 2] [0 0 1] [0 1 2]"},
		{m{"labels": []string{"1", "1.0", "1.5", "2.0"}}, "[1 1.5 2] [0 0 1 2] [0 1 2 3]"},
		{m{"labels": []string{"cat", "-1", "dog", "nan"}}, "[cat dog] [0 1] [0 1]"},
		{m{"labels": []int{2, -1, 0, 2}, "classes": []string{"z", "unused", "a"}}, "[z a] [1 0 1] [0 1 2]"},
		{m{"labels": []int{0, 1, 0, 1}, "classes": []string{"crane", "crane"}}, "[crane crane (1)] [0 1 0 1] [0 1 2 3]"},
		{m{"labels": []string{"b", "a", "b", "a"}, "groups": []string{"x", "", "", "x"}}, "[a b] [1 0 1 0] [0 1 2 0]"},
		{m{"features": []float32{1, 2, 3, 4, 1, 2}}, "[] [] [0 1 0]"},
	} {
		set := mustRead(t, foreign(t, c.arrays))
		if got := fmt.Sprint(set.Classes, set.Labels, set.Groups); got != c.want || set.Name != "foreign" {
			t.Errorf("%v: got %s, want %s", c.arrays, got, c.want)
		}
	}
}

func TestBadFilesAreExplained(t *testing.T) {
	type m = map[string]any
	for want, arrays := range map[string]m{
		"no array named features": {"features": nil, "x": []float32{1, 2}},
		"not (images, dimensions": {"features": []float64{1, 2}},
		"is empty":                {"features": []float32{}},
		"b.jpg hold NaN":          {"features": []float32{1, 2, 3, float32(math.NaN())}, "paths": []string{"a.jpg", "b.jpg"}},
		"constant":                {"features": []float32{1, 2, 1, 2}},
		"each of 4 rows":          {"labels": []int{0, 1}},
		"row 1 is 0.5":            {"labels": []float64{0, 0.5, 1, 1}},
		"classes has 2 names":     {"labels": []int{1, 1, 2, 2}, "classes": []string{"a", "b"}},
		"upgrade rmtfeat":         {"rmtfeat": []string{`{"format": 3, "model": []}`}},
		"damaged shard":           {"rmtfeat": []string{`{"format": 1, "shard": {"index": 0, "count": 1}}`}},
	} {
		_, err := Read(foreign(t, arrays))
		wantError(t, err, "foreign.npz", want)
	}
	sound, _ := os.ReadFile("testdata/format1.npz")
	flipped := bytes.Clone(sound)
	flipped[300] ^= 1
	for want, data := range map[string][]byte{"cut short": sound[:len(sound)/2], "checksum": flipped} {
		path := filepath.Join(t.TempDir(), "f.npz")
		if err := os.WriteFile(path, data, 0o666); err != nil {
			t.Fatal(err)
		}
		_, err := Read(path)
		wantError(t, err, want)
	}
}

func TestWhatCannotFitIsRefusedFirst(t *testing.T) {
	memory.Limit = 500
	defer func() { memory.Limit = 0 }()
	_, err := Read("testdata/format1.npz")
	wantError(t, err, "30 rows of 8 features", "memory")
	_, err = Extract(t.Context(), sourceOf(t, photos(), datasets.Options{}), []*models.Model{backbone(t, "net", 1, models.Options{})}, Options{})
	wantError(t, err, "30 rows of 8 features", "memory")
}

func TestRestrictAgreesWithTheFolder(t *testing.T) {
	options, model := datasets.Options{MaxPerClass: 9, Groups: `(\d)\.`}, backbone(t, "net", 1, models.Options{})
	path := filepath.Join(t.TempDir(), "f.npz")
	if err := extractOne(t, sourceOf(t, photos(), datasets.Options{}), model, Options{}).Write(path); err != nil {
		t.Fatal(err)
	}
	set := ReadAll(t.Context(), options, path)[0].Set
	wantSame(t, set, extractOne(t, sourceOf(t, photos(), options), model, Options{}))
}

func TestOptionsLabelTheRowsOfAFile(t *testing.T) {
	path := foreign(t, map[string]any{"labels": []int{0, -1, 2, -1}, "paths": []string{"b_1.jpg", "a_2.jpg", "b_3.jpg", "4.jpg"}})
	for want, options := range map[string]datasets.Options{
		"[0 2] [0 -1 1 -1]": {KeepUnlabelled: true},
		"[a b] [1 0 1]":     {Labels: []string{`^(\w)_`}},
	} {
		file := ReadAll(t.Context(), options, path)[0]
		if file.Err != nil || fmt.Sprint(file.Set.Classes, file.Set.Labels) != want {
			t.Errorf("got %+v, %v; want %s", file.Set, file.Err, want)
		}
	}
}

// FuzzRead mutates the arrays of a shard and zips them afresh, since checksums would stop any other change.
func FuzzRead(f *testing.F) {
	seed, err := zip.OpenReader("testdata/format1-shards/0.npz")
	if err != nil {
		f.Fatal(err)
	}
	defer seed.Close()
	arrays := make([][]byte, len(seed.File))
	for i, file := range seed.File {
		arrays[i], _ = fs.ReadFile(seed, file.Name)
		f.Add(uint8(i), arrays[i], i%2 == 0)
	}
	path := filepath.Join(f.TempDir(), "f.npz")
	f.Fuzz(func(t *testing.T, changed uint8, data []byte, whole bool) {
		var file bytes.Buffer
		w := zip.NewWriter(&file)
		for i, array := range arrays {
			if i == int(changed)%len(arrays) {
				array = data
			}
			if !whole || seed.File[i].Name != "rmtfeat.npy" {
				member, _ := w.CreateHeader(&zip.FileHeader{Name: seed.File[i].Name})
				_, _ = member.Write(array)
			}
		}
		if w.Close() != nil || os.WriteFile(path, file.Bytes(), 0o666) != nil {
			t.Fatal("can't write ", path)
		}
		paths := []string{path, "testdata/format1-shards/1.npz"}
		if whole {
			paths = paths[:1]
		}
		if set, err := Read(paths...); err == nil && (!finite(set.Values) || len(set.Groups) != set.Len() || slices.Contains(set.Counts(), 0)) {
			t.Errorf("accepted %+v", set)
		}
	})
}

// TestShardsWithPolarSketchesOpen reads shards that the second release wrote. They are never to be written again.
func TestShardsWithPolarSketchesOpen(t *testing.T) {
	set := mustRead(t, "testdata/polar-shards")
	group := func(path string) int { return set.Groups[slices.Index(set.Paths, path)] }
	if set.Len() != 31 || slices.Max(set.Groups) != 29 || group("dog/other.jpg") != group("cat/03.jpg") {
		t.Errorf("read %v in the groups %v", set.Paths, set.Groups)
	}
}

func TestAHeaderIsNeverReadAsNumbers(t *testing.T) {
	header := fmt.Sprintf("%-70000s\n", "{'descr': '<f4', 'fortran_order': False, 'shape': (2, 2), }")
	file := binary.LittleEndian.AppendUint32([]byte("\x93NUMPY\x02\x00"), uint32(len(header)))
	path := filepath.Join(t.TempDir(), "x.npy")
	if err := os.WriteFile(path, append(file, header+"0123456789abcdef"...), 0o666); err != nil {
		t.Fatal(err)
	}
	if _, err := Read(path); err == nil || !strings.Contains(err.Error(), "header is over the limit") {
		t.Errorf("got %v", err)
	}
}
