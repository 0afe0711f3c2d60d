package main

import (
	"bytes"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/rmtfeat/rmtfeat/reports"
)

// outputFlags say where a command's report goes.
type outputFlags struct {
	dir  string
	json bool
}

func (o *outputFlags) register(cmd *cobra.Command) {
	cmd.Flags().StringVar(&o.dir, "out", "rmtfeat-report", "write report.html and report.json to `DIR`")
	cmd.Flags().BoolVar(&o.json, "json", false, "print the JSON instead of the summary")
}

// publish writes a result's files, and prints its summary or its JSON.
func (o *outputFlags) publish(cmd *cobra.Command, result any) error {
	var encoded bytes.Buffer
	if err := reports.JSON(&encoded, result); err != nil {
		return err
	}
	if err := os.MkdirAll(o.dir, 0o777); err != nil {
		return err
	}
	if err := os.WriteFile(filepath.Join(o.dir, "report.json"), encoded.Bytes(), 0o666); err != nil {
		return err
	}
	if o.json {
		return printJSON(cmd, result)
	}
	return nil
}

// printJSON writes a value to standard output.
func printJSON(cmd *cobra.Command, value any) error {
	status.endProgress()
	return reports.JSON(cmd.OutOrStdout(), value)
}
