package main

import (
	"errors"
	"strings"

	"github.com/rmtfeat/rmtfeat/models"
)

func init() {
	advisers = append(advisers, adviseOnOption, adviseOn(errors.ErrUnsupported, "Run it with --engine onnxruntime."))
}

func adviseOnOption(err error) string {
	var bad *models.OptionError
	if !errors.As(err, &bad) {
		return ""
	}
	return "Change --" + strings.ToLower(bad.Option) + "."
}
