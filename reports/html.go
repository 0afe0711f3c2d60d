package reports

import (
	"crypto/sha256"
	_ "embed" // The page's assets.
	"encoding/base64"
	"html/template"
	"io"
	"net/http"
	"regexp"
	"strings"
	"sync"

	"github.com/rmtfeat/rmtfeat/reports/internal/figure"
)

var (
	//go:embed assets/page.html
	pageSource string
	//go:embed assets/page.css
	style string
	//go:embed assets/page.js
	script string
)

var pageTemplate = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("page").Funcs(template.FuncMap{
		"plain":   Plain,
		"prose":   prose,
		"svg":     figure.SVG,
		"picture": dataURL,
	}).Parse(pageSource))
})

// HTML writes a result as one page that fetches nothing.
func HTML(w io.Writer, result any) error {
	p, err := layOut(result)
	if err != nil {
		return err
	}
	// The page's policy lets only this script run. Browsers hash it with Unix line ends, whatever git checked out.
	hash := sha256.Sum256([]byte(strings.ReplaceAll(script, "\r", "")))
	return pageTemplate().Execute(w, struct {
		page
		Style      template.CSS
		Script     template.JS
		ScriptHash string
	}{p, template.CSS(style), template.JS(script), "sha256-" + base64.StdEncoding.EncodeToString(hash[:])})
}

var flagName = regexp.MustCompile(`\B--[a-z][-a-z]*`)

// prose escapes a sentence, and sets the flags that it names as code, which a line's end can't split.
func prose(text string) template.HTML {
	return template.HTML(flagName.ReplaceAllString(template.HTMLEscapeString(Plain(text)), "<code>$0</code>"))
}

func dataURL(image []byte) template.URL {
	return template.URL("data:" + http.DetectContentType(image) + ";base64," + base64.StdEncoding.EncodeToString(image))
}
