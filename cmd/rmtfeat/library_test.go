package main

import (
	"encoding/json"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
)

// libraryFiles returns the text of each Go file outside cmd, bench and tools, by its path from the module's root.
func libraryFiles(t *testing.T) map[string]string {
	t.Helper()
	root, files := os.DirFS("../.."), map[string]string{}
	err := fs.WalkDir(root, ".", func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && (slices.Contains([]string{"cmd", "bench", "tools"}, path) || path != "." && path[0] == '.'):
			return fs.SkipDir
		case strings.HasSuffix(path, ".go"):
			text, err := fs.ReadFile(root, path)
			files[path] = string(text)
			return err
		}
		return nil
	})
	if err != nil || len(files) == 0 {
		t.Fatal("found no library:", err)
	}
	return files
}

func hasFlag(cmd *cobra.Command, name string) bool {
	return cmd.Flag(name) != nil || slices.ContainsFunc(cmd.Commands(), func(child *cobra.Command) bool { return hasFlag(child, name) })
}

func TestTheLibraryNamesNoFlag(t *testing.T) {
	root, flag := rootCommand(), regexp.MustCompile(`--([a-z][a-z-]*)`)
	for path, text := range libraryFiles(t) {
		if strings.HasSuffix(path, "_test.go") {
			continue
		}
		positions := token.NewFileSet()
		file, err := parser.ParseFile(positions, path, text, 0)
		if err != nil {
			t.Fatal(err)
		}
		for node := range ast.Preorder(file) {
			literal, ok := node.(*ast.BasicLit)
			if !ok {
				continue
			}
			for _, match := range flag.FindAllStringSubmatch(literal.Value, -1) {
				if hasFlag(root, match[1]) {
					t.Errorf("%s names %s: use an adviser for an error, or reports.SpellOption in a report", positions.Position(literal.Pos()), match[0])
				}
			}
		}
	}
}

// TestExamplesCompileWhenCopiedOut builds each file of examples alone, without the tests that lie beside it.
// A Go snippet of the manual must be a whole file, which is built too, or else some lines of an example.
func TestExamplesCompileWhenCopiedOut(t *testing.T) {
	sources, examples := map[string]string{}, ""
	collapse := func(code string) string { return strings.Join(strings.Fields(code), " ") }
	for path, text := range libraryFiles(t) {
		if strings.HasSuffix(path, "_test.go") && strings.Contains(text, "\nfunc Example") && !strings.Contains(path, "internal/") {
			sources[path] = text
			examples += collapse(text)
		}
	}
	for page, text := range manual(t) {
		for i, match := range regexp.MustCompile("(?ms)^ *```go\n(.*?)^ *```").FindAllStringSubmatch(text, -1) {
			if snippet := match[1]; strings.HasPrefix(snippet, "package ") {
				sources[fmt.Sprint(filepath.Base(page), i)] = snippet
			} else if !strings.Contains(examples, collapse(snippet)) {
				t.Errorf("%s has Go code that is neither a whole file nor part of an example:\n%s", page, snippet)
			}
		}
	}

	// An overlay gives each source a package of its own, and lets the build reuse the compiled library.
	dir, overlay := t.TempDir(), map[string]string{}
	write := func(name string, data []byte) string {
		if err := os.WriteFile(filepath.Join(dir, name), data, 0o666); err != nil {
			t.Fatal(err)
		}
		return filepath.Join(dir, name)
	}
	var packages []string
	for path, text := range sources {
		if regexp.MustCompile(`"github.com/rmtfeat/\S*/internal/`).MatchString(text) {
			t.Errorf("%s imports an internal package", path)
		}
		name := strings.NewReplacer("/", "-", ".", "-").Replace(path)
		overlay[filepath.Join("copied", name, "copy.go")] = write(name+".go", []byte(text))
		packages = append(packages, "./copied/"+name)
	}
	encoded, _ := json.Marshal(map[string]any{"Replace": overlay}) // Strings always encode.
	build := exec.CommandContext(t.Context(), "go", append([]string{"build", "-overlay", write("overlay.json", encoded)}, packages...)...)
	if output, err := build.CombinedOutput(); err != nil {
		t.Errorf("%v\n%s", err, output)
	}
}
