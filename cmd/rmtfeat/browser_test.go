package main

import (
	"context"
	_ "embed"
	"encoding/xml"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/rogpeppe/go-internal/testscript"
)

//go:embed testdata/audit.js
var auditScript string

//go:embed testdata/print.js
var printScript string

const shownTip = `document.querySelector("#tip:not([hidden])")?.textContent ?? ""`

func init() { scriptCommands["browse"] = browseCommand }

// browseCommand is "browse REPORT.html...". It opens each page in Chromium, on a phone, on tablets, on a desktop
// and in print, and fails on anything that a reader would trip over. The pages' visible text becomes stdout.
func browseCommand(ts *testscript.TestScript, _ bool, pages []string) {
	b := newBrowser(ts)
	for _, page := range pages {
		b.audit(page)
	}
	b.failOnFaults()
}

// newBrowser starts Chromium for the rest of the script. Without Chromium it skips that rest, except in CI.
func newBrowser(ts *testscript.TestScript) *browser {
	path, err := exec.LookPath("chromium")
	if err != nil && os.Getenv("CI") == "" {
		ts.Value("T").(testscript.T).Skip("chromium is not on PATH")
	}
	ts.Check(err)
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Minute)
	ts.Defer(cancel)
	// chromedp turns the sandbox off for root, and for no one else.
	ctx, closeBrowser := chromedp.NewContext(ctx, chromedp.WithAllocatorOptions(chromedp.ExecPath(path), chromedp.DisableGPU,
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true)))
	ts.Defer(closeBrowser)
	b := &browser{ctx: ctx, ts: ts}
	ts.Check(chromedp.Listen(ctx, b.hear))
	return b
}

func (b *browser) failOnFaults() {
	b.mu.Lock()
	defer b.mu.Unlock()
	if len(b.faults) > 0 {
		b.ts.Fatalf("%s", strings.Join(b.faults, "\n"))
	}
}

type browser struct {
	ctx context.Context
	ts  *testscript.TestScript

	mu     sync.Mutex
	page   string
	faults []string
}

func (b *browser) fault(faults ...string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, fault := range faults {
		b.faults = append(b.faults, b.page+": "+fault)
	}
}

// hear notes whatever the page fetches or writes to the console.
func (b *browser) hear(event any) {
	switch event := event.(type) {
	case *network.EventRequestWillBeSent:
		if address := event.Request.URL; address != event.DocumentURL && !strings.HasPrefix(address, "data:") {
			b.fault("fetched " + address)
		}
	case *log.EventEntryAdded:
		b.fault("logged " + event.Entry.Text)
	case *runtime.EventExceptionThrown:
		b.fault("threw " + event.ExceptionDetails.Text)
	case *runtime.EventConsoleAPICalled:
		b.fault("wrote to the console")
	}
}

func evaluate[T any](b *browser, expression string) T {
	value, err := chromedp.Run(b.ctx, chromedp.Evaluate[T](expression))
	b.ts.Check(err)
	return value
}

func (b *browser) audit(page string) {
	b.mu.Lock()
	b.page = page
	b.mu.Unlock()
	path := b.ts.MkAbs(page)
	if len(b.ts.ReadFile(path)) > 3e6 {
		b.fault("the page is over 3 MB")
	}
	address := url.URL{Scheme: "file", Path: filepath.ToSlash(path)}
	b.ts.Check(chromedp.Do(b.ctx, chromedp.Navigate(address.String())))
	for _, width := range []int64{360, 768, 1024, 1280} {
		b.ts.Check(chromedp.Do(b.ctx, chromedp.EmulateViewport(width, 720)))
		b.fault(evaluate[[]string](b, auditScript)...)
	}
	_, _ = b.ts.Stdout().Write([]byte(evaluate[string](b, "document.body.innerText")))
	b.hover()
	b.pressKeys()
	b.save()
	b.print()
}

// hover moves the mouse to the last mark of the first figure, which nothing covers, and expects its values.
func (b *browser) hover() {
	mark := evaluate[struct {
		X, Y float64
		Tip  string
	}](b, `(() => {
		const mark = [...document.querySelector("svg").querySelectorAll("[data-tip]")].at(-1);
		const box = mark.getBoundingClientRect();
		return {X: box.x + box.width/2, Y: box.y + box.height/2, Tip: mark.dataset.tip};
	})()`)
	// A window as tall as this needs no scrolling, which hides the tip.
	b.ts.Check(chromedp.Do(b.ctx, chromedp.EmulateViewport(1280, int64(mark.Y)+100), chromedp.MouseClickXY(mark.X, mark.Y)))
	if shown := evaluate[string](b, shownTip); !strings.HasSuffix(shown, mark.Tip) {
		b.fault("hovering shows " + shown + ", not " + mark.Tip)
	}
}

// pressKeys goes through the first figure's marks with the keyboard, and expects their values.
func (b *browser) pressKeys() {
	tips := evaluate[[]string](b, `(() => {
		const svg = document.querySelector("svg");
		svg.focus();
		return [...svg.querySelectorAll("[data-tip]")].map((mark) => mark.dataset.tip);
	})()`)
	for keys, want := range map[string]string{kb.Home + kb.ArrowRight: tips[min(1, len(tips)-1)], kb.End: tips[len(tips)-1]} {
		b.ts.Check(chromedp.Do(b.ctx, chromedp.KeyEvent(keys)))
		if shown := evaluate[string](b, shownTip); !strings.HasSuffix(shown, want) {
			b.fault("the keyboard shows " + shown + ", not " + want)
		}
	}
}

// print audits the page as it is laid out for A4 paper.
func (b *browser) print() {
	const a4 = 718 // pixels between the margins
	b.ts.Check(chromedp.Do(b.ctx, chromedp.EmulateViewport(a4, 1030)))
	b.emulate("print")
	b.fault(evaluate[[]string](b, auditScript)...)
	b.fault(evaluate[[]string](b, printScript)...)
	b.emulate("screen")
}

func (b *browser) emulate(media string) {
	_, err := chromedp.Call(b.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Media: media})
	b.ts.Check(err)
}

// save presses the first figure's button, and expects SVG that needs no style sheet.
func (b *browser) save() {
	saved := evaluate[string](b, `(() => {
		let address = "";
		HTMLAnchorElement.prototype.click = function () { address = this.href };
		document.querySelector("button.save").click();
		return decodeURIComponent(address.slice(address.indexOf(",") + 1));
	})()`)
	var svg struct {
		XMLName xml.Name `xml:"http://www.w3.org/2000/svg svg"`
		Texts   []struct {
			Fill string `xml:"fill,attr"`
		} `xml:"text"`
	}
	if err := xml.Unmarshal([]byte(saved), &svg); err != nil || len(svg.Texts) == 0 || !strings.HasPrefix(svg.Texts[0].Fill, "rgb(") {
		b.fault("the saved figure doesn't stand alone")
	}
}
