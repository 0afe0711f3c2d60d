// Package hub downloads files from Hugging Face repositories, and keeps them for later runs.
// It shares huggingface_hub's settings and reads its cache, but writes only to a cache of its own.
package hub

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"github.com/rmtfeat/rmtfeat/internal/atomicfile"
)

const (
	maxListingBytes = 32 << 20
	listingTimeout  = 15 * time.Second
)

// Repository is one revision of a repository.
type Repository struct {
	Commit string
	Files  []string
	// Progress, if set, follows each download in bytes. The total is 0 when unknown.
	Progress func(file string, done, total int64) `json:"-"`

	name, revision string
	warn           func(message string)
	folder         string // in our cache
	pythonFolder   string // in huggingface_hub's, or "" if there is none
	kept, fresh    bool   // whether the listing is one that Keep saved, or came from the hub just now
}

// isObjectName matches Git's object names, in SHA-1 or in SHA-256.
var isObjectName = regexp.MustCompile(`^([0-9a-f]{40}|[0-9a-f]{64})$`).MatchString

// Open lists a revision of the repository owner/name, whose files are kept under cache. When the hub can't be
// reached or HF_HUB_OFFLINE is set, it uses the listing that Keep saved, or else what huggingface_hub has downloaded.
// When the hub answers that there is no such model, that is an error, unless a copy of the very commit is here.
// Warn hears of each wait that the hub asks for.
func Open(ctx context.Context, cache, name, revision string, warn func(message string)) (*Repository, error) {
	flat := strings.ReplaceAll(name, "/", "--")
	r := &Repository{name: name, revision: revision, folder: filepath.Join(cache, flat), warn: warn}
	if python := pythonCache(); python != "" {
		r.pythonFolder = filepath.Join(python, "models--"+flat)
	}
	r.kept = r.readKept()
	if r.kept && r.Commit == revision { // A commit never changes.
		return r, nil
	}
	if r.kept || r.readSnapshot() {
		err := r.list(ctx)
		if _, denied := errors.AsType[deniedError](err); denied && r.Commit != revision {
			return nil, fmt.Errorf("%w, or set HF_HUB_OFFLINE=1 to use the copy that was downloaded earlier", err)
		}
		return r, ctx.Err()
	}
	if err := r.retry(ctx, func() error { return r.list(ctx) }); err != nil {
		return nil, err
	}
	return r, nil
}

// MayLack reports whether a file could be on the hub without being among Files. That is so if they are only what
// huggingface_hub has downloaded, unless it has recorded that there is no such file.
func (r *Repository) MayLack(file string) bool {
	_, err := os.Stat(filepath.Join(r.pythonFolder, ".no_exist", r.Commit, file))
	return !r.kept && !r.fresh && err != nil
}

// Keep makes this commit the one that the revision means offline. Call it once the files have proved usable,
// so that a failed update leaves the earlier copy in force.
func (r *Repository) Keep() error {
	if !r.fresh {
		return nil
	}
	listing, _ := json.Marshal(r) // It holds only strings.
	return atomicfile.WriteBytes(r.keptPath(), listing)
}

func (r *Repository) keptPath() string {
	return filepath.Join(r.folder, url.PathEscape(r.revision)+".json")
}

func (r *Repository) readKept() bool {
	listing, err := os.ReadFile(r.keptPath())
	return err == nil && json.Unmarshal(listing, r) == nil && isObjectName(r.Commit)
}

// readSnapshot lists those files of the revision that huggingface_hub has downloaded.
func (r *Repository) readSnapshot() bool {
	if r.pythonFolder == "" {
		return false
	}
	python := os.DirFS(r.pythonFolder)
	r.Commit, r.Files = r.revision, nil
	if ref, err := fs.ReadFile(python, "refs/"+r.revision); err == nil {
		r.Commit = strings.TrimSpace(string(ref))
	}
	snapshot := "snapshots/" + r.Commit
	return isObjectName(r.Commit) && fs.WalkDir(python, snapshot, func(file string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			r.Files = append(r.Files, strings.TrimPrefix(file, snapshot+"/"))
		}
		return err
	}) == nil
}

// list asks the hub for the commit and its files. It changes nothing if it fails.
func (r *Repository) list(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, listingTimeout)
	defer cancel()
	response, err := ask(ctx, http.MethodGet, "/api/models/"+r.name+"/revision/"+url.PathEscape(r.revision), 0)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	var listing struct {
		SHA      string
		Siblings []struct{ RFilename string }
	}
	if json.NewDecoder(io.LimitReader(response.Body, maxListingBytes)).Decode(&listing) != nil || !isObjectName(listing.SHA) {
		return fmt.Errorf("%s doesn't answer as Hugging Face does; check HF_ENDPOINT", response.Request.URL.Host)
	}
	if isObjectName(r.revision) && listing.SHA != r.revision {
		return permanentError{fmt.Errorf("%s offers the commit %s in its place; check HF_ENDPOINT", response.Request.URL.Host, listing.SHA)}
	}
	r.Commit, r.Files, r.fresh = listing.SHA, nil, true
	for _, file := range listing.Siblings {
		r.Files = append(r.Files, file.RFilename)
	}
	return nil
}
