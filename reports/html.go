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
		"name":    func(name string) string { return shortened(Plain(name)) },
		"text":    breakable,
		"prose":   prose,
		"command": command,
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
	return pageTemplate().Execute(w, struct {
		page
		Style      template.CSS
		Script     template.JS
		ScriptHash string
	}{p, template.CSS(style), template.JS(script), scriptHash(script)})
}

// breakable escapes a text, and marks where a line may end in the long names that it holds.
func breakable(text string) template.HTML {
	words := strings.Split(Plain(text), " ")
	for i, word := range words {
		parts := pieces(shortened(word))
		for j, part := range parts {
			parts[j] = template.HTMLEscapeString(part)
		}
		words[i] = strings.Join(parts, "<wbr>")
	}
	return template.HTML(strings.Join(words, " "))
}

var flagName = regexp.MustCompile(`\B--[a-z][-a-z]*`)

// prose is [breakable] for a sentence. It sets the flags that it names as code, which a line's end can't split.
func prose(text string) template.HTML {
	return template.HTML(flagName.ReplaceAllString(string(breakable(text)), "<code>$0</code>"))
}

// command escapes a command whole, since it is to be pasted, and keeps each of its words on one line if it fits.
func command(line string) template.HTML {
	return template.HTML("<code>" + strings.ReplaceAll(template.HTMLEscapeString(Plain(line)), " ", "</code> <code>") + "</code>")
}

func dataURL(image []byte) template.URL {
	return template.URL("data:" + http.DetectContentType(image) + ";base64," + base64.StdEncoding.EncodeToString(image))
}

// scriptHash lets a page's policy run this script alone. Browsers hash it with Unix line ends, whatever git checked out.
func scriptHash(script string) string {
	hash := sha256.Sum256([]byte(strings.ReplaceAll(script, "\r", "")))
	return "sha256-" + base64.StdEncoding.EncodeToString(hash[:])
}
