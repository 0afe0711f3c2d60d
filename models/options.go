package models

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// Options override what Open would find by itself. The zero value is a good default.
type Options struct {
	Layer      string // a tensor, node or block that Inspect lists
	Preprocess string // one of Conventions, or a .json file of timm or transformers
	Size       int    // side of the input in pixels, for models that leave it free
	Fit        string // "crop", "pad" or "squash"
	Engine     string // "go" or "onnxruntime"
	Device     string // "cpu", "cuda" or "coreml"
	Precision  string // "float32" or "bf16"

	// Eager compiles the network while its file is hashed, for a caller that is sure to run it.
	Eager bool
	// Downloads is the folder that keeps models from the hub.
	Downloads string
	// Progress, if set, follows a download in bytes.
	Progress func(file string, done, total int64)
}

// Validate reports a value that no model could take.
func (o Options) Validate() error {
	if o.Size < 0 || o.Size > maxSide {
		return fmt.Errorf("--size is %d; give 1 to %d pixels", o.Size, maxSide)
	}
	err := cmp.Or(
		oneOf("--fit", o.Fit, fitCrop, fitPad, fitSquash),
		oneOf("--engine", o.Engine, engineGo, engineORT),
		oneOf("--device", o.Device, deviceCPU, "cuda", "coreml"),
		oneOf("--precision", o.Precision, precisionFull, precisionBF16),
	)
	switch {
	case err != nil:
		return err
	case o.Engine != engineORT && cmp.Or(o.Device, deviceCPU) != deviceCPU:
		return fmt.Errorf("--device %s needs --engine onnxruntime", o.Device)
	case o.Engine == engineORT && o.Precision == precisionBF16:
		return errors.New("--precision bf16 needs --engine go")
	case o.namesConfig():
		return nil
	}
	return oneOf("--preprocess", o.Preprocess, append(Conventions(), "FILE.json")...)
}

func (o Options) namesConfig() bool { return strings.HasSuffix(o.Preprocess, ".json") }

func oneOf(flag, value string, allowed ...string) error {
	if value == "" || slices.Contains(allowed, value) {
		return nil
	}
	return fmt.Errorf("%s is %q; give one of %s", flag, value, strings.Join(allowed, ", "))
}
