package models

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/rmtfeat/rmtfeat/internal/engine"
	"github.com/rmtfeat/rmtfeat/internal/onnx"
)

const (
	precisionInt16 = "int16"
	precisionFull  = "float32"
)

// PrecisionSummary says in one line what the values of Options.Precision do, and which is the default.
const PrecisionSummary = "int16, which is faster and moves features by about 0.1%, or float32 (default int16 on the Go engine)"

// Precisions returns the values of Options.Precision.
func Precisions() []string { return []string{precisionInt16, precisionFull} }

// precision returns the type that the network multiplies in, where the CPU and the layer allow it.
func (o Options) precision() string {
	if o.Engine == engineORT {
		return precisionFull
	}
	return cmp.Or(o.Precision, precisionInt16)
}

func (o Options) validatePrecision() error {
	if o.Engine == engineORT && o.Precision == precisionInt16 {
		return &OptionError{"Precision", "the precision int16 needs the engine go"}
	}
	return oneOf("Precision", o.Precision, Precisions()...)
}

// goEngine is the built-in backend.
type goEngine struct{ options engine.Options }

func newGoEngine(precision string) (backend, error) {
	return goEngine{engine.Options{Int16: precision == precisionInt16}}, nil
}

func (goEngine) name() string { return engineGo + " " + engine.Version }

func (goEngine) shape(m *onnx.Model, dims []int) ([]int, error) {
	if err := engine.Check(m); err != nil {
		return nil, err
	}
	shapes, err := engine.Shapes(m, [][]int{dims})
	if err != nil && !errors.Is(err, errors.ErrUnsupported) && slices.Contains(m.Inputs[0].Dims[1:], onnx.Free) {
		err = &OptionError{"Size", fmt.Sprintf("it fails on an input of %s, so it may need another size: %v", formatShape(dims), err)}
	}
	return shapes[m.Outputs[0].Name], err
}

func (e goEngine) compile(m *onnx.Model, in input) (*program, error) {
	e.options.Bytes = in.bytes
	compiled, err := engine.Compile(m, [][]int{in.dims()}, e.options)
	if err != nil {
		return nil, err
	}
	return &program{tensors: compiled.Batch(), newRunner: func() runner {
		stream := compiled.NewStream()
		return func(inputs, outputs []float32) error {
			stream.Run([][]float32{inputs}, outputs)
			return nil
		}
	}}, nil
}
