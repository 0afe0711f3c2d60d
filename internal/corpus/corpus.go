// Package corpus gives tests the images, networks and reference outputs that aren't part of the project.
// A test that asks for one is skipped without it, except in CI, where it fails.
package corpus

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// Net returns the path of a network in $RMTFEAT_CORPUS/nets, such as "mnist-8.onnx".
func Net(tb testing.TB, file string) string {
	tb.Helper()
	return find(tb, "RMTFEAT_CORPUS", "nets", file)
}

// Fixture returns the path of a file or folder in $RMTFEAT_FIXTURES, which the scripts in tools/ fill.
func Fixture(tb testing.TB, elem ...string) string {
	tb.Helper()
	return find(tb, "RMTFEAT_FIXTURES", elem...)
}

// Data unpacks $RMTFEAT_CORPUS/data/NAME.tar.gz for one test and returns its folder.
func Data(tb testing.TB, name string) string {
	tb.Helper()
	archive, dir := find(tb, "RMTFEAT_CORPUS", "data", name+".tar.gz"), tb.TempDir()
	if out, err := exec.CommandContext(tb.Context(), "tar", "-xzf", archive, "-C", dir).CombinedOutput(); err != nil {
		tb.Fatalf("unpacking %s: %v\n%s", archive, err, out)
	}
	return filepath.Join(dir, name)
}

func find(tb testing.TB, variable string, elem ...string) string {
	tb.Helper()
	missing := tb.Skipf
	if os.Getenv("CI") != "" {
		missing = tb.Fatalf
	}
	root := os.Getenv(variable)
	if root == "" {
		missing("%s is not set", variable)
	}
	path := filepath.Join(root, filepath.Join(elem...))
	if _, err := os.Stat(path); err != nil {
		missing("%s: %v", variable, err)
	}
	return path
}
