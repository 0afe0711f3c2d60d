package reports

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"encoding/xml"
	"io"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"unicode"

	"github.com/rivo/uniseg"

	"github.com/rmtfeat/rmtfeat/analysis"
	"github.com/rmtfeat/rmtfeat/datasets"
	"github.com/rmtfeat/rmtfeat/gate"
)

// stored opens a report.json of format 1. A field that was renamed or removed since is an error.
func stored[T any](t *testing.T, name string) *T {
	t.Helper()
	data, err := os.ReadFile(filepath.Join("testdata", "format1", name+".json"))
	if err != nil {
		t.Fatal(err)
	}
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields()
	result := new(T)
	if err := decoder.Decode(result); err != nil {
		t.Fatal(err)
	}
	return result
}

func render[T any](t *testing.T, write func(io.Writer, T) error, result T) string {
	t.Helper()
	var b strings.Builder
	if err := write(&b, result); err != nil {
		t.Fatal(err)
	}
	return b.String()
}

func plainText(w io.Writer, result any) error { return Text(w, result, Terminal{}) }

func TestFormat1Opens(t *testing.T) {
	for answer, result := range map[string]any{
		"labels 97.9% of unseen images":     stored[analysis.Analysis](t, "analyze"),
		"Use good":                          stored[analysis.Ranking](t, "rank"),
		"Accuracy fell from 96.9% to 58.3%": stored[analysis.CheckResult](t, "check"),
	} {
		for _, write := range []func(io.Writer, any) error{HTML, JSON, Markdown, plainText} {
			if got := render(t, write, result); !strings.Contains(got, answer) {
				t.Errorf("no %q in %.500s", answer, got)
			}
		}
	}
}

func TestAMissingPartIsExplained(t *testing.T) {
	const reason = "The solver didn&#39;t converge."
	a := stored[analysis.Analysis](t, "analyze")
	a.Gram.Density, a.Gram.Edge, a.Gram.Spikes, a.Gram.Resolvent = nil, nil, nil, nil
	a.Taylor.Spectrum, a.Clustering.HeldOut.Predicted = nil, nil
	a.Omitted = map[string]string{"gram.density": "The solver didn't converge.", "gram.spikes": "The solver didn't converge."}
	for _, result := range []any{a, &analysis.Analysis{Omitted: a.Omitted}} {
		if page := render(t, HTML, result); strings.Count(page, reason) != 1 || strings.Contains(page, "predicted spike") {
			t.Error("the page should give the reason once, and draw no prediction")
		}
	}
}

const hostile = "<script>a|b</script> *猫* [x](http://e.test) @all \x1b[2J\u202e\n# =1+1 \xff"

func hostileCheck(t *testing.T) *analysis.CheckResult {
	t.Helper()
	c := stored[analysis.CheckResult](t, "check")
	c.Summary, c.Notes, c.Classes[0].Name = hostile, []string{hostile}, hostile
	c.Tests = []gate.Test{
		{Name: "a", Outcome: gate.Fail, Message: hostile},
		{Name: "b", Outcome: gate.Inconclusive, Message: "?"},
		{Name: "c", Outcome: gate.Pass, Message: "fine"},
	}
	return c
}

func TestNamesStayText(t *testing.T) {
	var c any = hostileCheck(t)
	if page := render(t, HTML, c); strings.Count(page, "<script") != 1 {
		t.Error("a name became a script")
	}
	text := render(t, plainText, c)
	if strings.ContainsFunc(text, func(r rune) bool { return r != '\n' && !unicode.IsPrint(r) }) || strings.Contains(text, "\n#") {
		t.Errorf("a name controls the terminal: %q", text)
	}
	const cell = `| \<script\>a\|b\</script\> \*猫\* \[x\](http\://e.test) \@all \\x1b\[2J\\u202e\\n\# =1+1 ` + "\ufffd |\n"
	if markdown := render(t, Markdown, c); !strings.Contains(markdown, cell) {
		t.Errorf("no %s in\n%s", cell, markdown)
	}
}

