package atomicfile

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"syscall"
	"testing"
)

func wantOnly(t *testing.T, path, content string) {
	t.Helper()
	if got, err := os.ReadFile(path); err != nil || string(got) != content {
		t.Errorf("%s holds %q, %v; want %q", path, got, err, content)
	}
	if entries, _ := os.ReadDir(filepath.Dir(path)); len(entries) != 1 {
		t.Errorf("the folder holds %v", entries)
	}
}

func TestFailureKeepsTheOldFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "new", "a")
	if err := errors.Join(Check(path), WriteBytes(path, []byte("old"))); err != nil {
		t.Fatal(err)
	}
	err := Write(path, func(w io.Writer) error {
		_, _ = w.Write(make([]byte, 1<<20))
		return syscall.ENOSPC
	})
	if !errors.Is(err, syscall.ENOSPC) {
		t.Errorf("got %v", err)
	}
	wantOnly(t, path, "old")

	impossible := filepath.Join(path, "b")
	if WriteAll(map[string][]byte{path: []byte("new"), impossible: nil}) == nil || Check(impossible) == nil {
		t.Error("a file was taken for a folder")
	}
	wantOnly(t, path, "old")
}

func TestLinksModesAndDevicesSurvive(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("links need a privilege")
	}
	target, link := filepath.Join(t.TempDir(), "target"), filepath.Join(t.TempDir(), "link")
	if err := errors.Join(os.WriteFile(target, nil, 0o600), os.Symlink(target, link), WriteBytes(link, []byte("new"))); err != nil {
		t.Fatal(err)
	}
	wantOnly(t, target, "new")
	if info, _ := os.Stat(target); info.Mode().Perm() != 0o600 {
		t.Errorf("a private file became %v", info.Mode())
	}

	pipe, end, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer pipe.Close()
	if err := errors.Join(WriteBytes(fmt.Sprint("/dev/fd/", end.Fd()), []byte("piped")), end.Close()); err != nil {
		t.Fatal(err)
	}
	if got, _ := io.ReadAll(pipe); string(got) != "piped" {
		t.Errorf("the pipe carried %q", got)
	}
}

func TestAbandonLeavesOnlyFinishedFiles(t *testing.T) {
	path := filepath.Join(t.TempDir(), "a")
	_, cleanup, err := TempDir(filepath.Dir(path), "scratch")
	if err = errors.Join(err, WriteBytes(path, []byte("old"))); err != nil {
		t.Fatal(err)
	}
	defer cleanup()
	if runtime.GOOS == "windows" {
		t.Skip("an open file can't be deleted")
	}
	err = Write(path, func(io.Writer) error {
		Abandon(func() { wantOnly(t, path, "old") })
		return nil
	})
	if err == nil {
		t.Error("an abandoned file was committed")
	}
}
