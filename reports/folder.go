package reports

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"

	"github.com/rmtfeat/rmtfeat/analysis"
	"github.com/rmtfeat/rmtfeat/internal/atomicfile"
)

// The names of the files in a report's folder.
const (
	PageName        = "report.html"
	JSONName        = "report.json"
	ClustersName    = "clusters.csv"
	PredictionsName = "predictions.csv"
)

// A File is one that a report's folder may hold.
type File struct {
	Name string
	head *regexp.Regexp // It matches the start of what any release wrote under this name.
}

// Files lists all that a report's folder may hold.
var Files = []File{
	{PageName, regexp.MustCompile(`<title>rmtfeat `)},
	{JSONName, regexp.MustCompile(`^\{\r?\n  "schema": \d+,\r?\n`)},
	{ClustersName, regexp.MustCompile(`^path,class,cluster\r?\n`)},
	{PredictionsName, regexp.MustCompile(`^path,class,predicted,confidence,suspicion\r?\n`)},
}

// Ours reports whether the file at path is this file of an earlier report.
func (f File) Ours(path string) bool {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return false
	}
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	head, err := io.ReadAll(io.LimitReader(file, 4096))
	return err == nil && f.head.Match(head)
}

// writers returns how to write each file of a result's report, by name.
func writers(result any) map[string]func(io.Writer) error {
	files := map[string]func(io.Writer) error{
		PageName: func(w io.Writer) error { return HTML(w, result) },
		JSONName: func(w io.Writer) error { return JSON(w, result) },
	}
	a, _ := result.(*analysis.Analysis)
	if g, ok := result.(*analysis.GeneratorAnalysis); ok {
		a = g.Analysis
	}
	if a != nil && len(a.Assignments) > 0 {
		files[ClustersName] = func(w io.Writer) error { return Clusters(w, a) }
	}
	if a != nil && a.Mistakes != nil && len(a.Mistakes.Outcomes) > 0 {
		files[PredictionsName] = func(w io.Writer) error { return Predictions(w, a) }
	}
	return files
}

// Save writes report.html and report.json to a folder, and for an analysis clusters.csv and predictions.csv.
// It replaces an earlier report, deleting those of its files that this one lacks, and touches nothing else.
// If it can't write every file, the earlier report stays as it was.
func Save(dir string, result any) error {
	writers, contents := writers(result), map[string][]byte{}
	var stale []string
	for _, file := range Files {
		path, write := filepath.Join(dir, file.Name), writers[file.Name]
		if write == nil {
			if file.Ours(path) {
				stale = append(stale, path)
			}
			continue
		}
		if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() && info.Size() > 0 && !file.Ours(path) {
			return fmt.Errorf("%s is not part of an earlier report, so it won't be replaced: %w", path, fs.ErrExist)
		}
		var content bytes.Buffer
		if err := write(&content); err != nil {
			return fmt.Errorf("rendering %s: %w", file.Name, err)
		}
		contents[path] = content.Bytes()
	}
	err := atomicfile.WriteAll(contents)
	if err != nil {
		return err
	}
	for _, path := range stale {
		err = errors.Join(err, os.Remove(path))
	}
	return err
}
