package datasets

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
)

// inFolder makes a working folder with these images and text files.
func inFolder(t *testing.T, images string, texts map[string]string) {
	t.Helper()
	t.Chdir(t.TempDir())
	writeFiles(t, ".", strings.Fields(images)...)
	for name, text := range texts {
		dir, _ := os.Getwd()
		if err := os.WriteFile(filepath.FromSlash(name), []byte(strings.ReplaceAll(text, "$DIR", dir)), 0o666); err != nil {
			t.Fatal(err)
		}
	}
}

func mustOpen(t *testing.T, name string, options Options) *Source {
	t.Helper()
	source, err := Open(name, options)
	if err != nil {
		t.Fatal(err)
	}
	return source
}

func hasNote(s *Source, want Note) bool {
	return slices.ContainsFunc(s.Notes, func(n Note) bool { return reflect.DeepEqual(n, want) })
}

func TestEveryKindOfTableGivesTheSameLabels(t *testing.T) {
	const names = "path,label\n007.jpg,cat\n8.jpg,sea lion\n9.jpg,cat\n"
	const ids = "id,breed\n007,cat\n8,sea lion\n9,cat\n"
	swap := func(text string, pairs ...string) string { return strings.NewReplacer(pairs...).Replace(text) }
	under := func(dir string) string { return swap(names, "007", dir+"007", "8.", dir+"8.", "9.", dir+"9.") }
	for name, text := range map[string]string{
		"names":            names,
		"paths":            under("train_images/"),
		"Windows paths":    under(`.\train_images\`),
		"absolute":         under("$DIR/train_images/"),
		"another machine":  under("/kaggle/input/train_images/"),
		"converted since":  swap(names, ".jpg", ".dcm"),
		"upper case":       swap(names, ".jpg", ".JPG"),
		"ids":              ids,
		"ids, no header":   swap(ids, "id,breed\n", ""),
		"ids, any heading": swap(ids, "id,breed", "Photo,Animal"),
		"ids in Excel":     "\ufeffPets;\r\n;\r\n" + swap(ids, "007", "7", ",", ";", "\n", "\r\n"),
		"ids as floats":    swap(ids, "007", "7.0", "8", "8.0"),
		"ids from pandas":  ",image_id,label\n8,007,cat\n9,8,sea lion\n7,9,cat\n",
		"ids and spaces":   "007 cat\n8 sea lion\n9 cat\n",
		"spaces":           "007.jpg cat\n8.jpg  sea lion\n9.jpg cat\n",
		"spaces, headed":   "# split 1\npath label\n007.jpg cat\n8.jpg \"sea lion\"\n9.jpg cat\n",
		"one-hot":          "filename, cat, sea lion, Unlabeled\n007.jpg, 1, 0, 0\n8.jpg, 0, 1, 0\n9.jpg, 1, 0, 0\n",
		"one-hot ids":      "image;cat;sea lion\n007;1,0;0,0\n8;FALSE;TRUE\n9;1.0;\n",
		"one-hot, totals":  "file,cat,sea lion,Remarks\n007.jpg,1E+00,0,blurred\n8.jpg,0,１\n9.jpg,1,0\nTotal,2,1\n",
		"JSON lines":       `{"file_name": "007.jpg", "label": "cat"}` + "\n" + `{"label": ["sea lion"], "file_name": "8.jpg", "box": {}}` + "\n\n" + `{"file_name": "9.jpg", "label": "cat"}`,
		"JSON list":        `[{"id": 7, "kind": "cat"}, {"id": 8, "kind": "sea lion"}, {"id": 9, "kind": "cat"}]`,
	} {
		t.Run(name, func(t *testing.T) {
			inFolder(t, "train_images/007.jpg train_images/8.jpg train_images/9.jpg test_images/8.jpg", map[string]string{"train.csv": text})
			const want = "007.jpg=cat 9.jpg=cat 8.jpg=sea lion"
			for _, source := range []*Source{
				mustOpen(t, "train_images", Options{Labels: []string{"train.csv"}}),
				mustOpen(t, "train.csv", Options{}),
			} {
				if got := strings.ReplaceAll(describe(source), "train_images/", ""); got != want {
					t.Errorf("got %s, want %s", got, want)
				}
			}
		})
	}
}

func TestLabelsAndThePool(t *testing.T) {
	const flat = "d/a_1.jpg d/a_2.jpg d/b_1.jpg"
	for name, c := range map[string]struct{ images, first, second, want string }{
		"half filled":       {flat, "path,label,why\na_1.jpg,x,far\na_2.jpg,,far\n", "", "a_1.jpg=x a_2.jpg= b_1.jpg="},
		"not yet filled":    {flat, "path,label\na_1.jpg,\n", "", "a_1.jpg= a_2.jpg= b_1.jpg="},
		"two rounds":        {flat, "path,label\na_1.jpg,cat\nb_1.jpg,\n", "path,label\nb_1.jpg,dog\na_1.jpg,Cat\n", "a_1.jpg=cat b_1.jpg=dog a_2.jpg="},
		"numbers":           {flat, "path,label\na_1.jpg,2\na_2.jpg,2.0\nb_1.jpg,-1.0\n", "", "a_1.jpg=2 a_2.jpg=2 b_1.jpg="},
		"signs":             {flat, "path,label\na_1.jpg,1\na_2.jpg,-1\n", "", "a_2.jpg=-1 a_1.jpg=1 b_1.jpg="},
		"guarded formulas":  {"d/=1+1.jpg d/@x.jpg", "path,label\n'=1+1.jpg,'+ve\n@x.jpg,+ve\n", "", "=1+1.jpg=+ve @x.jpg=+ve"},
		"folders replaced":  {"d/2020/1.jpg d/2021/2.jpg", "path,label\n1.jpg,x\n", "", "2020/1.jpg=x 2021/2.jpg="},
		"folders added to":  {"d/a/1.jpg d/b/2.jpg d/unlabeled/3.jpg", "path,label\n3.jpg,b\n", "", "a/1.jpg=a b/2.jpg=b unlabeled/3.jpg=b"},
		"alike names":       {"d/A.jpg d/a.png d/01.jpg d/1.jpg", "id,label\nA,w\na,x\n01,y\n1,z\n", "", "A.jpg=w a.png=x 01.jpg=y 1.jpg=z"},
		"another folder's":  {"d/1.jpg d/2.jpg", "path,label\nd/1.jpg,x\ntest/1.jpg,y\ntest/2.jpg,y\n", "", "1.jpg=x 2.jpg="},
		"groups and splits": {flat, "id,label,patient,split\na_1,x,7,train\nb_1,x,8,test\n", "", "a_1.jpg=x/train#7 b_1.jpg=x/test#8 a_2.jpg="},
	} {
		t.Run(name, func(t *testing.T) {
			inFolder(t, c.images, map[string]string{"1.csv": c.first, "2.csv": c.second})
			options := Options{Labels: []string{"1.csv"}, KeepUnlabelled: true}
			if c.second != "" {
				options.Labels = append(options.Labels, "2.csv")
			}
			if strings.Contains(c.first, "patient") {
				options.Groups = "patient"
			}
			if got := describe(mustOpen(t, "d", options)); got != c.want {
				t.Errorf("got %s, want %s", got, c.want)
			}
		})
	}
}

func TestLabelsByPatternOrColumn(t *testing.T) {
	inFolder(t, "d/great_dane_1.jpg d/pug_2.jpg d/logo.png", map[string]string{"t.csv": "image,age,dx\npug_2,3,well\nlost,4,ill\n"})
	source := mustOpen(t, "d", Options{Labels: []string{`^(.+)_\d`}})
	if got := describe(source); got != "great_dane_1.jpg=great_dane pug_2.jpg=pug" || !slices.Equal(source.Skipped, []Skip{{"logo.png", "it has no label", Unlabelled}}) {
		t.Errorf("got %s, skipping %v", got, source.Skipped)
	}
	source = mustOpen(t, "d", Options{Labels: []string{"t.csv:dx"}})
	if got := describe(source); got != "pug_2.jpg=well" || !hasNote(source, Note{UnmatchedLabels, []string{"t.csv", "lost"}, []int{1}}) {
		t.Errorf("got %s, with %v", got, source.Notes)
	}
}

func TestLabelErrorsNameTheCause(t *testing.T) {
	for text, want := range map[string]string{
		"id,label\n1,cat\n":                       `line 2: "1" matches both a/1.jpg and b/1.jpg`,
		"id,label\n2,cat\n2,dog\n":                `a/2.jpg has several labels: "cat" by t.csv, line 2, and "dog" by t.csv, line 3`,
		"file,cat,dog\n2.jpg,1,1\n":               `several labels: 1, such as 2.jpg with ["cat" "dog"]`,
		`{"file": "2.jpg", "labels": ["a", "b"]}`: "several labels",
		"path,label\n5.jpg,cat\n":                 "such as 5.jpg,",
		"path\n2.jpg\n":                           "none holds classes",
		"path,age,dx\n2.jpg,3,ill\n":              `"age" or "dx"`,
		`{"file": "2.jpg"}` + "\n{oops}":          "isn't a JSON object",
	} {
		inFolder(t, "d/a/1.jpg d/b/1.jpg d/a/2.jpg", map[string]string{"t.csv": text})
		_, err := Open("d", Options{Labels: []string{"t.csv"}})
		if option, ok := errors.AsType[*OptionError](err); !ok || option.Option != "Labels" || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
	for labels, want := range map[string]string{"absent.csv": "no such file", "(cat": "regular expression", "cat": "matches no name"} {
		if _, err := Open("d", Options{Labels: []string{labels}}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", labels, err, want)
		}
	}
}

func TestAFewImagesWithSeveralLabelsAreNamed(t *testing.T) {
	images, oneHot, tags := "d/both.jpg", "file,a,b\nboth.jpg,1,1\n", "file,tags\nboth.jpg,a b\n"
	for i := range 10 {
		images += fmt.Sprintf(" d/%d.jpg", i)
		oneHot += fmt.Sprintf("%d.jpg,%d,%d\n", i, i%2, 1-i%2)
		tags += fmt.Sprintf("%d.jpg,%c\n", i, 'a'+i%2)
	}
	inFolder(t, images, map[string]string{"hot.csv": oneHot, "tags.csv": tags})
	if s := mustOpen(t, "d", Options{Labels: []string{"hot.csv"}}); len(s.Items) != 10 || !hasNote(s, Note{SeveralLabels, []string{"both.jpg"}, []int{1}}) {
		t.Errorf("got %s, with %v", describe(s), s.Notes)
	}
	if s := mustOpen(t, "d", Options{Labels: []string{"tags.csv"}}); !hasNote(s, Note{CompoundClasses, []string{"a b"}, []int{1}}) {
		t.Errorf("got %v", s.Notes)
	}
}

func TestRowsWithoutNamesTakeLabelsInOrder(t *testing.T) {
	rows := &Source{Items: []Item{{Path: RowName(0)}, {Path: RowName(1)}, {Path: RowName(2)}}}
	for text, want := range map[string]string{
		"b\na\nb\n":                        "b a b",
		"c\na\na\n":                        "c a a",
		"label\nb\na\nb\n":                 "b a b",
		"species\nsea lion\n\nb\n":         "sea lion - b",
		"1.000e+00\n0.000e+00\n-1.0e+00\n": "1 0 -",
		",0\n0,5\n1,0\n2,0\n":              "5 0 0",
		"id,breed\nx,b\ny,a\nz,b\n":        "b a b",
		"9.jpg,b\n8.jpg,a\n7.jpg,b\n":      "b a b",
		"a,b\n0,1\n1,0\n0,0\n":             "b a -",
		"path,label\nrow 2,a\nrow 0,b\n":   "b - a",
		"label\nb\na\n":                    "it has 2 labels for 3 rows",
		"b\na\nb\na\n":                     "it has 4 labels for 3 rows",
	} {
		inFolder(t, "", map[string]string{"y.csv": text})
		source, err := rows.Restrict(Options{Labels: []string{"y.csv"}, KeepUnlabelled: true})
		if err != nil {
			if !strings.Contains(err.Error(), want) {
				t.Errorf("%q: got %v, want %s", text, err, want)
			}
			continue
		}
		var got []string
		for _, item := range source.Items {
			got = append(got, slices.Concat([]string{"-"}, source.Classes)[item.Label+1])
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%q: got %v, want %s", text, got, want)
		}
	}
}

func TestSuggestLabels(t *testing.T) {
	tables := map[string]string{
		"sample_submission.csv": "id,label\n1,0\n2,0\n3,0\n4,0\n", "train.csv": "id,label\n1,a\n2,a\n3,b\n4,b\n", "d/README.txt": "See 1.jpg first.",
	}
	for images, want := range map[string]string{
		"d/1.jpg d/2.jpg d/3.jpg d/4.jpg":                                 "[{train.csv [a b] 4}]",
		"d/great_dane_1.jpg d/great_dane_2.jpg d/pug_1.jpg d/pug_2.jpg":   `[{^(.+)_\d+\. [great_dane pug] 4}]`,
		"d/cat.1.jpg d/cat.2.jpg d/dog.1.jpg d/dog.2.jpg":                 `[{^(\D+?)[-_. (]*\d [cat dog] 4}]`,
		"d/IMG_0011.jpg d/IMG_0012.jpg d/DSC_0013.jpg d/DSC_0014.jpg":     "[]",
		"d/seaside.jpg d/mountains.jpg d/grandmother.jpg d/breakfast.jpg": "[]",
	} {
		inFolder(t, images, tables)
		if got := fmt.Sprint(mustOpen(t, "d", Options{}).SuggestLabels()); got != want {
			t.Errorf("%s: got %s, want %s", images, got, want)
		}
	}
}

func TestNamesThatAreNotUTF8(t *testing.T) {
	inFolder(t, "d/b/1.jpg", nil)
	for _, name := range []string{"d/caf\xe9/\xe8.jpg", "d/caf\xe9/\xe9.jpg", "d/caf\xe8/1.jpg"} {
		if err := errors.Join(os.MkdirAll(filepath.Dir(name), 0o777), os.WriteFile(name, []byte(name), 0o666)); err != nil {
			t.Skip(err)
		}
	}
	const want = "b/1.jpg=b caf%E8/1.jpg=caf%E8 caf%E9/%E8.jpg=caf%E9 caf%E9/%E9.jpg=caf%E9"
	if err := os.WriteFile("d/list.csv", []byte(strings.NewReplacer(" ", "\n", "=", ",").Replace(want)), 0o666); err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{"d", "d/list.csv"} {
		source := mustOpen(t, name, Options{})
		if got := describe(source); got != want {
			t.Errorf("%s: got %s", name, got)
		}
		for _, item := range source.Items {
			if _, err := item.Read(); err != nil {
				t.Errorf("%s: %v", item.Path, err)
			}
		}
	}
}

func TestAlignedColumnsAreATable(t *testing.T) {
	const table = "set/src/data/labels.csv"
	const names = "images/a.png  1.0   mono\nimages/b.png  0.333 poly\nimages/c.png  1.0   poly\nimages/d.png  0.333  mono\n"
	for _, text := range []string{names, strings.ReplaceAll(names, ".png", "")} {
		inFolder(t, "set/src/data/images/a.png set/src/data/images/b.png set/src/data/images/c.png set/src/data/images/d.png", map[string]string{table: text})
		if _, err := Open("set", Options{Labels: []string{table}}); !errors.Is(err, ErrLabelColumn) {
			t.Errorf("got %v", err)
		}
		file := filepath.FromSlash(table)
		want := []Suggestion{{file + ":2", []string{"0.333", "1"}, 4}, {file + ":3", []string{"mono", "poly"}, 4}}
		if got := mustOpen(t, "set", Options{}).SuggestLabels(); !reflect.DeepEqual(got, want) {
			t.Errorf("got %v", got)
		}
	}
}
