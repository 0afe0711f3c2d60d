// Package atomicfile replaces files so that a reader sees the old content or the new, never a part.
// It stands in for renameio, which doesn't build on Windows.
package atomicfile

import (
	"bufio"
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
)

// Write replaces the file at path with what fill writes, creating its folder if need be.
// On any error, or if the process dies, the earlier file stays as it was.
// A link is followed, and a device or a pipe is written in place.
func Write(path string, fill func(io.Writer) error) error {
	s, err := stage(path, fill)
	defer s.discard()
	if err != nil {
		return err
	}
	return commit(s)
}

// WriteBytes is [Write] for content that is already in memory.
func WriteBytes(path string, data []byte) error { return WriteAll(map[string][]byte{path: data}) }

// WriteAll writes files that belong together, by path. It replaces none until all are on the disk.
func WriteAll(files map[string][]byte) error {
	var all []staged
	for _, path := range slices.Sorted(maps.Keys(files)) {
		s, err := stage(path, func(w io.Writer) error {
			_, err := w.Write(files[path])
			return err
		})
		defer s.discard()
		if err != nil {
			return err
		}
		all = append(all, s)
	}
	return commit(all...)
}

// Check finds out, before long work, whether path could be written. It leaves nothing behind.
func Check(path string) error {
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		return failure(path, errors.New("it is a folder"))
	} else if err == nil && !info.Mode().IsRegular() {
		return nil
	}
	dir := filepath.Dir(path)
	for _, err := os.Lstat(dir); os.IsNotExist(err) && dir != filepath.Dir(dir); _, err = os.Lstat(dir) {
		dir = filepath.Dir(dir)
	}
	probe, err := os.MkdirTemp(dir, temporaryPrefix)
	if err != nil {
		return failure(path, err)
	}
	return os.Remove(probe)
}

const temporaryPrefix = ".rmtfeat-"

// staged is complete content that waits under a temporary name. It has none if it was written in place.
type staged struct{ path, temporary string }

func stage(path string, fill func(io.Writer) error) (staged, error) {
	old, err := os.Stat(path)
	exists := err == nil
	if exists && !old.Mode().IsRegular() {
		file, err := os.OpenFile(path, os.O_WRONLY, 0)
		if err == nil {
			err = cmp.Or(buffered(file, fill), file.Close())
		}
		return staged{}, failure(path, err)
	}
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return staged{}, failure(path, err)
	}
	s := staged{path, filepath.Join(filepath.Dir(path), temporaryPrefix+rand.Text()+".tmp")}
	track(s.temporary)
	file, err := os.OpenFile(s.temporary, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return s, failure(path, err)
	}
	if exists {
		_ = file.Chmod(old.Mode().Perm()) // Some file systems have no modes.
	}
	return s, failure(path, cmp.Or(buffered(file, fill), file.Sync(), file.Close()))
}

// commit gives the files their names. [Abandon] can't come between two of them.
func commit(files ...staged) error {
	unfinished.Lock()
	defer unfinished.Unlock()
	for _, s := range files {
		if s.temporary == "" {
			continue
		}
		if err := os.Rename(s.temporary, s.path); err != nil {
			return failure(s.path, err)
		}
	}
	return nil
}

func (s staged) discard() {
	if s.temporary != "" {
		remove(s.temporary) // After a commit it is gone already.
	}
}

func buffered(file io.Writer, fill func(io.Writer) error) error {
	w := bufio.NewWriterSize(file, 1<<16)
	if err := fill(w); err != nil {
		return err
	}
	return w.Flush()
}

// failure names the user's file in place of the temporary one.
func failure(path string, err error) error {
	if err == nil {
		return nil
	}
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	return fmt.Errorf("can't write %s: %w", path, err)
}
