package hub

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// The variables in this file mean what they mean to huggingface_hub.

func isTrue(value string) bool {
	return slices.Contains([]string{"1", "true", "yes", "on"}, strings.ToLower(value))
}

func offline() bool {
	return isTrue(cmp.Or(os.Getenv("HF_HUB_OFFLINE"), os.Getenv("TRANSFORMERS_OFFLINE")))
}

func endpoint() string {
	return strings.TrimRight(cmp.Or(os.Getenv("HF_ENDPOINT"), "https://huggingface.co"), "/")
}

// inHome returns the configured path, or else a name in Hugging Face's folder. It returns "" if that needs a home folder
// and there is none.
func inHome(configured, name string) string {
	folder := cmp.Or(os.Getenv("HF_HOME"), filepath.Join(cmp.Or(os.Getenv("XDG_CACHE_HOME"), "~/.cache"), "huggingface"))
	path := filepath.Clean(cmp.Or(configured, filepath.Join(folder, name)))
	if rest, ok := strings.CutPrefix(path, "~"+string(filepath.Separator)); ok {
		home, err := os.UserHomeDir()
		if err != nil {
			return ""
		}
		path = filepath.Join(home, rest)
	}
	return os.ExpandEnv(path)
}

func pythonCache() string {
	return inHome(cmp.Or(os.Getenv("HF_HUB_CACHE"), os.Getenv("HUGGINGFACE_HUB_CACHE")), "hub")
}

// token returns that of the environment, or else the one that `hf auth login` saved, or "".
func token() string {
	if isTrue(os.Getenv("HF_HUB_DISABLE_IMPLICIT_TOKEN")) {
		return ""
	}
	saved, _ := os.ReadFile(inHome(os.Getenv("HF_TOKEN_PATH"), "token")) // Most people have none.
	given := cmp.Or(os.Getenv("HF_TOKEN"), os.Getenv("HUGGING_FACE_HUB_TOKEN"))
	return cmp.Or(strings.TrimSpace(given), strings.TrimSpace(string(saved)))
}
