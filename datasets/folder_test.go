package datasets

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
)

// describe lists a source as "path=class/split".
func describe(s *Source) string {
	var parts []string
	for _, item := range s.Items {
		part := item.Path + "="
		if item.Label != NoLabel {
			part += s.Classes[item.Label]
		}
		if item.Split != "" {
			part += "/" + item.Split
		}
		if item.Group != "" {
			part += "#" + item.Group
		}
		parts = append(parts, part)
	}
	return strings.Join(parts, " ")
}

func tree(names ...string) fstest.MapFS {
	files := fstest.MapFS{}
	for _, name := range names {
		files[name] = &fstest.MapFile{Data: []byte(name)}
	}
	return files
}

func TestLayouts(t *testing.T) {
	for name, c := range map[string]struct{ images, leftOut string }{
		"classes":          {"cat/1.jpg=cat dog/1.JPG=dog dog/2.jpeg=dog", ""},
		"wrapper":          {"zip/x/cat/1.jpg=cat zip/x/dog/1.jpg=dog", "preview.png"},
		"nested":           {"cat/a/1.jpg=cat cat/b/c/1.jpg=cat dog/a/1.jpg=dog", ""},
		"flat":             {"1.jpg= 2.jpg=", ""},
		"flat in a folder": {"zip/1.jpg= zip/2.jpg=", ""},
		"mostly flat":      {"1.jpg= 2.jpg= 3.jpg= a/1.jpg= b/1.jpg=", ""},
		"splits":           {"test/cat/1.jpg=cat/test train/cat/1.jpg=cat/train Valid/dog/1.jpg=dog/val train/dog/1.jpg=dog/train", ""},
		"one split":        {"train/cat/1.jpg=cat train/dog/1.jpg=dog", ""},
		"flat splits":      {"test/1.jpg=/test train/1.jpg=/train", ""},
		"unlabelled test":  {"train/cat/1.jpg=cat train/dog/1.jpg=dog", "test/1.jpg"},
		"unlabelled pool":  {"train/cat/1.jpg=cat train/dog/1.jpg=dog", "unlabeled/1.jpg"},
		"splits, doubled":  {"seg_test/seg_test/a/1.jpg=a/test seg_train/seg_train/a/1.jpg=a/train seg_train/seg_train/b/1.jpg=b/train", "seg_pred/1.jpg"},
		"splits inside":    {"cat/test/1.jpg=cat/test cat/train/1.jpg=cat/train dog/train/1.jpg=dog/train", ""},
		"a vehicle":        {"train/a/1.jpg=train truck/a/1.jpg=truck", ""},
		"ImageNet":         {"bullet_train/1.jpg=bullet_train cat/1.jpg=cat dog/1.jpg=dog test_tube/1.jpg=test_tube", ""},
		"trains in splits": {"train/car/1.jpg=car/train test/train/1.jpg=train/test train/train/1.jpg=train/train", ""},
		"macOS accents":    {"b/1.jpg=b cafe\u0301/1.jpg=caf\u00e9", ""},
		"letters":          {"A/1.jpg=A a/1.jpg=a", ""},
		"case by split":    {"test/Cat/1.jpg=cat/test train/cat/1.jpg=cat/train train/dog/1.jpg=dog/train", ""},
		"odd names":        {"<script>/1.jpg=<script> a,b/1.jpg=a,b a|b/1.jpg=a|b 猫/1.jpg=猫", ""},
	} {
		t.Run(name, func(t *testing.T) {
			names := strings.Fields(c.leftOut + ` README.md .DS_Store cat/Thumbs.db cat/._1.jpg
				cat/.ipynb_checkpoints/1.jpg __MACOSX/cat/1.jpg empty/notes.txt`)
			for image := range strings.FieldsSeq(c.images) {
				path, _, _ := strings.Cut(image, "=")
				names = append(names, path)
			}
			source, err := OpenFS(tree(names...), Options{})
			if err != nil {
				t.Fatal(err)
			}
			if got := describe(source); got != c.images {
				t.Errorf("got  %s\nwant %s", got, c.images)
			}
			if got := source.Skipped; len(got) != len(strings.Fields(c.leftOut)) || len(got) > 0 && got[0].Path != c.leftOut {
				t.Errorf("left out %v, want %q", got, c.leftOut)
			}
			if pooled := strings.Contains(fmt.Sprint(source.Notes), "pooled"); pooled != (source.Items[0].Split != "") {
				t.Errorf("notes %v", source.Notes)
			}
		})
	}
}

func TestFilesAreFoundByContent(t *testing.T) {
	files := tree("cat/1.jpg", "dog/BMW.txt")
	files["dog/download"] = &fstest.MapFile{Data: encodePNG(t, ramp())}
	files["dog/BMW.txt"].Data = []byte("BMW is a make of car, and not a bitmap.")
	source, err := OpenFS(files, Options{})
	if err != nil || describe(source) != "cat/1.jpg=cat dog/download=dog" {
		t.Fatal(describe(source), err)
	}
}

