package main

import (
	"errors"
	"regexp"
	"strings"

	"github.com/rmtfeat/rmtfeat/models"
)

func init() {
	advisers = append(advisers, adviseExport, adviseOn(models.ErrPreprocessingFile, "Correct the file, or replace it with --preprocess."))
}

var needsNoQuotes = regexp.MustCompile(`^[\w./@-]+$`).MatchString

func adviseExport(err error) string {
	export, ok := errors.AsType[*models.ExportError](err)
	if !ok {
		return ""
	}
	model := export.Model
	if !needsNoQuotes(model) {
		model = "'" + strings.ReplaceAll(model, "'", `'\''`) + "'"
	}
	return "Export it with `python tools/export.py " + model + " exported.onnx`, and give --model exported.onnx."
}
