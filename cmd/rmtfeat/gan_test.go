package main

import (
	"os"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/rmtfeat/rmtfeat/internal/demo"
)

func init() {
	// "demo-models" writes the demo's backbone.onnx and generator.onnx.
	scriptCommands["demo-models"] = func(ts *testscript.TestScript, _ bool, _ []string) {
		ts.Check(os.WriteFile(ts.MkAbs("backbone.onnx"), demo.Backbone, 0o666))
		ts.Check(os.WriteFile(ts.MkAbs("generator.onnx"), demo.Generator, 0o666))
	}
}
