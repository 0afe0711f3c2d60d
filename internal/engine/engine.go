// Package engine runs the ONNX graphs of image backbones and generators, in float32 or with products in int16.
//
// A model goes through these stages:
//
//   - resolve (graph.go, ops_*.go): each node becomes a few primitive operations of known shape. Each
//     primitive has one plain implementation, which folds constants and is the reference for the fast one.
//   - prune (prune.go): rows that nothing reads are left out.
//   - fuse (fuse*.go): normalisations, residuals and activations join a product, and attention becomes one operation.
//   - plan (plan.go, fast_*.go): each operation becomes a step over the kernels of package simd. Tensors are
//     strided views with their channels together, so transposes, slices and most concatenations are free.
//   - place (memory.go): buffers whose lives don't overlap share memory.
//   - guard (guard.go): layers that int16 would harm are found on a fixed input, and stay in float32.
//   - run (program.go): one Stream for each core.
package engine

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/rmtfeat/rmtfeat/internal/onnx"
)

// Version changes whenever the engine's results may.
const Version = "2"

// Limits, checked before anything is allocated.
const (
	MinOpset  = 7
	MaxMemory = 4 << 30 // bytes, for a stream's tensors and again for folded constants
)

// Options choose how a model is compiled.
type Options struct {
	Int16 bool // multiply in 16-bit integers wherever that is faster and barely changes the output
	Bytes bool // the inputs are pixels from 0 to 255, not normalised ones, so Int16 is tried on such
}

// unsupported is a valid model that needs another engine. It matches errors.ErrUnsupported.
type unsupported string

func (u unsupported) Error() string      { return string(u) }
func (unsupported) Is(target error) bool { return target == errors.ErrUnsupported }

// Operators lists the operators that the engine runs.
func Operators() []string { return slices.Sorted(maps.Keys(operators)) }

// Check returns an error that names every operator of m that the engine lacks.
func Check(m *onnx.Model) error {
	if m.Opset < MinOpset {
		return fmt.Errorf("the model uses opset %d, and the oldest that runs is %d; export it again", m.Opset, MinOpset)
	}
	missing := map[string]bool{}
	for _, n := range m.Nodes {
		if n.Domain != "" || operators[n.Op] == nil {
			missing[strings.TrimPrefix(n.Domain+"."+n.Op, ".")] = true
		}
	}
	if len(missing) > 0 {
		return unsupported("the Go engine lacks the operators " + strings.Join(slices.Sorted(maps.Keys(missing)), ", "))
	}
	return nil
}

// Shapes returns the shape of each tensor, given one for each of m.Inputs. With an error it still returns
// those that it could work out.
func Shapes(m *onnx.Model, inputs [][]int) (map[string][]int, error) {
	g, err := resolve(m, inputs, nil)
	shapes := make(map[string][]int, len(g.values))
	for name, v := range g.values {
		shapes[name] = v.dims
	}
	return shapes, err
}

// Evaluate runs the graph as it is written, on the plain operators, and returns every tensor.
// It is slow: the reference for tests, and for looking inside small models.
func Evaluate(m *onnx.Model, inputs map[string]*onnx.Tensor) (tensors map[string]*onnx.Tensor, err error) {
	defer catch(&err)
	g, err := resolve(m, nil, inputs)
	if err != nil {
		return nil, err
	}
	tensors = make(map[string]*onnx.Tensor, len(g.values))
	for name, v := range g.values {
		if v.kind.IsFloat() {
			tensors[name] = onnx.Floats(v.floats(), v.dims...)
		} else {
			tensors[name] = onnx.Ints(v.ints(), v.dims...)
		}
	}
	return tensors, nil
}

// Compile prepares m's first output, for samples with the given shape for each of m.Inputs.
// A sample is one such set of tensors, whatever their first dimension.
func Compile(m *onnx.Model, inputs [][]int, options Options) (program *Program, err error) {
	defer catch(&err)
	g, err := resolve(m, inputs, nil)
	if err != nil {
		return nil, err
	}
	net := g.optimise()
	if options.Int16 {
		return net.planGuarded(options.Bytes), nil
	}
	return net.plan(planOptions{}), nil
}

func (g *graph) optimise() network {
	output := g.lookup(g.model.Outputs[0].Name)
	g.prune(output)
	return network{g.inputs, g.fuse(output), output}
}
