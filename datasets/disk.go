package datasets

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// disk is a folder of the operating system. Unlike [os.DirFS] it opens names that aren't UTF-8,
// and a manifest's paths that lead out of its folder.
type disk string

func (d disk) path(name string) string {
	if name = filepath.FromSlash(name); filepath.IsAbs(name) {
		return name
	}
	return string(d) + string(filepath.Separator) + name // Join would cancel ".." against a link.
}

func (d disk) Open(name string) (fs.File, error)      { return os.Open(d.path(name)) }
func (d disk) Stat(name string) (fs.FileInfo, error)  { return os.Stat(d.path(name)) }
func (d disk) Lstat(name string) (fs.FileInfo, error) { return os.Lstat(d.path(name)) }
func (d disk) ReadLink(name string) (string, error)   { return os.Readlink(d.path(name)) }

// openRegular opens a file within the size limit, and never a pipe or a device, which could block.
func openRegular(fsys fs.FS, name string) (file fs.File, size int64, err error) {
	info, err := fs.Stat(fsys, name)
	switch {
	case err != nil:
		if _, linkErr := fs.ReadLink(fsys, name); linkErr == nil {
			return nil, 0, brokenLink(err)
		}
		return nil, 0, withoutPath(err)
	case !info.Mode().IsRegular():
		return nil, 0, errors.New("it isn't a file")
	case info.Size() > MaxFileBytes:
		return nil, 0, fmt.Errorf("the file is over the limit of %d MiB", MaxFileBytes>>20)
	}
	file, err = fsys.Open(name)
	return file, info.Size(), withoutPath(err)
}

func readFile(fsys fs.FS, name string) ([]byte, error) {
	file, size, err := openRegular(fsys, name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	data := make([]byte, size)
	_, err = io.ReadFull(file, data)
	return data, withoutPath(err)
}
