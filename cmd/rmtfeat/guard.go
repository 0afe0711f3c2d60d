package main

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/rmtfeat/rmtfeat/internal/atomicfile"
	"github.com/rmtfeat/rmtfeat/internal/onnx"
	"github.com/rmtfeat/rmtfeat/models"
)

// An outputKind is a kind of file that a command writes. A rerun may replace a file of the same kind, and no other.
type outputKind struct {
	name string                 // As in "a JUnit report".
	ours func(path string) bool // It reports whether the existing file is one that rmtfeat wrote.

	within    string // The file's name, if the flag names its folder.
	extension string // The file's extension, if the flag names a file beside it.
	onlyWith  string // A boolean flag without which the file is read, and not written.
	stale     bool   // The command doesn't write this file, but deletes one that is ours.
}

var (
	junitFile    = outputKind{name: "a JUnit report", ours: headMatches(`<testsuite name="rmtfeat `)}
	markdownFile = outputKind{name: "a job summary", ours: headMatches(`^### rmtfeat `)}
	baselineFile = outputKind{name: "a baseline", ours: headMatches(`"rmtfeat baseline"`), onlyWith: "update"}
)

// headMatches recognises a text file by a regular expression on its first 4 kB.
func headMatches(pattern string) func(path string) bool {
	return func(path string) bool {
		file, err := os.Open(path)
		if err != nil {
			return false
		}
		defer file.Close()
		head, err := io.ReadAll(io.LimitReader(file, 4096))
		return err == nil && regexp.MustCompile(pattern).Match(head)
	}
}

// onnxWithOutput recognises an ONNX file that rmtfeat built, by the name of an output.
func onnxWithOutput(name string) func(path string) bool {
	return func(path string) bool {
		model, err := onnx.Load(path)
		return err == nil && model.Producer == "rmtfeat" &&
			slices.ContainsFunc(model.Outputs, func(output onnx.Value) bool { return output.Name == name })
	}
}

// outputValue is the value of a flag that names an output.
type outputValue struct {
	pflag.Value
	kinds []outputKind
}

// protect declares that a flag of the command names files of these kinds, which guardOutputs then checks.
func protect(cmd *cobra.Command, flag string, kinds ...outputKind) {
	f := cmd.Flags().Lookup(flag)
	f.Value = outputValue{f.Value, kinds}
}

// A namedFile is a path from the command line. Its kind is set if it is an output.
type namedFile struct {
	source string // The flag, or "an argument".
	path   string
	kind   outputKind
}

// guardOutputs runs before every command. It refuses an output that can't be written, or that would
// take the place of an input, of another output, or of any file that isn't an earlier output of its kind.
func guardOutputs(cmd *cobra.Command, args []string) error {
	inputs, outputs := namedFiles(cmd, args)
	for i, output := range outputs {
		if err := output.check(inputs, outputs[:i]); err != nil {
			return fmt.Errorf("%w; give %s another name", err, output.source)
		}
	}
	return nil
}

// namedFiles takes every given value that isn't an output for a possible input, so that a new flag needs no declaring.
func namedFiles(cmd *cobra.Command, args []string) (inputs, outputs []namedFile) {
	for _, arg := range args {
		inputs = append(inputs, namedFile{source: "an argument", path: arg})
	}
	cmd.Flags().VisitAll(func(f *pflag.Flag) {
		source, values := "--"+f.Name, []string{f.Value.String()}
		if list, ok := f.Value.(pflag.SliceValue); ok {
			values = list.GetSlice()
		}
		before := len(outputs)
		if output, ok := f.Value.(outputValue); ok && values[0] != "" {
			for _, kind := range output.kinds {
				if kind.onlyWith == "" || cmd.Flag(kind.onlyWith).Value.String() == "true" {
					outputs = append(outputs, namedFile{source, withExtension(filepath.Join(values[0], kind.within), kind.extension), kind})
				}
			}
		}
		if f.Changed && len(outputs) == before {
			for _, value := range values {
				inputs = append(inputs, namedFile{source: source, path: value})
			}
		}
	})
	return inputs, outputs
}

// withExtension gives a path another extension, unless that is empty.
func withExtension(path, extension string) string {
	if extension == "" {
		return path
	}
	return strings.TrimSuffix(path, filepath.Ext(path)) + extension
}

func (f namedFile) check(inputs, earlierOutputs []namedFile) error {
	info, err := os.Stat(f.path)
	if err == nil && !info.Mode().IsRegular() && !info.IsDir() {
		return nil // A device or a pipe loses nothing.
	}
	holdsData := err == nil && !info.IsDir() && info.Size() > 0
	if f.kind.stale && (!holdsData || !f.kind.ours(f.path)) {
		return nil
	}
	for _, input := range inputs {
		if holdsData && input.includes(f.path) {
			return fmt.Errorf("%s is an input, given as %s, and would be lost", f.path, input.source)
		}
	}
	for _, other := range earlierOutputs {
		if resolved(other.path) == resolved(f.path) {
			return fmt.Errorf("%s and %s would both write %s", other.source, f.source, f.path)
		}
	}
	if holdsData && !f.kind.ours(f.path) {
		return fmt.Errorf("%s exists and is not %s that rmtfeat wrote, so it won't be replaced", f.path, f.kind.name)
	}
	return atomicfile.Check(f.path)
}

// includes reports whether an input stands for the file: by name, as MODEL:LAYER, by a pattern, or as a folder of models or features.
func (f namedFile) includes(path string) bool {
	names, _ := filepath.Glob(f.path) // A malformed pattern is a plain name.
	names = append(names, f.path, models.ParseSpec(f.path).Path)
	if extension := map[string]string{"--model": ".onnx", "--features": ".npz"}[f.source]; extension == filepath.Ext(path) {
		names = append(names, filepath.Join(f.path, filepath.Base(path)))
	}
	target, err := os.Stat(path)
	return err == nil && slices.ContainsFunc(names, func(name string) bool {
		info, err := os.Stat(name)
		return err == nil && os.SameFile(info, target)
	})
}

// resolved returns the absolute path without links, as far as it exists.
func resolved(path string) string {
	if absolute, err := filepath.Abs(path); err == nil {
		path = absolute
	}
	if target, err := filepath.EvalSymlinks(path); err == nil {
		return target
	}
	if parent := filepath.Dir(path); parent != path {
		return filepath.Join(resolved(parent), filepath.Base(path))
	}
	return path
}
