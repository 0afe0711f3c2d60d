package features

import (
	"bytes"
	"image"
	"image/color"
	"image/png"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/rmtfeat/rmtfeat/datasets"
	"github.com/rmtfeat/rmtfeat/models"
)

func readWith(t *testing.T, options datasets.Options, path string) *Set {
	t.Helper()
	file := ReadAll(t.Context(), options, path)[0]
	if file.Err != nil {
		t.Fatal(file.Err)
	}
	return file.Set
}

func writeText(t *testing.T, text string) string {
	t.Helper()
	name := filepath.Join(t.TempDir(), "labels.csv")
	if err := os.WriteFile(name, []byte(text), 0o666); err != nil {
		t.Fatal(err)
	}
	return name
}

func wantSameRows(t *testing.T, name string, got, want *Set) {
	t.Helper()
	if !slices.Equal(got.Values, want.Values) || !slices.Equal(got.Labels, want.Labels) || !slices.Equal(got.Classes, want.Classes) {
		t.Errorf("%s: got other features, or the labels %v of %q", name, got.Labels, got.Classes)
	}
}

func TestEveryLayoutGivesTheFeaturesOfClassFolders(t *testing.T) {
	model := backbone(t, "net", 1, models.Options{})
	mask := encodePNG(t, image.NewGray(image.Rect(0, 0, 8, 8)))
	clean, flat, masked := fstest.MapFS{}, fstest.MapFS{}, fstest.MapFS{}
	ids, oneHot, lines := "id;breed\r\n", "filename,cat,dog\n", ""
	for i, id := range strings.Fields("cat_1 cat_2 cat_3 dog_1 dog_2 dog_3") {
		class, name, file := id[:3], id+".jpg", asJPEG(picture(uint64(i)), 90)
		clean[path.Join(class, name)], flat["images/"+name], masked[path.Join(class, name)] = file, file, file
		flat["annotations/"+id+".png"], masked[path.Join(class, id+"_mask.png")] = mask, mask
		ids += id + ";" + class + "\r\n"
		oneHot += name + map[string]string{"cat": ",1,0\n", "dog": ",0,1\n"}[class]
		lines += "images/" + name + " " + class + "\n"
	}
	want := extractOne(t, sourceOf(t, clean, datasets.Options{}), model, Options{})
	wantSameRows(t, "masks", extractOne(t, sourceOf(t, masked, datasets.Options{}), model, Options{}), want)

	unlabelled := filepath.Join(t.TempDir(), "f.npz")
	if err := extractOne(t, sourceOf(t, flat, datasets.Options{}), model, Options{}).Write(unlabelled); err != nil {
		t.Fatal(err)
	}
	for _, labels := range []string{`^(.+)_`, writeText(t, ids), writeText(t, oneHot), writeText(t, lines)} {
		options := datasets.Options{Labels: []string{labels}}
		wantSameRows(t, labels, extractOne(t, sourceOf(t, flat, options), model, Options{}), want)
		later := readWith(t, options, unlabelled)
		if wantSameRows(t, labels+", on a file", later, want); noteOf(later, datasets.NoLabels).Kind != "" {
			t.Error("a note still says that there are no labels")
		}
	}
}

func TestThePoolIsKeptInFilesAndShards(t *testing.T) {
	files := fstest.MapFS{}
	for i, name := range strings.Fields("a/1 a/2 b/3 b/4 unlabeled/5 unlabeled/6") {
		files[name+".jpg"] = asJPEG(picture(uint64(i)), 90)
	}
	keep, model := datasets.Options{KeepUnlabelled: true}, backbone(t, "net", 1, models.Options{})
	source, whole := sourceOf(t, files, keep), filepath.Join(t.TempDir(), "f.npz")
	set := extractOne(t, source, model, Options{})
	if err := set.Write(whole); err != nil || !slices.Equal(set.UnlabelledRows(), []int{4, 5}) {
		t.Fatal(set.Labels, err)
	}
	wantSameRows(t, "Labelled", set.Labelled(), extractOne(t, sourceOf(t, files, datasets.Options{}), model, Options{}))
	for _, stored := range []string{whole, filepath.Dir(writeShards(t, source, model, 3)[0])} {
		wantSameRows(t, stored, readWith(t, keep, stored), set)
		labelled := mustRead(t, stored)
		if wantSameRows(t, stored, labelled, set.Labelled()); noteOf(labelled, datasets.UnlabelledUnused).Counts[0] != 2 {
			t.Errorf("%s: the notes are %v", stored, labelled.Notes)
		}
		more := readWith(t, datasets.Options{Labels: []string{writeText(t, "path,label\n6.jpg,a\n")}, KeepUnlabelled: true}, stored)
		if !slices.Equal(more.Labels, []int{0, 0, 1, 1, datasets.NoLabel, 0}) {
			t.Errorf("%s: one more label gave %v", stored, more.Labels)
		}
	}
}

