package hub

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/fstest"
	"time"

	"github.com/rmtfeat/rmtfeat/internal/hub/hubtest"
)

var files = fstest.MapFS{
	"a/b/config.json":     {Data: []byte("{}")},
	"a/b/onnx/model.onnx": {Data: bytes.Repeat([]byte("weights"), 100_000)},
}

const large = "onnx/model.onnx"

// serve starts a hub that shows each request to intercept first, and answers it unless that returns true.
func serve(t *testing.T, intercept func(w http.ResponseWriter, r *http.Request, toStore bool) (answered bool)) {
	t.Helper()
	hubtest.Serve(t, files, func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if !intercept(w, r, strings.HasPrefix(r.URL.Path, "/store/")) {
				next.ServeHTTP(w, r)
			}
		})
	})
}

// fetch also fails the test if it is handed a wrong file.
func fetch(t *testing.T, cache, file string) (string, error) {
	t.Helper()
	r, err := Open(t.Context(), cache, "a/b", "main", func(message string) { t.Log(message) })
	if err != nil {
		return "", err
	}
	path, err := r.Fetch(t.Context(), file)
	if got, _ := os.ReadFile(path); err == nil && !bytes.Equal(got, files["a/b/"+file].Data) {
		t.Errorf("%s has the wrong content", file)
	}
	if err != nil {
		return "", err
	}
	return path, r.Keep()
}

func mustFetch(t *testing.T, cache, file string) string {
	t.Helper()
	path, err := fetch(t, cache, file)
	if err != nil {
		t.Error(err)
	}
	return path
}

func TestTheTokenGoesToTheHubAlone(t *testing.T) {
	serve(t, func(_ http.ResponseWriter, r *http.Request, toStore bool) bool {
		if sent := r.Header.Get("Authorization") == "Bearer made-up"; sent == toStore {
			t.Errorf("%s: token sent: %t", r.URL, sent)
		}
		return false
	})
	t.Setenv("HF_TOKEN", "made-up")
	mustFetch(t, t.TempDir(), large)
}

func TestAnInterruptedDownloadResumesInALaterRun(t *testing.T) {
	content := files["a/b/"+large].Data
	var broken atomic.Bool
	broken.Store(true)
	serve(t, func(w http.ResponseWriter, r *http.Request, toStore bool) bool {
		switch resumes := r.Header.Get("Range") == "bytes=300000-"; {
		case !toStore || resumes && !broken.Load():
			return false
		case !resumes && broken.Load():
			w.Header().Set("Content-Length", strconv.Itoa(len(content)))
			_, _ = w.Write(content[:300_000])
		default:
			w.WriteHeader(http.StatusForbidden)
		}
		return true
	})
	cache := t.TempDir()
	if _, err := fetch(t, cache, large); err == nil {
		t.Fatal("half a file was accepted")
	}
	broken.Store(false)
	mustFetch(t, cache, large)
}

func TestWrongBytesAreRefused(t *testing.T) {
	serve(t, func(w http.ResponseWriter, _ *http.Request, toStore bool) bool {
		if toStore {
			_, _ = w.Write([]byte("something else"))
		}
		return toStore
	})
	if _, err := fetch(t, t.TempDir(), large); err == nil || !strings.Contains(err.Error(), "checksum") {
		t.Errorf("got %v", err)
	}
}

func TestDamageInTheCacheIsRepaired(t *testing.T) {
	hubtest.Serve(t, files, nil)
	cache := t.TempDir()
	for _, file := range []string{large, "config.json"} {
		path := mustFetch(t, cache, file)
		for _, damaged := range []string{path, path + ".partial"} {
			if err := os.WriteFile(damaged, []byte("xyz"), 0o600); err != nil {
				t.Fatal(err)
			}
		}
		mustFetch(t, cache, file)
	}
}

func TestRunsShareACache(t *testing.T) {
	hubtest.Serve(t, files, nil)
	cache := t.TempDir()
	var runs sync.WaitGroup
	for range 6 {
		runs.Go(func() { mustFetch(t, cache, large) })
	}
	runs.Wait()
}

func TestOffline(t *testing.T) {
	var requests atomic.Int32
	var down atomic.Bool
	serve(t, func(w http.ResponseWriter, _ *http.Request, _ bool) bool {
		requests.Add(1)
		if down.Load() {
			w.WriteHeader(http.StatusBadGateway)
		}
		return down.Load()
	})
	cache := t.TempDir()
	mustFetch(t, cache, large)
	down.Store(true)
	mustFetch(t, cache, large)

	requests.Store(0)
	t.Setenv("HF_HUB_OFFLINE", "1")
	mustFetch(t, cache, large)
	if _, err := fetch(t, t.TempDir(), large); err == nil || !strings.Contains(err.Error(), "HF_HUB_OFFLINE") || requests.Load() > 0 {
		t.Errorf("got %v after %d requests", err, requests.Load())
	}
}

