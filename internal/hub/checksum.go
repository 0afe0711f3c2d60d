package hub

import (
	"cmp"
	"context"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"io"
	"net/http"
	"os"
	"strings"
)

// checksumOf returns the SHA-256 of a large file, which comes with the redirect to its store, or the Git
// object name of a small one. It asks with HEAD, as Hugging Face's client does: mirrors may not say on a GET.
func checksumOf(ctx context.Context, remote string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, stallTimeout)
	defer cancel()
	response, err := ask(ctx, http.MethodHead, remote, 0)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	checksum := checksumIn(response.Header)
	if checksum == "" {
		return "", permanentError{errors.New("the server gives no checksum to verify it by; check HF_ENDPOINT")}
	}
	return checksum, nil
}

func checksumIn(header http.Header) string {
	tag := strings.ToLower(strings.Trim(strings.TrimPrefix(cmp.Or(header.Get(linkedETag), header.Get("ETag")), "W/"), `"`))
	if !isObjectName(tag) {
		return ""
	}
	return tag
}

// matches tells whether a checksum is a file's SHA-256, or its name as a Git object in either of Git's hashes.
func matches(path, checksum string) bool {
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return false
	}
	gives := func(h hash.Hash, prefix string) bool {
		_, err := io.Copy(h, io.MultiReader(strings.NewReader(prefix), io.NewSectionReader(file, 0, info.Size())))
		return err == nil && strings.EqualFold(hex.EncodeToString(h.Sum(nil)), checksum)
	}
	gitHeader := fmt.Sprintf("blob %d\x00", info.Size())
	if len(checksum) == 2*sha1.Size {
		return gives(sha1.New(), gitHeader)
	}
	return gives(sha256.New(), "") || gives(sha256.New(), gitHeader)
}