func TestBareArraysFromNumPy(t *testing.T) {
	dir, reference := readReference(t)
	for _, labels := range []string{"y-names.npy", "y-floats.npy", "y-one-hot.npy", "y-savetxt.txt"} {
		set := readWith(t, datasets.Options{Labels: []string{filepath.Join(dir, labels)}}, filepath.Join(dir, "x.npy"))
		if !slices.Equal(set.Values, reference.Values) || !slices.Equal(set.Labels, slices.Repeat([]int{0, 1, 2}, 4)) || set.Name != "x" {
			t.Errorf("%s: read %+v", labels, set)
		}
	}
	short := datasets.Options{Labels: []string{filepath.Join(dir, "short.npy")}}
	wantError(t, ReadAll(t.Context(), short, filepath.Join(dir, "x.npy"))[0].Err, "shape [11]", "12 rows")
}

func TestMissingValuesOfPandasAreNoClass(t *testing.T) {
	set := mustNew(t, Rows{Features: [][]float32{{1}, {2}, {3}, {4}}, Labels: []string{"cat", "nan", "<NA>", "dog"}})
	if !slices.Equal(set.Classes, []string{"cat", "dog"}) || set.Len() != 2 {
		t.Errorf("got %d rows of %q", set.Len(), set.Classes)
	}
}

func encodePNG(t *testing.T, img image.Image) *fstest.MapFile {
	t.Helper()
	var file bytes.Buffer
	if err := png.Encode(&file, img); err != nil {
		t.Fatal(err)
	}
	return &fstest.MapFile{Data: file.Bytes()}
}

func TestDim16BitImagesGiveTheFeaturesOf8BitOnes(t *testing.T) {
	narrow, wide := fstest.MapFS{}, fstest.MapFS{}
	for i, name := range strings.Fields("a/1.png a/2.png b/3.png b/4.png") {
		img := picture(uint64(i))
		grey, grey16 := image.NewGray(img.Bounds()), image.NewGray16(img.Bounds())
		for p := range grey.Pix {
			x, y := p%grey.Stride, p/grey.Stride
			grey.Pix[p] = color.GrayModel.Convert(img.At(x, y)).(color.Gray).Y >> (2 * i) // The later ones are dim.
			grey16.SetGray16(x, y, color.Gray16{uint16(grey.Pix[p]) << 4})
		}
		narrow[name], wide[name] = encodePNG(t, grey), encodePNG(t, grey16)
	}
	model, cached := backbone(t, "net", 1, models.Options{}), Options{Cache: Cache(t.TempDir())}
	want := extractOne(t, sourceOf(t, narrow, datasets.Options{}), model, Options{})
	extractOne(t, sourceOf(t, wide, datasets.Options{BitDepth: 14}), model, cached) // The cache must not serve these.
	source := sourceOf(t, wide, datasets.Options{})
	wantSameRows(t, "12 bits", extractOne(t, source, model, cached), want)

	shards := writeShards(t, source, model, 2)
	joined := mustRead(t, filepath.Dir(shards[0]))
	if wantSameRows(t, "shards", joined, want); joined.BitDepth != 12 {
		t.Errorf("the shards have a depth of %d", joined.BitDepth)
	}
	_, err := Read(shards[0], writeShards(t, sourceOf(t, wide, datasets.Options{BitDepth: 14}), model, 2)[1])
	wantError(t, err, "at 12 bits and the other at 14")
}

func TestAFileAndATableSpellANumberAlike(t *testing.T) {
	file := foreign(t, map[string]any{"labels": []string{"1.5", "2.0", "1.5", ""}, "paths": []string{"a.jpg", "b.jpg", "c.jpg", "d.jpg"}})
	table := filepath.Join(t.TempDir(), "more.csv")
	if err := os.WriteFile(table, []byte("path,label\nd.jpg,2.0\n"), 0o666); err != nil {
		t.Fatal(err)
	}
	read := ReadAll(t.Context(), datasets.Options{Labels: []string{table}}, file)[0]
	if read.Err != nil || !slices.Equal(read.Set.Labels, []int{0, 1, 0, 1}) {
		t.Errorf("got %+v, %v", read.Set, read.Err)
	}
}
