package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/spf13/cobra"
)

func TestExitCodesAndMessages(t *testing.T) {
	for _, test := range []struct {
		run     func() error
		code    int
		message string
	}{
		{func() error { return nil }, 0, ""},
		{func() error { return errCheckFailed }, 1, ""},
		{func() error { return fmt.Errorf("reading: %w", context.Canceled) }, 2, "rmtfeat: interrupted\n"},
		{func() error { return errors.New("no folder \x1b[2J") }, 2, `rmtfeat: no folder \x1b[2J` + "\n"},
	} {
		var stderr bytes.Buffer
		cmd := &cobra.Command{SilenceErrors: true, SilenceUsage: true, RunE: func(*cobra.Command, []string) error { return test.run() }}
		cmd.SetArgs([]string{})
		cmd.SetErr(&stderr)
		if code := run(t.Context(), cmd); code != test.code || stderr.String() != test.message {
			t.Errorf("exit code %d with %q, want %d with %q", code, &stderr, test.code, test.message)
		}
	}
}

func TestABugKeepsItsStack(t *testing.T) {
	var stderr bytes.Buffer
	cmd := &cobra.Command{Run: func(*cobra.Command, []string) { panic("oops") }}
	cmd.SetArgs([]string{})
	cmd.SetErr(&stderr)
	code := run(t.Context(), cmd)
	for _, want := range []string{"internal error: oops", "main_test.go", "a bug in rmtfeat"} {
		if code != exitError || !strings.Contains(stderr.String(), want) {
			t.Errorf("exit code %d with %q, want %q", code, &stderr, want)
		}
	}
}

func TestAnInterruptedRunWritesNoReport(t *testing.T) {
	ctx, interrupt := context.WithCancel(t.Context())
	interrupt()
	out := filepath.Join(t.TempDir(), "report")
	var stderr bytes.Buffer
	root := rootCommand()
	root.SetArgs([]string{"simulate", "--out", out})
	root.SetErr(&stderr)
	if code := run(ctx, root); code != exitError || !strings.Contains(stderr.String(), "interrupted") {
		t.Errorf("exit code %d with %q", code, &stderr)
	}
	if _, err := os.Stat(out); !os.IsNotExist(err) {
		t.Errorf("%s exists", out)
	}
}

func TestProgressShowsOnlyOnATerminal(t *testing.T) {
	for _, live := range []bool{false, true} {
		var screen bytes.Buffer
		c := &console{w: &screen, live: live}
		c.progress("Extracting", 0, 40)
		c.warnf("skipped %s", "a\nb")
		c.endProgress()
		const warning = `warning: skipped a\nb` + "\n"
		if got := screen.String(); !strings.Contains(got, warning) || strings.Contains(got, "0/40") != live || (got == warning) == live {
			t.Errorf("with live=%v the screen shows %q", live, got)
		}
	}
}
