package main

import (
	"io"
	"os"
	"path/filepath"
	"runtime"
	"slices"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/rmtfeat/rmtfeat/reports"
)

// outputFlags say where a command's report goes.
type outputFlags struct {
	dir  string
	json bool
}

// register adds the flags. The tables are the names of the files that the report has besides its page and its JSON.
func (o *outputFlags) register(cmd *cobra.Command, tables ...string) {
	cmd.Flags().StringVar(&o.dir, "out", "rmtfeat-report", "write report.html and report.json to `DIR`")
	cmd.Flags().BoolVar(&o.json, "json", false, "print the JSON instead of the summary")
	_ = cmd.MarkFlagDirname("out") // It fails only for a flag that doesn't exist.
	written := append([]string{reports.PageName, reports.JSONName}, tables...)
	var kinds []outputKind
	for _, file := range reports.Files {
		kinds = append(kinds, outputKind{name: "part of a report", ours: file.Ours, within: file.Name, stale: !slices.Contains(written, file.Name)})
	}
	protect(cmd, "out", kinds...)
}

// publish writes a result's files, and prints its summary or its JSON.
func (o *outputFlags) publish(cmd *cobra.Command, result any) error {
	status.endProgress()
	if err := cmd.Context().Err(); err != nil {
		return err
	}
	if err := reports.Save(o.dir, result); err != nil {
		return err
	}
	if o.json {
		return printJSON(cmd, result)
	}
	terminal := terminalOf(cmd.OutOrStdout())
	terminal.Report = filepath.Join(o.dir, reports.PageName)
	return reports.Text(cmd.OutOrStdout(), result, terminal)
}

// printJSON writes a value to standard output.
func printJSON(cmd *cobra.Command, value any) error {
	status.endProgress()
	return reports.JSON(cmd.OutOrStdout(), value)
}

func terminalOf(w io.Writer) reports.Terminal {
	if !isTerminal(w) {
		return reports.Terminal{}
	}
	width, _, _ := term.GetSize(int(w.(*os.File).Fd())) // An unknown width is 0, which wraps nothing.
	// Windows' old console prints the codes of colours; Windows Terminal, which sets WT_SESSION, obeys them.
	ansi := runtime.GOOS != "windows" || os.Getenv("WT_SESSION") != ""
	return reports.Terminal{Width: width, Color: ansi && os.Getenv("NO_COLOR") == ""}
}
