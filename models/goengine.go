package models

import (
	"errors"
	"fmt"
	"slices"

	"github.com/rmtfeat/rmtfeat/internal/engine"
	"github.com/rmtfeat/rmtfeat/internal/onnx"
	"github.com/rmtfeat/rmtfeat/internal/simd"
)

// goEngine is the built-in backend.
type goEngine struct{ options engine.Options }

func newGoEngine(bf16 bool) (backend, error) {
	if bf16 && !simd.HasBF16() {
		return nil, errors.New("this CPU has no bfloat16 instructions; leave out --precision bf16")
	}
	return goEngine{engine.Options{BF16: bf16}}, nil
}

func (goEngine) name() string { return engineGo + " " + engine.Version }

func (goEngine) shape(m *onnx.Model, dims []int) ([]int, error) {
	if err := engine.Check(m); err != nil {
		return nil, withAdvice(err)
	}
	shapes, err := engine.Shapes(m, [][]int{dims})
	if err != nil && !errors.Is(err, errors.ErrUnsupported) && slices.Contains(m.Inputs[0].Dims[1:], onnx.Free) {
		err = fmt.Errorf("it fails on an input of %s, so give its size with --size: %w", formatShape(dims), err)
	}
	return shapes[m.Outputs[0].Name], withAdvice(err)
}

func (e goEngine) compile(m *onnx.Model, dims []int) (*program, error) {
	compiled, err := engine.Compile(m, [][]int{dims}, e.options)
	if err != nil {
		return nil, withAdvice(err)
	}
	return &program{tensors: compiled.Batch(), newRunner: func() runner {
		stream := compiled.NewStream()
		return func(inputs, outputs []float32) error {
			stream.Run([][]float32{inputs}, outputs)
			return nil
		}
	}}, nil
}

func withAdvice(err error) error {
	if errors.Is(err, errors.ErrUnsupported) {
		return fmt.Errorf("%w; run it with --engine onnxruntime", err)
	}
	return err
}
