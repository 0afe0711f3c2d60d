package main

import (
	"fmt"
	"io"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"

	"github.com/rmtfeat/rmtfeat/reports"
)

// status is the process's standard error: progress, notes and warnings.
var status = &console{w: os.Stderr, live: isTerminal(os.Stderr)}

// console keeps messages and the progress bar from overwriting each other. Any goroutine may use it.
type console struct {
	w    io.Writer
	live bool // whether w can redraw a line

	mu    sync.Mutex
	stage string
	bar   *progressbar.ProgressBar
}

// progress shows that done of total steps of a stage are finished, with the time left. A total of 0 shows
// only that the stage is under way. Off a terminal it shows nothing.
func (c *console) progress(stage string, done, total int) {
	if !c.live {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if total <= 0 {
		total = -1
	}
	if c.bar == nil || stage != c.stage || (total > 0 && total != c.bar.GetMax()) || (c.bar.IsFinished() && done < total) {
		c.removeBar()
		c.stage, c.bar = stage, newBar(c.w, stage, total)
	}
	_ = c.bar.Set(done) // A bar that can't be drawn must not stop the work.
}

// endProgress takes the bar off the screen. Call it before writing to standard output.
func (c *console) endProgress() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.removeBar()
}

// notef prints one line.
func (c *console) notef(format string, args ...any) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.removeBar()
	printf(c.w, format+"\n", args...)
}

// warnf prints one line that starts with "warning:".
func (c *console) warnf(format string, args ...any) {
	c.notef("warning: "+format, args...)
}

func (c *console) removeBar() {
	if c.bar != nil {
		_ = c.bar.Finish()
		c.bar = nil
	}
}

func newBar(w io.Writer, stage string, total int) *progressbar.ProgressBar {
	options := []progressbar.Option{
		progressbar.OptionSetWriter(w),
		progressbar.OptionSetDescription(reports.Plain(stage)),
		progressbar.OptionSetWidth(20),
		progressbar.OptionThrottle(100 * time.Millisecond),
		progressbar.OptionSetRenderBlankState(true),
		progressbar.OptionSpinnerType(14),
		progressbar.OptionClearOnFinish(),
	}
	if total > 0 {
		options = append(options, progressbar.OptionShowCount())
	}
	return progressbar.NewOptions(total, options...)
}

// printf is fmt.Fprintf for a terminal: control characters in string and error arguments are shown, not obeyed.
func printf(w io.Writer, format string, args ...any) {
	args = slices.Clone(args)
	for i, arg := range args {
		switch arg := arg.(type) {
		case string:
			args[i] = reports.Plain(arg)
		case error:
			args[i] = reports.Plain(arg.Error())
		}
	}
	_, _ = fmt.Fprintf(w, format, args...)
}

func isTerminal(w io.Writer) bool {
	file, ok := w.(*os.File)
	return ok && term.IsTerminal(int(file.Fd())) && os.Getenv("TERM") != "dumb"
}
