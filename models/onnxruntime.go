//go:build cgo

package models

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"

	ort "github.com/yalue/onnxruntime_go"

	"github.com/rmtfeat/rmtfeat/internal/lists"
	"github.com/rmtfeat/rmtfeat/internal/onnx"
)

// onnxRuntime runs graphs with Microsoft's library, which it loads on first use.
type onnxRuntime struct{ device string }

var loadONNXRuntime = sync.OnceValue(func() error {
	if ort.IsInitialized() { // by the program that we are part of
		return nil
	}
	home, _ := os.UserHomeDir()
	folder := filepath.Join(home, ".rmtfeat")
	library := cmp.Or(os.Getenv("RMTFEAT_ONNXRUNTIME"), installedLibrary(filepath.Join(folder, "onnxruntime", "capi")))
	advice := fmt.Sprintf("install it with `pip install --no-deps --upgrade --target %s onnxruntime`, or name its library in RMTFEAT_ONNXRUNTIME", folder)
	if library == "" {
		return fmt.Errorf("ONNX Runtime is not installed; %s", advice)
	}
	ort.SetSharedLibraryPath(library)
	if err := ort.InitializeEnvironment(ort.WithLogLevelFatal()); err != nil {
		return fmt.Errorf("ONNX Runtime 1.31 or later is needed (%w); %s", err, advice)
	}
	return ort.DisableTelemetry()
})

func installedLibrary(folder string) string {
	files, _ := os.ReadDir(folder)
	for _, file := range slices.Backward(files) {
		if strings.HasPrefix(file.Name(), "libonnxruntime.") || file.Name() == "onnxruntime.dll" {
			return filepath.Join(folder, file.Name())
		}
	}
	return ""
}

func newONNXRuntime(device string) (backend, error) { return onnxRuntime{device}, loadONNXRuntime() }

func (r onnxRuntime) name() string { return engineORT + " " + ort.GetVersion() + " " + r.device }

// shape runs the graph on zeros, which also shows that the device is there.
func (r onnxRuntime) shape(m *onnx.Model, dims []int) (shape []int, err error) {
	s, err := r.newSession(m, dims)
	if err != nil {
		return nil, err
	}
	defer s.Destroy() //nolint:errcheck // It fails only when called twice.
	err = s.run(make([]float32, s.input.FlattenedSize()), func(output *ort.Tensor[float32]) {
		shape = lists.Convert[int](output.GetShape())
	})
	return shape, err
}

// shapes runs a graph that gives, in one list, each tensor's rank and then its shape.
func (r onnxRuntime) shapes(original *onnx.Model, dims []int, tensors []string) (map[string][]int, error) {
	m := original.Clone()
	tensors = slices.DeleteFunc(tensors, func(name string) bool {
		op := m.Source(name).Op
		return strings.Contains(op, "Sequence") && op != "SequenceAt" && op != "ConcatFromSequence"
	})
	var parts []string
	for _, name := range tensors {
		shape := m.Add("Shape", nil, name)
		parts = append(parts, m.Add("Shape", nil, shape), shape)
	}
	list := m.Add("Cast", onnx.Attrs{"to": int(onnx.Float32)}, m.Add("Concat", onnx.Attrs{"axis": 0}, parts...))
	m.Outputs = []onnx.Value{{Name: list, Type: onnx.Float32}}
	s, err := r.newSession(m, dims)
	if err != nil {
		return nil, err
	}
	defer s.Destroy() //nolint:errcheck // It fails only when called twice.
	shapes := map[string][]int{}
	err = s.run(make([]float32, s.input.FlattenedSize()), func(output *ort.Tensor[float32]) {
		rest := lists.Convert[int](output.GetData())
		for _, name := range tensors {
			shapes[name], rest = rest[1:1+rest[0]], rest[1+rest[0]:]
		}
	})
	return shapes, err
}

func (r onnxRuntime) compile(m *onnx.Model, in input) (*program, error) {
	dims := in.dims()
	s, err := r.newSession(m, dims)
	if err != nil {
		return nil, err
	}
	runtime.AddCleanup(s, func(native *ort.DynamicAdvancedSession) { _ = native.Destroy() }, s.DynamicAdvancedSession)
	run := func(inputs, outputs []float32) error {
		return s.run(inputs, func(output *ort.Tensor[float32]) { copy(outputs, output.GetData()) })
	}
	return &program{tensors: 1, newRunner: func() runner { return run }}, nil
}

// session is safe for concurrent use. Each run takes one core, the caller's.
type session struct {
	*ort.DynamicAdvancedSession
	input ort.Shape
}

func (r onnxRuntime) newSession(m *onnx.Model, dims []int) (*session, error) {
	options, err := ort.NewSessionOptions()
	if err != nil {
		return nil, err
	}
	defer options.Destroy() //nolint:errcheck // It fails only when called twice.
	if err := options.SetIntraOpNumThreads(1); err != nil {
		return nil, err
	}
	if err := r.useDevice(options); err != nil {
		return nil, &OptionError{"Device", fmt.Sprintf("ONNX Runtime can't use the device %s here; check the driver and that its library is built for it: %v", r.device, err)}
	}
	s := &session{input: lists.Convert[int64](dims)}
	s.DynamicAdvancedSession, err = ort.NewDynamicAdvancedSessionWithONNXData(
		m.Marshal(), []string{m.Inputs[0].Name}, []string{m.Outputs[0].Name}, options)
	if err != nil {
		return nil, fmt.Errorf("ONNX Runtime refuses it: %w", err)
	}
	return s, nil
}

func (r onnxRuntime) useDevice(options *ort.SessionOptions) error {
	switch r.device {
	case "cuda":
		cuda, err := ort.NewCUDAProviderOptions()
		if err != nil {
			return err
		}
		defer cuda.Destroy() //nolint:errcheck // It fails only when called twice.
		// TF32, the default, keeps 10 bits of each float32.
		return cmp.Or(cuda.Update(map[string]string{"use_tf32": "0"}), options.AppendExecutionProviderCUDA(cuda))
	case "coreml":
		return options.AppendExecutionProviderCoreMLV2(map[string]string{"ModelFormat": "MLProgram"})
	}
	return nil
}

func (s *session) run(values []float32, use func(*ort.Tensor[float32])) error {
	defer runtime.KeepAlive(s)
	input, err := ort.NewTensor(s.input, values)
	if err != nil {
		return err
	}
	defer input.Destroy() //nolint:errcheck // It fails only when called twice.
	outputs := []ort.Value{nil}
	if err := s.Run([]ort.Value{input}, outputs); err != nil {
		return fmt.Errorf("ONNX Runtime: %w", err)
	}
	use(outputs[0].(*ort.Tensor[float32]))
	return outputs[0].Destroy()
}