func TestListedPathsStayInTheCache(t *testing.T) {
	hubtest.Serve(t, files, nil)
	if _, err := fetch(t, filepath.Join(t.TempDir(), "cache"), "../../../model.onnx"); err == nil || !strings.Contains(err.Error(), "unsafe") {
		t.Errorf("got %v", err)
	}
}

func write(t *testing.T, path string, content []byte) {
	t.Helper()
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, content, 0o600)); err != nil {
		t.Fatal(err)
	}
}

func isListing(r *http.Request) bool { return strings.HasPrefix(r.URL.Path, "/api/") }

func TestWhereTheTokenComesFrom(t *testing.T) {
	hubtest.Serve(t, files, nil)
	home := t.TempDir()
	t.Setenv("HOME", home)
	t.Setenv("HF_HOME", "")
	t.Setenv("XDG_CACHE_HOME", "")
	// Each source overrides those before it.
	for _, c := range []struct{ variable, value, file, want string }{
		{"HF_TOKEN", "", ".cache/huggingface/token", "usual"},
		{"XDG_CACHE_HOME", "~/xdg", "xdg/huggingface/token", "xdg"},
		{"HF_HOME", "$HOME/hf", "hf/token", "home"},
		{"HF_TOKEN_PATH", "~/secret", "secret", "path"},
		{"HUGGING_FACE_HUB_TOKEN", "older", "", "older"},
		{"HF_TOKEN", " newer\n", "", "newer"},
		{"HF_HUB_DISABLE_IMPLICIT_TOKEN", "1", "", ""},
	} {
		t.Setenv(c.variable, c.value)
		if c.file != "" {
			write(t, filepath.Join(home, c.file), []byte(c.want+"\r\n"))
		}
		if token() != c.want {
			t.Errorf("%+v: another token is taken", c)
		}
	}
}

// downloadWithPython lays out the large file as huggingface_hub does, and returns its blob.
func downloadWithPython(t *testing.T, commit string) string {
	t.Helper()
	content, folder := files["a/b/"+large].Data, filepath.Join(os.Getenv("HF_HOME"), "hub", "models--a--b")
	blob, link := fmt.Sprintf("blobs/%x", sha256.Sum256(content)), filepath.Join(folder, "snapshots", commit, large)
	write(t, filepath.Join(folder, blob), content)
	write(t, filepath.Join(folder, "refs", "main"), []byte(commit))
	if err := errors.Join(os.MkdirAll(filepath.Dir(link), 0o700), os.Symlink("../../../"+blob, link)); err != nil {
		t.Fatal(err)
	}
	return filepath.Join(folder, blob)
}

func TestWhatPythonDownloadedIsUsedIfIntact(t *testing.T) {
	for _, commit := range []string{hubtest.Commit, strings.Repeat("f", 40)} {
		var downloads atomic.Int32
		serve(t, func(_ http.ResponseWriter, _ *http.Request, toStore bool) bool {
			if toStore {
				downloads.Add(1)
			}
			return false
		})
		blob := downloadWithPython(t, commit)
		mustFetch(t, t.TempDir(), large)
		t.Setenv("HF_HUB_OFFLINE", "1")
		mustFetch(t, t.TempDir(), large)
		t.Setenv("HF_HUB_OFFLINE", "")
		write(t, blob, []byte("damaged"))
		before := downloads.Load()
		if mustFetch(t, t.TempDir(), large); before != 0 || downloads.Load() != 1 {
			t.Errorf("%d downloads with an intact blob, and %d in all", before, downloads.Load())
		}
	}
}

func TestRateLimitsAreWaitedOut(t *testing.T) {
	var limitedUntil atomic.Pointer[time.Time]
	serve(t, func(w http.ResponseWriter, _ *http.Request, _ bool) bool {
		first := limitedUntil.CompareAndSwap(nil, new(time.Now().Add(time.Second)))
		if first {
			w.Header().Set("Retry-After", "1")
			w.WriteHeader(http.StatusTooManyRequests)
		} else if time.Now().Before(*limitedUntil.Load()) {
			t.Error("asked again too early")
		}
		return first
	})
	var warnings []string
	_, err := Open(t.Context(), t.TempDir(), "a/b", "main", func(message string) { warnings = append(warnings, message) })
	if err != nil || len(warnings) != 1 || !strings.Contains(warnings[0], "waits for 1s") {
		t.Errorf("got %v, and the warnings %q", err, warnings)
	}
	limitedUntil.Store(nil)
	mustFetch(t, t.TempDir(), large)
}

