package reports

import (
	"bytes"
	"crypto/sha256"
	_ "embed" // The page's assets.
	"encoding/base64"
	"html/template"
	"io"
	"net/http"
	"regexp"
	"slices"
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

// maxPageBytes is the size that a page stays under, so that it opens at once and can be mailed.
const maxPageBytes = 3_000_000

// HTML writes a result as one page that fetches nothing.
func HTML(w io.Writer, result any) error {
	p, err := layOut(result)
	if err != nil {
		return err
	}
	html, err := p.html()
	if err == nil && len(html) >= maxPageBytes {
		if err = p.shed(len(html) - maxPageBytes + 1); err == nil {
			html, err = p.html()
		}
	}
	if err == nil {
		_, err = w.Write(html)
	}
	return err
}

func (p *page) html() ([]byte, error) {
	return execute("page", struct {
		page
		Style      template.CSS
		Script     template.JS
		ScriptHash string
	}{*p, template.CSS(style), template.JS(script), scriptHash(script)})
}

func execute(name string, data any) ([]byte, error) {
	var html bytes.Buffer
	err := pageTemplate().ExecuteTemplate(&html, name, data)
	return html.Bytes(), err
}

// shed empties the largest panels, and says so in them, until the page is smaller by this many bytes.
// Every gallery and figure is bounded, so it takes very long names to come to this.
func (p *page) shed(excess int) error {
	const excuse = "This is left out to keep the page small; " + JSONName + " has what it would show."
	var panels []*panel
	sizes := map[*panel]int{}
	for _, s := range p.Sections {
		for i := range s.Panels {
			content, err := execute("content", s.Panels[i])
			if err != nil {
				return err
			}
			panels = append(panels, &s.Panels[i])
			sizes[&s.Panels[i]] = len(content)
		}
	}
	slices.SortStableFunc(panels, func(a, b *panel) int { return sizes[b] - sizes[a] })
	for _, largest := range panels {
		if excess <= 0 {
			break
		}
		excess -= sizes[largest] - 2*len(excuse) // The excuse, and room for its markup.
		*largest = panel{ID: largest.ID, Title: largest.Title, Wide: true, Caption: excuse}
	}
	return nil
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
