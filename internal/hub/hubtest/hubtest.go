// Package hubtest is a stand-in for Hugging Face, for tests.
package hubtest

import (
	"bytes"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"path"
	"strings"
	"testing"
	"time"
)

// Commit is the revision of every repository.
const Commit = "0123456789abcdef0123456789abcdef01234567"

// Serve points HF_ENDPOINT at a server whose repositories are the folders owner/name of files. Like the hub,
// it serves JSON files itself and redirects to a second server for the others. Both go through wrap, if it is set.
func Serve(t *testing.T, files fs.FS, wrap func(http.Handler) http.Handler) {
	t.Helper()
	start := func(handler http.Handler) string {
		if wrap != nil {
			handler = wrap(handler)
		}
		server := httptest.NewServer(handler)
		t.Cleanup(server.Close)
		return server.URL
	}
	store := start(http.StripPrefix("/store", http.FileServerFS(files)))
	hub := http.NewServeMux()
	hub.HandleFunc("/api/models/{owner}/{name}/revision/{revision}", func(w http.ResponseWriter, r *http.Request) {
		repository := r.PathValue("owner") + "/" + r.PathValue("name")
		var siblings []map[string]string
		err := fs.WalkDir(files, repository, func(file string, entry fs.DirEntry, err error) error {
			if err == nil && !entry.IsDir() {
				siblings = append(siblings, map[string]string{"rfilename": strings.TrimPrefix(file, repository+"/")})
			}
			return err
		})
		if err != nil {
			w.WriteHeader(http.StatusUnauthorized)
		}
		_ = json.NewEncoder(w).Encode(map[string]any{"sha": Commit, "siblings": siblings})
	})
	hub.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) {
		file := strings.Replace(r.URL.Path[1:], "/resolve/"+Commit, "", 1)
		switch content, err := fs.ReadFile(files, file); {
		case err != nil:
			http.NotFound(w, r)
		case path.Ext(file) == ".json":
			w.Header().Set("ETag", fmt.Sprintf(`"%x"`, sha1.Sum(fmt.Appendf(nil, "blob %d\x00%s", len(content), content))))
			http.ServeContent(w, r, file, time.Time{}, bytes.NewReader(content))
		default:
			w.Header().Set("X-Linked-Etag", fmt.Sprintf(`"%x"`, sha256.Sum256(content)))
			http.Redirect(w, r, store+"/store/"+file, http.StatusFound)
		}
	})
	t.Setenv("HF_ENDPOINT", start(hub))
	t.Setenv("HF_HOME", t.TempDir())
	for name := range strings.FieldsSeq("HF_HUB_OFFLINE TRANSFORMERS_OFFLINE HF_HUB_CACHE HUGGINGFACE_HUB_CACHE " +
		"HF_TOKEN HUGGING_FACE_HUB_TOKEN HF_TOKEN_PATH HF_HUB_DISABLE_IMPLICIT_TOKEN") {
		t.Setenv(name, "")
	}
}
