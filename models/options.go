package models

import (
	"cmp"
	"fmt"
	"strings"
)

// Options override what Open would find by itself. The zero value is a good default.
type Options struct {
	Layer      string   // a tensor, node or module that Inspect lists, or AutoLayer
	Taps       int      // with AutoLayer, keeps only so many taps, and cuts the network after them
	Outputs    []string // outputs of the model to give side by side, in place of a layer
	Preprocess string   // one of Conventions, or a .json file of timm or transformers
	Size       int      // side of the input in pixels, for models that leave it free
	Fit        string   // "crop", "pad" or "squash"
	Engine     string   // "go" or "onnxruntime"
	Device     string   // "cpu", "cuda" or "coreml"
	Precision  string   // one of Precisions

	// Eager compiles the network while its file is hashed, for a caller that is sure to run it.
	Eager bool
	// Downloads is the folder that keeps models from the hub. By default it is in rmtfeat's cache.
	Downloads string
	// Progress, if set, follows a download in bytes.
	Progress func(file string, done, total int64)
	// Warn, if set, hears of a long wait for the hub, and of features that were told from class scores by their width alone.
	Warn func(message string)
}

// Validate reports a value that no model could take.
func (o Options) Validate() error {
	if o.Size < 0 || o.Size > maxSide {
		return &OptionError{"Size", fmt.Sprintf("the size is %d; give 1 to %d pixels", o.Size, maxSide)}
	}
	err := cmp.Or(
		oneOf("Fit", o.Fit, fitCrop, fitPad, fitSquash),
		oneOf("Engine", o.Engine, engineGo, engineORT),
		oneOf("Device", o.Device, deviceCPU, "cuda", "coreml"),
		o.validatePrecision(),
	)
	switch {
	case err != nil:
		return err
	case o.Taps < 0 || o.Taps > 0 && o.Layer != AutoLayer:
		return &OptionError{"Taps", "a number of taps must be positive, and needs the layer " + AutoLayer}
	case len(o.Outputs) > 0 && o.Layer != "":
		return &OptionError{"Layer", "a layer and outputs can't both be asked for"}
	case o.Engine != engineORT && cmp.Or(o.Device, deviceCPU) != deviceCPU:
		return &OptionError{"Engine", fmt.Sprintf("the device %s needs the engine onnxruntime", o.Device)}
	case o.namesConfig():
		return nil
	}
	return oneOf("Preprocess", o.Preprocess, append(Conventions(), "FILE.json")...)
}

func (o Options) namesConfig() bool { return strings.HasSuffix(o.Preprocess, ".json") }

func (o Options) warn(message string) {
	if o.Warn != nil {
		o.Warn(message)
	}
}
