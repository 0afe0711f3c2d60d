package hub

import (
	"bytes"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/fstest"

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
	r, err := Open(t.Context(), cache, "a/b", "main")
	if err != nil {
		return "", err
	}
	path, err := r.Fetch(t.Context(), file)
	if got, _ := os.ReadFile(path); err == nil && !bytes.Equal(got, files["a/b/"+file].Data) {
		t.Errorf("%s has the wrong content", file)
	}
	return path, err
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