func TestALongWaitIsReportedInstead(t *testing.T) {
	for _, c := range [][3]string{
		{"Retry-After", "3600", "1h0m0s"},
		{"RateLimit", `"api";r=0;t=600`, "10m0s"},
		{"Retry-After", time.Now().Add(150 * time.Minute).UTC().Format(http.TimeFormat), "in 2h"},
	} {
		serve(t, func(w http.ResponseWriter, _ *http.Request, _ bool) bool {
			w.Header().Set(c[0], c[1])
			w.WriteHeader(http.StatusTooManyRequests)
			return true
		})
		if _, err := fetch(t, t.TempDir(), large); err == nil || !strings.Contains(err.Error(), c[2]) {
			t.Errorf("%v: got %v", c, err)
		}
	}
}

// redirectAs changes the status of the mock's redirects to its store.
type redirectAs struct {
	http.ResponseWriter
	status int
}

func (w redirectAs) WriteHeader(status int) {
	if status == http.StatusFound {
		status = w.status
	}
	w.ResponseWriter.WriteHeader(status)
}

func TestEveryKindOfRedirect(t *testing.T) {
	for _, status := range []int{301, 302, 303, 307, 308} {
		hubtest.Serve(t, files, func(next http.Handler) http.Handler {
			return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				if !r.URL.Query().Has("renamed") && !strings.HasPrefix(r.URL.Path, "/store/") {
					http.Redirect(w, r, r.URL.Path+"?renamed", status)
					return
				}
				next.ServeHTTP(redirectAs{w, status}, r)
			})
		})
		mustFetch(t, t.TempDir(), large)
		mustFetch(t, t.TempDir(), "config.json")
	}
}

func TestRepositoriesInSHA256(t *testing.T) {
	serve(t, func(w http.ResponseWriter, r *http.Request, _ bool) bool {
		if isListing(r) {
			fmt.Fprintf(w, `{"sha": %q}`, strings.Repeat("a", 64))
		} else {
			w.Header().Set("ETag", fmt.Sprintf(`W/"%x"`, sha256.Sum256([]byte("blob 2\x00{}"))))
			fmt.Fprint(w, "{}")
		}
		return true
	})
	mustFetch(t, t.TempDir(), "config.json")
}

func TestAFailedUpdateLeavesTheOfflineCopy(t *testing.T) {
	var updated atomic.Bool
	serve(t, func(w http.ResponseWriter, r *http.Request, _ bool) bool {
		answers := updated.Load() && isListing(r)
		if answers {
			fmt.Fprintf(w, `{"sha": %q}`, strings.Repeat("a", 40)) // The mock has no files of this commit.
		}
		return answers
	})
	cache := t.TempDir()
	mustFetch(t, cache, large)
	updated.Store(true)
	if _, err := fetch(t, cache, large); err == nil {
		t.Error("the old file stood in for the new one")
	}
	t.Setenv("HF_HUB_OFFLINE", "1")
	mustFetch(t, cache, large)
}

func TestAModelThatIsGoneIsAnErrorUnlessPinned(t *testing.T) {
	var gone atomic.Bool
	serve(t, func(w http.ResponseWriter, _ *http.Request, _ bool) bool {
		if gone.Load() {
			w.WriteHeader(http.StatusNotFound)
		}
		return gone.Load()
	})
	cache := t.TempDir()
	mustFetch(t, cache, large)
	if pinned, err := Open(t.Context(), cache, "a/b", hubtest.Commit, func(message string) { t.Log(message) }); err != nil || pinned.Keep() != nil {
		t.Fatal(err)
	}
	gone.Store(true)
	if _, err := fetch(t, cache, large); err == nil || !strings.Contains(err.Error(), "404") || !strings.Contains(err.Error(), "HF_HUB_OFFLINE=1") {
		t.Errorf("got %v", err)
	}
	if _, err := Open(t.Context(), cache, "a/b", hubtest.Commit, func(message string) { t.Log(message) }); err != nil {
		t.Error(err)
	}
	downloadWithPython(t, hubtest.Commit)
	if _, err := Open(t.Context(), t.TempDir(), "a/b", hubtest.Commit, func(message string) { t.Log(message) }); err != nil {
		t.Error(err)
	}
}
