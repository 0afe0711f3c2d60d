package hub

import (
	"cmp"
	"context"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/rmtfeat/rmtfeat/internal/atomicfile"
)

const (
	attempts     = 4
	stallTimeout = time.Minute
	linkedETag   = "X-Linked-Etag"
)

// Fetch returns the local path of one of the repository's files, and downloads it unless an intact copy is there.
// Files keep their places relative to each other.
func (r *Repository) Fetch(ctx context.Context, file string) (string, error) {
	local, err := filepath.Localize(file)
	if err != nil {
		return "", fmt.Errorf("the repository lists the unsafe path %q", file)
	}
	path := filepath.Join(r.folder, r.Commit, local)
	if want, err := os.ReadFile(path + ".checksum"); err == nil && matches(path, string(want)) {
		return path, nil
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return "", err
	}
	for attempt := range attempts {
		time.Sleep(time.Duration(attempt*attempt) * 100 * time.Millisecond)
		err = r.download(ctx, file, path)
		if _, refused := errors.AsType[refusalError](err); err == nil || refused || ctx.Err() != nil {
			break
		}
	}
	if err != nil {
		return "", fmt.Errorf("downloading %s: %w", file, err)
	}
	return path, nil
}

// download continues the partial file, and gives it its name once it is verified.
func (r *Repository) download(ctx context.Context, file, path string) error {
	partial := path + ".partial"
	want, err := r.resume(ctx, file, partial)
	if err != nil {
		return err
	}
	if !matches(partial, want) && !matches(path, want) {
		_ = os.Remove(partial) // The next attempt starts afresh.
		return errors.New("it doesn't match the hub's checksum")
	}
	if err := atomicfile.WriteBytes(path+".checksum", []byte(want)); err != nil {
		return err
	}
	if err := os.Rename(partial, path); err != nil && !matches(path, want) { // Another run may have come first.
		return err
	}
	return nil
}

// resume writes the rest of a file and returns the checksum that the hub gives for it.
// Runs that share a partial file write the same bytes at the same offsets, so they need no lock.
func (r *Repository) resume(ctx context.Context, file, partial string) (checksum string, err error) {
	out, err := os.OpenFile(partial, os.O_WRONLY|os.O_CREATE, 0o666)
	if err != nil {
		return "", err
	}
	defer func() { err = errors.Join(err, out.Close()) }()
	done, err := out.Seek(0, io.SeekEnd)
	if err != nil {
		return "", err
	}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	watchdog := time.AfterFunc(stallTimeout, func() { cancel(errors.New("the connection stalled")) })
	defer watchdog.Stop()

	remote := (&url.URL{Path: "/" + r.name + "/resolve/" + r.Commit + "/" + file}).EscapedPath()
	if checksum, err = checksumOf(ctx, remote); err != nil {
		return "", err
	}
	response, err := ask(ctx, http.MethodGet, remote, done)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	switch response.StatusCode {
	case http.StatusRequestedRangeNotSatisfiable:
		return checksum, nil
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
			return checksum, nil
		} else if err != nil {
			return "", err
		}
	}
}

// checksumOf returns the SHA-256 of a large file, which comes with the redirect to its store, or the Git
// object name of a small one. It asks with HEAD, as Hugging Face's client does: mirrors may not say on a GET.
func checksumOf(ctx context.Context, remote string) (string, error) {
	response, err := ask(ctx, http.MethodHead, remote, 0)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	tag := strings.Trim(strings.TrimPrefix(cmp.Or(response.Header.Get(linkedETag), response.Header.Get("ETag")), "W/"), `"`)
	if sum, err := hex.DecodeString(tag); err != nil || len(sum) != sha1.Size && len(sum) != sha256.Size {
		return "", refusalError{errors.New("the server gives no checksum to verify it by; check HF_ENDPOINT")}
	}
	return tag, nil
}

func matches(path, checksum string) bool {
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	hash := sha256.New()
	if info, err := file.Stat(); err == nil && len(checksum) == 2*sha1.Size {
		hash = sha1.New()
		fmt.Fprintf(hash, "blob %d\x00", info.Size())
	}
	_, err = io.Copy(hash, file)
	return err == nil && strings.EqualFold(hex.EncodeToString(hash.Sum(nil)), checksum)
}
