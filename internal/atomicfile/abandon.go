package atomicfile

import (
	"os"
	"sync"
)

// unfinished holds the temporary files and folders of this process.
var unfinished = struct {
	sync.Mutex
	paths map[string]bool
}{paths: map[string]bool{}}

func track(path string) {
	unfinished.Lock()
	defer unfinished.Unlock()
	unfinished.paths[path] = true
}

func remove(path string) {
	_ = os.RemoveAll(path) // Nothing reads what is left.
	unfinished.Lock()
	defer unfinished.Unlock()
	delete(unfinished.paths, path)
}

// TempDir is [os.MkdirTemp] for a folder that cleanup deletes, and [Abandon] too.
func TempDir(parent, pattern string) (dir string, cleanup func(), err error) {
	if dir, err = os.MkdirTemp(parent, pattern); err != nil {
		return "", nil, err
	}
	track(dir)
	return dir, func() { remove(dir) }, nil
}

// Abandon deletes all that is half written, and then calls exit. No write begins or ends meanwhile.
func Abandon(exit func()) {
	unfinished.Lock()
	defer unfinished.Unlock()
	for path := range unfinished.paths {
		_ = os.RemoveAll(path) // The process ends either way.
	}
	exit()
}
