package main

import (
	"encoding/csv"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	cdpbrowser "github.com/chromedp/cdproto/browser"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/rogpeppe/go-internal/testscript"
)

func init() {
	scriptCommands["unsort"] = unsortCommand
	scriptCommands["fill"] = fillCommand
	scriptCommands["label-in-browser"] = labelInBrowserCommand
}

// unsortCommand is "unsort DIR". It moves the images out of their class folders, to names such as CLASS~1.png.
func unsortCommand(ts *testscript.TestScript, _ bool, args []string) {
	images, err := filepath.Glob(filepath.Join(ts.MkAbs(args[0]), "*", "*"))
	ts.Check(err)
	for _, image := range images {
		ts.Check(os.Rename(image, filepath.Dir(image)+"~"+filepath.Base(image)))
		_ = os.Remove(filepath.Dir(image)) // It goes with its last image.
	}
}

func classInName(cell string) string {
	class, _, _ := strings.Cut(path.Base(cell), "~")
	return class
}

func readList(ts *testscript.TestScript, name string) [][]string {
	records, err := csv.NewReader(strings.NewReader(strings.TrimPrefix(ts.ReadFile(name), "\uFEFF"))).ReadAll()
	ts.Check(err)
	return records
}

// fillCommand is "fill LIST COUNT". It labels the first images of a list by their names, and saves it as a German Excel would.
func fillCommand(ts *testscript.TestScript, _ bool, args []string) {
	count, err := strconv.Atoi(args[1])
	ts.Check(err)
	records := readList(ts, args[0])
	for _, record := range records[1 : count+1] {
		record[1] = classInName(record[0])
	}
	var text strings.Builder
	writer := csv.NewWriter(&text)
	writer.Comma, writer.UseCRLF = ';', true
	ts.Check(writer.WriteAll(records))
	ts.Check(os.WriteFile(ts.MkAbs(args[0]), []byte("\uFEFF"+text.String()), 0o644))
}

// labelInBrowserCommand is "label-in-browser LIST OTHER". With the keyboard alone, it labels the page of a list by the
// images' names and puts what the page saves in the list's place. The page of the other list must stay empty.
func labelInBrowserCommand(ts *testscript.TestScript, _ bool, args []string) {
	b := newBrowser(ts)
	open := func(list string) {
		address := url.URL{Scheme: "file", Path: filepath.ToSlash(ts.MkAbs(withExtension(list, ".html")))}
		ts.Check(chromedp.Do(b.ctx, chromedp.EmulateViewport(1280, 720), chromedp.Navigate(address.String())))
	}
	press := func(keys string, modifiers ...chromedp.Modifier) {
		ts.Check(chromedp.Do(b.ctx, chromedp.KeyEvent(keys, chromedp.KeyModifiers(modifiers...))))
	}
	expect := func(expression, want string) {
		if got := evaluate[string](b, expression); got != want {
			ts.Fatalf("%s is %q, want %q", expression, got, want)
		}
	}
	const status, labels = `document.querySelector("#status").textContent`, `images.map(image => image.label).join()`
	records := readList(ts, args[0])[1:]
	total := strconv.Itoa(len(records))

	open(args[0])
	press("cattle" + kb.Enter + "CA" + kb.Enter + "cat")
	press(kb.Enter, chromedp.ModifierShift)
	press("2", chromedp.ModifierAlt)
	press("half")
	typed := "cattle,cattle,cat,cat,half" + strings.Repeat(",", len(records)-5)
	expect(labels, typed)
	ts.Check(chromedp.Do(b.ctx, chromedp.Reload()))
	expect(labels, typed)
	open(args[1])
	expect(status, "0 of "+total+" labelled")

	open(args[0])
	press(strings.Repeat(kb.ArrowUp, 5))
	for _, record := range records {
		press(strings.TrimPrefix(classInName(record[0]), "'") + kb.Enter)
	}
	expect(status, total+" of "+total+" labelled. Now save the CSV.")
	if name := os.Getenv("RMTFEAT_SCREENSHOT"); name != "" {
		picture, err := chromedp.Run(b.ctx, chromedp.CaptureScreenshot())
		ts.Check(err)
		ts.Check(os.WriteFile(name, picture, 0o644))
	}
	downloads := ts.MkAbs("downloads")
	_, err := chromedp.CallBrowser(b.ctx, cdpbrowser.SetDownloadBehavior, cdpbrowser.SetDownloadBehaviorParams{
		Behavior: cdpbrowser.SetDownloadBehaviorBehaviorAllow, DownloadPath: downloads,
	})
	ts.Check(err)
	press("s", chromedp.ModifierCtrl)
	saved := filepath.Join(downloads, filepath.Base(args[0]))
	// Chromium reserves the name with an empty file before the download is whole.
	for info, err := os.Stat(saved); err != nil || info.Size() == 0; info, err = os.Stat(saved) {
		ts.Check(b.ctx.Err())
		time.Sleep(50 * time.Millisecond)
	}
	ts.Check(os.Rename(saved, ts.MkAbs(args[0])))
	b.mu.Lock()
	defer b.mu.Unlock()
	if len(b.faults) > 0 {
		ts.Fatalf("%s", strings.Join(b.faults, "\n"))
	}
}
