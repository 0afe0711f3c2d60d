package timm

import (
	"encoding/binary"
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/rmtfeat/rmtfeat/internal/onnx"
)

func file(header string, data []byte) []byte {
	return slices.Concat(binary.LittleEndian.AppendUint64(nil, uint64(len(header))), []byte(header), data)
}

// withWeights returns a file with one number for each name.
func withWeights(names ...string) []byte {
	entries := map[string]any{}
	for i, name := range names {
		entries[name] = map[string]any{"dtype": "F32", "shape": []int{1, 1, 1, 1}, "data_offsets": []int{4 * i, 4*i + 4}}
	}
	header, _ := json.Marshal(entries)
	return file(string(header), make([]byte, 4*len(names)))
}

func TestSafetensorsOfHalfPrecision(t *testing.T) {
	tensors, err := parseSafetensors(file(`{"__metadata__": {"format": "pt"},
		"count": {"dtype": "I64", "shape": [], "data_offsets": [0, 8]},
		"w": {"dtype": "F16", "shape": [2], "data_offsets": [8, 12]}}  `, []byte{9: 0x3c, 11: 0xc0}))
	if err != nil || len(tensors) != 1 || !slices.Equal(tensors["w"].Floats(), []float32{1, -2}) {
		t.Fatalf("got %v, %v", tensors, err)
	}
}

func TestDamagedSafetensorsAreRefused(t *testing.T) {
	whole := withWeights("a", "b")
	entry := `{"dtype": "F32", "shape": [1], "data_offsets": [0, 4]}`
	for name, content := range map[string][]byte{
		"empty":       nil,
		"header":      whole[:20],
		"data":        whole[:len(whole)-1],
		"overlapping": file(`{"a": `+entry+`, "b": `+entry+`}`, make([]byte, 4)),
		"overflowing": file(`{"a": {"dtype": "F32", "shape": [4611686018427387904, 4], "data_offsets": [0, 0]}}`, nil),
	} {
		if _, err := parseSafetensors(content); err == nil {
			t.Errorf("%s: no error", name)
		}
	}
}

var smallestVGG = []string{"features.0.weight", "pre_logits.fc1.weight", "pre_logits.fc2.weight"}

func TestEveryWeightMustFindItsPlace(t *testing.T) {
	if _, err := Build("vgg11", withWeights(smallestVGG...)); err != nil {
		t.Error(err)
	}
	for want, names := range map[string][]string{
		"lacks the weight pre_logits.fc2.weight": smallestVGG[:2],
		"unexpected weight attention.weight":     append(smallestVGG[:3:3], "attention.weight"),
	} {
		if _, err := Build("vgg11", withWeights(names...)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestVariantsThatWeightsDoNotRevealAreNotSupported(t *testing.T) {
	for _, name := range []string{"resnetblur50", "resnetaa50d", "resnet50_gn", "resnetv2_50", "resnet33ts", "densenetblur121d", ""} {
		if Supports(name) {
			t.Errorf("%q is supported", name)
		}
	}
}

func FuzzBuild(f *testing.F) {
	f.Add(withWeights(smallestVGG...))
	f.Add(withWeights("conv1.0.weight", "layer1.0.conv2.weight", "layer1.0.conv3.weight", "features.transition1.conv.weight"))
	f.Add(file(`{"w": {"dtype": "BF16", "shape": [2], "data_offsets": [0, 4]}}`, make([]byte, 4)))
	f.Fuzz(func(t *testing.T, data []byte) {
		for _, architecture := range []string{"resnet18", "vgg11", "densenet121"} {
			if m, err := Build(architecture, data); err == nil {
				if _, err := onnx.Parse(m.Marshal()); err != nil {
					t.Errorf("built a %s that isn't ONNX: %v", architecture, err)
				}
			}
		}
	})
}