func TestMarkdownStartsNoListOrLink(t *testing.T) {
	for text, want := range map[string]string{
		"- x": `\- x`, "1. x": `1\. x`, "91.5%: fine": "91.5%: fine", "www.e.test": `www\.e.test`, ":smile:": `\:smile:`, "    code": "code",
	} {
		if got := escapeMarkdown(text); got != want {
			t.Errorf("%q became %q, want %q", text, got, want)
		}
	}
}

func TestJUnit(t *testing.T) {
	var got struct {
		Suite junitSuite `xml:"testsuite"`
	}
	if err := xml.Unmarshal([]byte(render(t, JUnit, hostileCheck(t))), &got); err != nil {
		t.Fatal(err)
	}
	s := got.Suite
	if s.Tests != 3 || s.Failures != 1 || s.Errors != 1 || s.Cases[0].Failure.Message != Plain(hostile) ||
		s.Cases[1].Error == nil || s.Cases[2].Failure != nil || s.Cases[2].Error != nil {
		t.Errorf("%+v", s)
	}
}

func TestClustersAreNoFormulas(t *testing.T) {
	a := &analysis.Analysis{Assignments: []analysis.Assignment{
		{Path: "=1+1/a.jpg", Class: "=1+1"}, {Path: "a,b/\"猫\"\n.jpg", Class: "-1", Cluster: 1}, {Path: "\t@x", Class: "-1+1", Cluster: 2},
	}}
	got, err := csv.NewReader(strings.NewReader(render(t, Clusters, a))).ReadAll()
	want := [][]string{{"path", "class", "cluster"}, {"'=1+1/a.jpg", "'=1+1", "0"}, {"a,b/\"猫\"\n.jpg", "-1", "1"}, {"'\t@x", "'-1+1", "2"}}
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestManySkipsOfOneKindHideNoOther(t *testing.T) {
	skipped := append(slices.Repeat([]datasets.Skip{{Path: "a.jpg", Reason: "the file is empty"}}, 5), datasets.Skip{Path: "b.jpg", Reason: "a copy of c.jpg"})
	want := "Skipped 6 files, such as a.jpg (the file is empty); b.jpg (a copy of c.jpg). The report lists them."
	if got := skippedNotes(skipped)[0]; got != want {
		t.Errorf("got %q", got)
	}
}

func TestTextFitsTheTerminal(t *testing.T) {
	for _, result := range []any{stored[analysis.CheckResult](t, "check"), stored[analysis.Ranking](t, "rank")} {
		for _, width := range []int{60, 72, 100} {
			var b strings.Builder
			if err := Text(&b, result, Terminal{Width: width}); err != nil {
				t.Fatal(err)
			}
			for line := range strings.Lines(b.String()) {
				if uniseg.StringWidth(line) > width || strings.Contains(line, "\x1b") {
					t.Errorf("in %d columns: %q", width, line)
				}
			}
		}
	}
}

func TestAFailedSaveChangesNothing(t *testing.T) {
	dir := t.TempDir()
	if err := Save(dir, stored[analysis.Ranking](t, "rank")); err != nil {
		t.Fatal(err)
	}
	if err := os.Mkdir(filepath.Join(dir, "clusters.csv"), 0o777); err != nil {
		t.Fatal(err)
	}
	a := stored[analysis.Analysis](t, "analyze")
	a.Assignments = []analysis.Assignment{{Path: "a.jpg"}}
	if err := Save(dir, a); err == nil {
		t.Fatal("a folder was replaced with a file")
	}
	for _, name := range []string{PageName, "report.json"} {
		if content, err := os.ReadFile(filepath.Join(dir, name)); err != nil || !bytes.Contains(content, []byte("Use good")) {
			t.Errorf("%s is no longer the ranking's: %v", name, err)
		}
	}
}