func writeFiles(t *testing.T, dir string, names ...string) {
	t.Helper()
	if err := os.CopyFS(dir, tree(names...)); err != nil {
		t.Fatal(err)
	}
}

func TestLinks(t *testing.T) {
	dir := t.TempDir()
	writeFiles(t, dir, "data/cat/1.jpg", "store/dog/1.jpg", "store/2.jpg", "other/1.jpg")
	for link, target := range map[string]string{
		"data/dog": "../store/dog", "data/cat/2.jpg": "../../store/2.jpg", "data/cat/loop": "..", "data/cat/out": "../..",
		"data/alias": "cat", "store/dog/self": ".", "data/gone": "nowhere", "data/knot": "knot", "entry": "data",
	} {
		if err := os.Symlink(filepath.FromSlash(target), filepath.Join(dir, link)); err != nil {
			t.Skip(err)
		}
	}
	t.Chdir(dir)
	for _, root := range []string{"data", "entry", filepath.Join(dir, "data")} {
		source, err := Open(root, Options{})
		if err != nil {
			t.Fatal(err)
		}
		if got, want := describe(source), "cat/1.jpg=cat cat/2.jpg=cat dog/1.jpg=dog"; got != want || len(source.Skipped) != 3 {
			t.Errorf("%s: got %s, skipping %v", root, got, source.Skipped)
		}
	}
}

func TestABrokenLinkToAnImageSaysSo(t *testing.T) {
	dir := t.TempDir()
	if err := os.Symlink("nowhere", filepath.Join(dir, "1.jpg")); err != nil {
		t.Skip(err)
	}
	source, err := Open(dir, Options{})
	if err != nil {
		t.Fatal(err)
	}
	if _, err := source.Items[0].Image(); err == nil || !strings.Contains(err.Error(), "a broken link") {
		t.Errorf("got %v", err)
	}
}

func TestOpenExplains(t *testing.T) {
	dir := t.TempDir()
	writeFiles(t, dir, "empty/cat/notes.txt", "data/a_1.jpg", "data/a_2.jpg")
	for _, c := range []struct {
		name    string
		options Options
		want    string
	}{
		{"absent", Options{}, "no such folder"},
		{"empty", Options{}, "holds no JPEG"},
		{"data", Options{Groups: "patient"}, "finds 0 groups"},
		{"data", Options{Groups: "^(.)_"}, "finds 1 groups"},
		{"data", Options{Groups: "*.jpg"}, "regular expression"},
		{"data", Options{MaxPerClass: -1}, "positive"},
	} {
		if _, err := Open(filepath.Join(dir, c.name), c.options); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s %+v: got %v, want %q", c.name, c.options, err, c.want)
		}
	}
}

func TestGroupsByPattern(t *testing.T) {
	files := tree("cat/tom/a_1.jpg", "cat/tom/b_1.jpg", "dog/rex/a_2.jpg", "dog/rex/c.jpg")
	for pattern, want := range map[string]string{
		`^(.+)_`:    "cat/tom/a_1.jpg=cat#a cat/tom/b_1.jpg=cat#b dog/rex/a_2.jpg=dog#a dog/rex/c.jpg=dog",
		`^\w+/\w+/`: "cat/tom/a_1.jpg=cat#cat/tom/ cat/tom/b_1.jpg=cat#cat/tom/ dog/rex/a_2.jpg=dog#dog/rex/ dog/rex/c.jpg=dog#dog/rex/",
	} {
		if source, err := OpenFS(files, Options{Groups: pattern}); err != nil || describe(source) != want {
			t.Errorf("%s: %v %v", pattern, source, err)
		}
	}
}

func TestSelectionIsFairAndStable(t *testing.T) {
	names := []string{"rare/0.jpg", "rare/1.jpg"}
	for i := range 200 {
		names = append(names, fmt.Sprintf("common/%03d.jpg", i))
	}
	paths := func(s *Source) (paths []string) {
		for _, item := range s.Items {
			paths = append(paths, item.Path)
		}
		return paths
	}
	limited, _ := OpenFS(tree(names...), Options{MaxPerClass: 10})
	chosen := paths(limited)
	if len(chosen) != 12 || chosen[9] < "common/100" {
		t.Fatalf("chose %v, want 2 rare images and 10 from all over the common class", chosen)
	}
	all, _ := OpenFS(tree(names...), Options{})
	if sample := paths(all.Sample(12)); !slices.Equal(sample, chosen) {
		t.Errorf("sampled %v, want %v", sample, chosen)
	}
	grown, _ := OpenFS(tree(append(names, "common/00.jpg")...), Options{MaxPerClass: 10})
	if fresh := slices.DeleteFunc(paths(grown), func(p string) bool { return slices.Contains(chosen, p) }); len(fresh) > 1 {
		t.Errorf("one more file brought in %v", fresh)
	}
}
