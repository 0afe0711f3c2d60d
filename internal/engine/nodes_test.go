package engine

import (
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"testing"

	"github.com/rmtfeat/rmtfeat/internal/corpus"
	"github.com/rmtfeat/rmtfeat/internal/onnx"
)

// essential matches the node tests that may not be refused; exempt, those among them that may.
var (
	essential = regexp.MustCompile(`^test_(basic_conv|conv_|gemm|matmul_|(max|average)pool_.*2d|global(max|average)|batchnorm|instancenorm|(layer|group|rms)_normalization)`)
	exempt    = regexp.MustCompile(`training|expanded`)
)

// TestONNXNodeTests runs ONNX's own cases for our operators, plainly and compiled. Each passes or is refused.
func TestONNXNodeTests(t *testing.T) {
	folders, _ := filepath.Glob(filepath.Join(corpus.Fixture(t, "nodes"), "*"))
	passed, refused := 0, 0
	for _, folder := range folders {
		name := filepath.Base(folder)
		m, err := onnx.Load(filepath.Join(folder, "model.onnx"))
		if err != nil {
			t.Errorf("%s: %v", name, err)
			continue
		}
		if m.Opset < MinOpset || Check(m) != nil && !essential.MatchString(name) {
			continue
		}
		switch err := runNodeTest(t, m, folder); {
		case err == nil:
			passed++
		case errors.Is(err, errors.ErrUnsupported) && (!essential.MatchString(name) || exempt.MatchString(name)):
			refused++
		default:
			t.Errorf("%s: %v", name, err)
		}
	}
	if t.Logf("%d passed, %d refused", passed, refused); passed < 900 {
		t.Errorf("only %d cases passed", passed)
	}
}

func readTensor(t *testing.T, folder, kind string, i int) *onnx.Tensor {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(folder, fmt.Sprintf("%s_%d.pb", kind, i)))
	if err != nil {
		t.Fatal(err)
	}
	tensor, err := onnx.ParseTensor(data)
	if err != nil {
		t.Fatal(err)
	}
	return tensor
}

func runNodeTest(t *testing.T, m *onnx.Model, folder string) error {
	t.Helper()
	given := map[string]*onnx.Tensor{}
	for i, input := range m.Inputs {
		given[input.Name] = readTensor(t, folder, "input", i)
	}
	plain, err := Evaluate(m, given)
	if err != nil {
		return err
	}
	for i, output := range m.Outputs {
		want, got := readTensor(t, folder, "output", i), plain[output.Name]
		if got == nil {
			return errors.ErrUnsupported
		}
		if err := sameTensor(got, want); err != nil {
			return fmt.Errorf("plain: %w", err)
		}
		if got, err = runWithWeights(m, output.Name, given); err == nil {
			err = sameTensor(got, want)
		}
		if err != nil && !errors.Is(err, errors.ErrUnsupported) { // as when the first input is a shape
			return fmt.Errorf("compiled: %w", err)
		}
	}
	return nil
}

// runWithWeights compiles one output with every input but the first as a weight.
func runWithWeights(m *onnx.Model, output string, given map[string]*onnx.Tensor) (*onnx.Tensor, error) {
	cut, err := m.Cut(output)
	if err != nil || len(cut.Inputs) == 0 {
		return nil, errors.ErrUnsupported
	}
	for _, input := range cut.Inputs[1:] {
		cut.Weights[input.Name] = given[input.Name]
	}
	cut.Inputs = cut.Inputs[:1]
	x := given[cut.Inputs[0].Name]
	program, err := Compile(cut, [][]int{x.Dims}, Options{})
	if err != nil {
		return nil, err
	}
	result := make([]float32, program.OutputSize())
	program.NewStream().Run([][]float32{x.Floats()}, result)
	return onnx.Floats(result, program.OutputDims()...), nil
}

func sameTensor(got, want *onnx.Tensor) error {
	if !slices.Equal(got.Dims, want.Dims) {
		return fmt.Errorf("got the shape %v, want %v", got.Dims, want.Dims)
	}
	tolerance := 1e-4
	if want.Type.Size() == 2 && want.Type.IsFloat() { // we compute in float32
		tolerance = 1e-2
	}
	values := got.Floats()
	for i, w := range want.Floats() {
		g, w := float64(values[i]), float64(w)
		if g != w && math.IsNaN(g) != math.IsNaN(w) || math.Abs(g-w) > tolerance*max(1, min(math.Abs(g), math.Abs(w))) {
			return fmt.Errorf("element %d: got %v, want %v", i, g, w)
		}
	}
	return nil
}
