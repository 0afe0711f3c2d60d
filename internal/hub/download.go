package hub

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/rmtfeat/rmtfeat/internal/atomicfile"
)

const stallTimeout = time.Minute

// Fetch returns the local path of one of the repository's files, and downloads it unless an intact copy is there.
// The path ends in the file's own name.
func (r *Repository) Fetch(ctx context.Context, file string) (string, error) {
	local, err := filepath.Localize(file)
	if err != nil {
		return "", fmt.Errorf("the repository names the unsafe path %q", file)
	}
	path := filepath.Join(r.folder, r.Commit, local)
	if want, err := os.ReadFile(path + ".checksum"); err == nil && matches(path, string(want)) {
		return path, nil
	}
	if theirs := filepath.Join(r.pythonFolder, "snapshots", r.Commit, local); r.pythonFolder != "" && intactSnapshot(theirs) {
		return theirs, nil
	}
	if err := r.retry(ctx, func() error { return r.download(ctx, file, path) }); err != nil {
		return "", fmt.Errorf("downloading %s: %w", file, err)
	}
	return path, nil
}

// intactSnapshot checks a file of huggingface_hub's cache, which is a link to a blob named by its checksum.
// Where there are no links, as on Windows, it is a plain file that has nothing to be checked against.
func intactSnapshot(path string) bool {
	if blob, err := os.Readlink(path); err == nil {
		return matches(path, filepath.Base(blob))
	}
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}

// download continues the partial file, and gives it its name once it is verified.
func (r *Repository) download(ctx context.Context, file, path string) error {
	remote := (&url.URL{Path: "/" + r.name + "/resolve/" + r.Commit + "/" + file}).EscapedPath()
	want, err := checksumOf(ctx, remote)
	if err != nil {
		return err
	}
	if err := atomicfile.WriteBytes(path+".checksum", []byte(want)); err != nil {
		return permanentError{err}
	}
	if r.linkToCopy(file, path, want) {
		return nil
	}
	partial := path + ".partial"
	if err := r.resume(ctx, file, remote, partial); err != nil {
		return err
	}
	if !matches(partial, want) {
		_ = os.Remove(partial) // The next attempt starts afresh.
		err = errors.New("it doesn't match the hub's checksum")
	} else {
		err = os.Rename(partial, path)
	}
	if err != nil && matches(path, want) { // Another run came first.
		return nil
	}
	return err
}

// linkToCopy saves a download when a file came with another commit, as weights do when only the card has changed.
func (r *Repository) linkToCopy(file, path, checksum string) bool {
	var copies []string
	if r.pythonFolder != "" {
		copies = append(copies, filepath.Join(r.pythonFolder, "blobs", checksum))
	}
	commits, _ := os.ReadDir(r.folder) // Without them, the file is downloaded.
	for _, commit := range commits {
		copies = append(copies, filepath.Join(r.folder, commit.Name(), file))
	}
	return slices.ContainsFunc(copies, func(other string) bool {
		target, err := filepath.EvalSymlinks(other)
		return err == nil && matches(target, checksum) && os.Link(target, path) == nil
	})
}

// resume writes the rest of a file. Runs that share a partial file write the same bytes at the same offsets,
// so they need no lock.
func (r *Repository) resume(ctx context.Context, file, remote, partial string) (err error) {
	out, err := os.OpenFile(partial, os.O_WRONLY|os.O_CREATE, 0o666)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, out.Close()) }()
	done, err := out.Seek(0, io.SeekEnd)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	watchdog := time.AfterFunc(stallTimeout, func() { cancel(errors.New("the connection stalled")) })
	defer watchdog.Stop()

	response, err := ask(ctx, http.MethodGet, remote, done)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	switch response.StatusCode {
	case http.StatusRequestedRangeNotSatisfiable:
		return nil
	case http.StatusOK:
		done = 0
	}
	total := max(0, done+response.ContentLength)
	for {
		n, err := io.CopyN(io.NewOffsetWriter(out, done), response.Body, 256<<10)
		done += n
		watchdog.Reset(stallTimeout)
		if r.Progress != nil {
			r.Progress(file, done, total)
		}
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
	}
}
