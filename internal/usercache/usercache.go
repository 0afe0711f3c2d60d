// Package usercache says where rmtfeat keeps what it can fetch or compute again.
package usercache

import (
	"fmt"
	"os"
	"path/filepath"
)

// Downloads is the subfolder for models from the hub.
const Downloads = "hub"

// Folder returns the folder that RMTFEAT_CACHE names, or else rmtfeat in the user's cache folder.
func Folder() (string, error) {
	if dir := os.Getenv("RMTFEAT_CACHE"); dir != "" {
		return dir, nil
	}
	dir, err := os.UserCacheDir()
	if err != nil {
		return "", fmt.Errorf("there is no folder for the cache (%w); set RMTFEAT_CACHE", err)
	}
	return filepath.Join(dir, "rmtfeat"), nil
}
