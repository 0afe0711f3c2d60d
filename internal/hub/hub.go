// Package hub downloads files from Hugging Face repositories, and keeps them for later runs.
package hub

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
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

	name   string
	folder string
}

// Open lists a revision of the repository owner/name, whose files are kept under cache.
// When the hub can't be reached, or HF_HUB_OFFLINE is set, it uses the last listing that it saw.
func Open(ctx context.Context, cache, name, revision string) (*Repository, error) {
	r := &Repository{name: name, folder: filepath.Join(cache, strings.ReplaceAll(name, "/", "--"))}
	saved := filepath.Join(r.folder, url.PathEscape(revision)+".json")
	err := r.list(ctx, revision)
	if err == nil {
		listing, _ := json.Marshal(r)
		return r, atomicfile.WriteBytes(saved, listing)
	}
	if listing, _ := os.ReadFile(saved); ctx.Err() == nil && json.Unmarshal(listing, r) == nil && isCommit(r.Commit) {
		return r, nil
	}
	return nil, err
}

var isCommit = regexp.MustCompile(`^[0-9a-f]{40}$`).MatchString

func (r *Repository) list(ctx context.Context, revision string) error {
	ctx, cancel := context.WithTimeout(ctx, listingTimeout)
	defer cancel()
	response, err := ask(ctx, http.MethodGet, "/api/models/"+r.name+"/revision/"+url.PathEscape(revision), 0)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	var listing struct {
		SHA      string
		Siblings []struct{ RFilename string }
	}
	if json.NewDecoder(io.LimitReader(response.Body, maxListingBytes)).Decode(&listing) != nil || !isCommit(listing.SHA) {
		return fmt.Errorf("%s doesn't answer as Hugging Face does; check HF_ENDPOINT", response.Request.URL.Host)
	}
	r.Commit = listing.SHA
	for _, file := range listing.Siblings {
		r.Files = append(r.Files, file.RFilename)
	}
	return nil
}

// refusalError is a failure that trying again won't cure.
type refusalError struct{ error }

var client = http.Client{CheckRedirect: func(next *http.Request, earlier []*http.Request) error {
	// net/http would pass the token to a subdomain or another port.
	if first := earlier[0].URL; next.URL.Scheme != first.Scheme || next.URL.Host != first.Host {
		next.Header.Del("Authorization")
	}
	if next.Method == http.MethodHead && next.Response.Header.Get(linkedETag) != "" {
		return http.ErrUseLastResponse // The store adds nothing that HEAD is asked for.
	}
	if len(earlier) >= 10 {
		return errors.New("too many redirects")
	}
	return nil
}}

// ask sends the hub a request for a path, from a byte offset on.
func ask(ctx context.Context, method, path string, offset int64) (*http.Response, error) {
	if slices.Contains([]string{"1", "true", "yes", "on"}, strings.ToLower(os.Getenv("HF_HUB_OFFLINE"))) {
		return nil, refusalError{errors.New("it hasn't been downloaded, and HF_HUB_OFFLINE is set")}
	}
	endpoint := strings.TrimRight(cmp.Or(os.Getenv("HF_ENDPOINT"), "https://huggingface.co"), "/")
	request, err := http.NewRequestWithContext(ctx, method, endpoint+path, nil)
	if err != nil {
		return nil, refusalError{errors.New("HF_ENDPOINT is not a URL")}
	}
	request.Header.Set("Accept-Encoding", "identity")
	if token := strings.TrimSpace(os.Getenv("HF_TOKEN")); token != "" {
		request.Header.Set("Authorization", "Bearer "+token)
	}
	if offset > 0 {
		request.Header.Set("Range", fmt.Sprintf("bytes=%d-", offset))
	}
	response, err := client.Do(request)
	if err != nil { // Unwrapped, since the URL of a redirect holds a signature.
		return nil, fmt.Errorf("can't reach %s: %w", request.URL.Host, errors.Unwrap(err))
	}
	switch response.StatusCode {
	case http.StatusOK, http.StatusFound, http.StatusTemporaryRedirect, http.StatusPartialContent, http.StatusRequestedRangeNotSatisfiable:
		return response, nil
	case http.StatusUnauthorized, http.StatusForbidden, http.StatusNotFound:
		err = refusalError{fmt.Errorf("it is not a file here, and %s answers %q; check the name, and set HF_TOKEN if the model is private or gated",
			request.URL.Host, response.Status)}
	default:
		err = fmt.Errorf("%s answers %q; try again later", request.URL.Host, response.Status)
	}
	response.Body.Close()
	return nil, err
}
