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
func Net(t testing.TB, file string) string {
	t.Helper()
	return find(t, "RMTFEAT_CORPUS", "nets", file)
}

// Fixture returns the path of a file or folder in $RMTFEAT_FIXTURES, which the scripts in tools/ fill.
func Fixture(t testing.TB, elem ...string) string {
	t.Helper()
	return find(t, "RMTFEAT_FIXTURES", elem...)
}

// Data unpacks $RMTFEAT_CORPUS/data/NAME.tar.gz for one test and returns its folder.
func Data(t testing.TB, name string) string {
	t.Helper()
	archive, dir := find(t, "RMTFEAT_CORPUS", "data", name+".tar.gz"), t.TempDir()
	if out, err := exec.CommandContext(t.Context(), "tar", "-xzf", archive, "-C", dir).CombinedOutput(); err != nil {
		t.Fatalf("unpacking %s: %v\n%s", archive, err, out)
	}
	return filepath.Join(dir, name)
}

func find(t testing.TB, variable string, elem ...string) string {
	t.Helper()
	missing := t.Skipf
	if os.Getenv("CI") != "" {
		missing = t.Fatalf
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
