package reports

import (
	"crypto/sha256"
	_ "embed" // The page's assets.
	"encoding/hex"
	"html/template"
	"io"
	"path/filepath"
	"sync"

	"github.com/rmtfeat/rmtfeat/analysis"
)

var (
	//go:embed assets/label.html
	labelSource string
	//go:embed assets/label.css
	labelStyle string
	//go:embed assets/label.js
	labelScript string
)

// LabellingPageMark stands near the start of every page that [LabellingPage] writes.
const LabellingPageMark = `<meta name="generator" content="rmtfeat select">`

var labelTemplate = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("label").Funcs(template.FuncMap{"plain": Plain, "picture": dataURL}).Parse(labelSource))
})

// LabellingPage writes one offline page on which a person labels the images, and saves the file of [ToLabel] filled in.
// The path of that file should be absolute: it keeps the labels of two pages apart.
func LabellingPage(w io.Writer, s *analysis.Selection, path string) error {
	type entry struct {
		Cell   string `json:"cell"`
		Picked string `json:"picked"`
		Key    string `json:"key"`
	}
	entries := make([]entry, len(s.Images))
	for i, image := range s.Images {
		// A browser may give all local pages one storage. This key is one image's on one page, also after the page is written again.
		key := sha256.Sum256(append([]byte(path+"\x00"+image.Path+"\x00"), image.JPEG...))
		entries[i] = entry{noFormula(image.Path), image.Picked, "rmtfeat " + hex.EncodeToString(key[:12])}
	}
	return labelTemplate().Execute(w, map[string]any{
		"File": filepath.Base(path), "Images": s.Images,
		"Data":  map[string]any{"file": filepath.Base(path), "classes": s.Classes, "images": entries},
		"Style": template.CSS(labelStyle), "Script": template.JS(labelScript), "ScriptHash": scriptHash(labelScript),
	})
}
