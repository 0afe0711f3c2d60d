package timm

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/rmtfeat/rmtfeat/internal/onnx"
)

const maxHeaderBytes = 16 << 20

var floatTypes = map[string]onnx.DataType{"F32": onnx.Float32, "F16": onnx.Float16, "BF16": onnx.BFloat16, "F64": onnx.Float64}

// parseSafetensors returns a file's floating-point tensors, which share its memory.
// The format is the length of a JSON header, the header, then the tensors' bytes.
func parseSafetensors(file []byte) (map[string]*onnx.Tensor, error) {
	notSafetensors := errors.New("this is not a whole safetensors file")
	if len(file) < 8 {
		return nil, notSafetensors
	}
	length, rest := binary.LittleEndian.Uint64(file), file[8:]
	if length > uint64(min(len(rest), maxHeaderBytes)) {
		return nil, notSafetensors
	}
	var header map[string]json.RawMessage
	if json.Unmarshal(rest[:length], &header) != nil {
		return nil, notSafetensors
	}
	delete(header, "__metadata__")
	data, tensors, claimed := rest[length:], map[string]*onnx.Tensor{}, 0
	for name, text := range header {
		var entry struct {
			DType   string
			Shape   []int
			Offsets [2]int `json:"data_offsets"`
		}
		if json.Unmarshal(text, &entry) != nil {
			return nil, notSafetensors
		}
		kind, isFloat := floatTypes[entry.DType]
		if !isFloat { // such as BatchNorm's count of batches
			continue
		}
		begin, end := entry.Offsets[0], entry.Offsets[1]
		claimed += end - begin // Tensors that overlap could take far more memory than the file, once converted.
		if begin < 0 || end < begin || end > len(data) || claimed > len(data) || end-begin != byteSize(kind, entry.Shape) {
			return nil, fmt.Errorf("the tensor %q is cut off or damaged", name)
		}
		tensors[name] = &onnx.Tensor{Type: kind, Dims: entry.Shape, Data: data[begin:end]}
	}
	return tensors, nil
}

// byteSize is -1 for a shape that is empty or past the limits.
func byteSize(kind onnx.DataType, shape []int) int {
	elements := 1
	for _, d := range shape {
		if d < 1 || d > onnx.MaxElements/elements || len(shape) > onnx.MaxRank {
			return -1
		}
		elements *= d
	}
	return elements * kind.Size()
}
