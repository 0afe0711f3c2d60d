package datasets

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

func openText(t *testing.T, text string, options Options) (*Source, error) {
	t.Helper()
	dir := t.TempDir()
	writeFiles(t, dir, "x/1.jpg", "x/2.jpg", "x/3.jpg")
	name := filepath.Join(dir, "list.csv")
	if err := os.WriteFile(name, []byte(strings.ReplaceAll(text, "$DIR", dir)), 0o666); err != nil {
		t.Fatal(err)
	}
	return Open(name, options)
}

func TestManifestsAsPeopleSaveThem(t *testing.T) {
	const clean = "path,label\nx/1.jpg,cat\nx/2.jpg,猫\nx/3.jpg,cat\n"
	swap := func(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(clean) }
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(swap(",", "\t"))
	for name, text := range map[string]string{
		"clean":           clean,
		"Excel":           "\ufeff" + swap("\n", "\r\n", "/", `\`),
		"Unicode text":    utf16,
		"old Mac":         swap("\n", "\r"),
		"semicolons":      "sep=;\n" + swap(",", ";"),
		"spaces":          swap(",", " , ", "\n", " \u00a0\n"),
		"empty cells":     swap("\n", ",,\n,,,\n"),
		"title":           "Images,\nExported from scan.jpg,\n\n" + clean,
		"total":           clean + "Total,3\n",
		"comments":        "# by hand\n" + clean + "# the end, so far\n",
		"joined files":    swap("x/2", "path,label\nx/2"),
		"no header":       swap("path,label\n", ""),
		"other headings":  swap("path,label", "Photo,Species"),
		"usual headings":  swap("path,label", "File Name,CLASS"),
		"absolute":        swap("x/", "$DIR/x/"),
		"dotted":          swap("x/", "./x//"),
		"typed case":      swap("3.jpg,cat", "3.jpg,Cat"),
		"typed stop":      swap("3.jpg,cat", "3.jpg,ｃａｔ."),
		"pandas":          ",species,file\n0,cat,x/3.jpg\n1,猫,x/2.jpg\n2,cat,x/1.jpg\n",
		"quotes and more": "\"mask\",\"image\",\"label\",\"note\"\nm.png,x/1.jpg,cat,\"two\nlines\"\nm.png,x/2.jpg,猫\nm.png,x/3.jpg,cat,\n",
		"inches":          "path;label;size\nx/1.jpg;cat;1,5\nx/2.jpg;猫;12\"\nx/3.jpg;cat;2,5\n",
	} {
		source, err := openText(t, text, Options{})
		if err != nil {
			t.Errorf("%s: %v", name, err)
		} else if got, want := describe(source), "x/1.jpg=cat x/3.jpg=cat x/2.jpg=猫"; got != want {
			t.Errorf("%s: got %s, want %s", name, got, want)
		}
	}
}

func TestManifestColumns(t *testing.T) {
	for _, c := range []struct{ text, groups, want string }{
		{"x/1.jpg\nx/2.jpg\n", "", "x/1.jpg= x/2.jpg="},
		{"path,Patient ID\nx/1.jpg,7\nx/2.jpg,8\n", "patient_id", "x/1.jpg=#7 x/2.jpg=#8"},
		{"path,label,split\nx/1.jpg,a,Train\nx/2.jpg,a,validation\n", "", "x/1.jpg=a/train x/2.jpg=a/val"},
		{"path,label\nx/1.jpg,\"a,b\"\nx/2.jpg,\nx/3.jpg,NA\n", "", "x/1.jpg=a,b"},
		{"path,label\nx/1.jpg,a\nx/2.jpg,b\n", `(\d)`, "x/1.jpg=a#1 x/2.jpg=b#2"},
	} {
		source, err := openText(t, c.text, Options{Groups: c.groups})
		if err != nil {
			t.Errorf("%q: %v", c.text, err)
		} else if got := describe(source); got != c.want {
			t.Errorf("%q: got %s, want %s", c.text, got, c.want)
		}
	}
}

func TestManifestErrorsNameTheCause(t *testing.T) {
	for text, want := range map[string]string{
		"":                                       "no column holds image paths",
		"PK\x03\x04\x00":                         "save a spreadsheet",
		"path,label\n":                           "none of its images",
		"path,label\n4.jpg,cat\n":                "such as 4.jpg",
		"path,label\nx/1.jpg,caf\xe9\n":          "line 2 isn't UTF-8",
		"path,label\nx/1.jpg,a,b\n":              "line 2: it has 3 values",
		"path,label\nx/1.jpg,\"a\nx/2.jpg,b\n":   "line 2: a quoted value",
		"path,kind,colour\nx/1.jpg,cat,red\n":    `"kind" or "colour"`,
		"path,label,Label\nx/1.jpg,cat,dog\n":    "two columns",
		"path,label,split\nx/1.jpg,cat,fold 1\n": `line 2: the split "fold 1"`,
	} {
		if _, err := openText(t, text, Options{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}
