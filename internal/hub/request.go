package hub

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"strconv"
	"time"
)

const (
	attempts     = 4
	maxRedirects = 10
	maxWait      = 5 * time.Minute // the length of the hub's window for rate limits
	linkedETag   = "X-Linked-Etag"
)

// permanentError is a failure that trying again won't cure.
type permanentError struct{ error }

func (e permanentError) Unwrap() error { return e.error }

// deniedError is the hub's answer that something doesn't exist or isn't ours to read. It doesn't always say which.
type deniedError struct{ error }

// busyError is an answer that says when to try again.
type busyError struct {
	error
	wait time.Duration
}

// retry calls try until it succeeds or fails for good, and waits in between for as long as the hub asks.
func (r *Repository) retry(ctx context.Context, try func() error) error {
	var waited time.Duration
	for attempt := 1; ; attempt++ {
		err := try()
		wait := time.Duration(attempt*attempt) * 100 * time.Millisecond
		busy, _ := errors.AsType[busyError](err)
		wait += busy.wait
		waited += wait
		if _, permanent := errors.AsType[permanentError](err); err == nil || permanent || attempt == attempts || waited > maxWait+time.Second {
			return err
		}
		if busy.wait > 0 {
			r.warn(fmt.Sprintf("the hub is busy or limits your requests, so %s waits for %v", r.name, busy.wait))
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(wait):
		}
	}
}

var client = http.Client{CheckRedirect: func(next *http.Request, earlier []*http.Request) error {
	first := earlier[0].URL
	leaves := next.URL.Scheme != first.Scheme || next.URL.Host != first.Host
	if leaves { // net/http would pass the token to a subdomain or another port.
		next.Header.Del("Authorization")
	}
	header := next.Response.Header
	if next.Method == http.MethodHead && (header.Get(linkedETag) != "" || leaves && checksumIn(header) != "") {
		return http.ErrUseLastResponse // The store adds nothing that HEAD is asked for.
	}
	if len(earlier) >= maxRedirects {
		return errors.New("too many redirects")
	}
	return nil
}}

// ask sends the hub a request for a path, from a byte offset on.
func ask(ctx context.Context, method, path string, offset int64) (*http.Response, error) {
	if offline() {
		return nil, permanentError{errors.New("it hasn't been downloaded, and HF_HUB_OFFLINE is set")}
	}
	request, err := http.NewRequestWithContext(ctx, method, endpoint()+path, nil)
	if err != nil {
		return nil, permanentError{errors.New("HF_ENDPOINT is not a URL")}
	}
	request.Header.Set("Accept-Encoding", "identity")
	if token := token(); token != "" {
		request.Header.Set("Authorization", "Bearer "+token)
	}
	if offset > 0 {
		request.Header.Set("Range", fmt.Sprintf("bytes=%d-", offset))
	}
	response, err := client.Do(request)
	if err != nil { // Unwrapped, since the URL of a redirect holds a signature.
		return nil, fmt.Errorf("can't reach %s: %w", request.URL.Host, errors.Unwrap(err))
	}
	answer := fmt.Sprintf("%s answers %q", request.URL.Host, response.Status)
	switch status := response.StatusCode; {
	case status/100 == 2, status == http.StatusRequestedRangeNotSatisfiable, status/100 == 3 && method == http.MethodHead:
		return response, nil
	case status == http.StatusUnauthorized, status == http.StatusForbidden, status == http.StatusNotFound, status == http.StatusGone:
		err = permanentError{deniedError{fmt.Errorf("it is not a file here, and %s; check the name, "+
			"and if the model is private or gated, run `hf auth login` or set HF_TOKEN", answer)}}
	default:
		err = fmt.Errorf("%s; try again later", answer)
		if wait := requestedWait(response.Header); wait > 0 {
			err = busyError{fmt.Errorf("%s; try again in %v", answer, wait), wait}
		}
	}
	response.Body.Close()
	return nil, err
}

var exhaustedLimit = regexp.MustCompile(`\br\s*=\s*0\s*;\s*t\s*=\s*(\d+)`)

// requestedWait reads the hub's own RateLimit header, or Retry-After in seconds or as a date.
func requestedWait(header http.Header) time.Duration {
	var reset string
	if match := exhaustedLimit.FindStringSubmatch(header.Get("Ratelimit")); match != nil {
		reset = match[1]
	}
	after := cmp.Or(reset, header.Get("Retry-After"))
	if date, err := http.ParseTime(after); err == nil {
		return time.Until(date).Round(time.Second)
	}
	seconds, _ := strconv.ParseInt(after, 10, 32) // Anything else asks for no wait.
	return time.Duration(seconds) * time.Second
}
