package models

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/rmtfeat/rmtfeat/internal/engine"
	"github.com/rmtfeat/rmtfeat/internal/onnx"
	"github.com/rmtfeat/rmtfeat/internal/simd"
)

const (
	precisionFull = "float32"
	precisionBF16 = "bf16"
)

// PrecisionSummary says in one line what the values of Options.Precision do, and which is the default.
const PrecisionSummary = "float32, or the faster bf16 where the CPU has it (default float32)"

// Precisions returns the values of Options.Precision.
func Precisions() []string { return []string{precisionFull, precisionBF16} }

// precision returns the type that the network computes in.
func (o Options) precision() string { return cmp.Or(o.Precision, precisionFull) }

func (o Options) validatePrecision() error {
	if o.Engine == engineORT && o.Precision == precisionBF16 {
		return &OptionError{"Precision", "the precision bf16 needs the engine go"}
	}
	return oneOf("Precision", o.Precision, Precisions()...)
}

// goEngine is the built-in backend.
type goEngine struct{ options engine.Options }

func newGoEngine(precision string) (backend, error) {
	bf16 := precision == precisionBF16
	if bf16 && !simd.HasBF16() {
		return nil, &OptionError{"Precision", "this CPU has no bfloat16 instructions"}
	}
	return goEngine{engine.Options{BF16: bf16}}, nil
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

func (e goEngine) compile(m *onnx.Model, dims []int) (*program, error) {
	compiled, err := engine.Compile(m, [][]int{dims}, e.options)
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
