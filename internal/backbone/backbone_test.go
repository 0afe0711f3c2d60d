package backbone

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"image"
	"math"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/rmtfeat/rmtfeat/internal/onnx"
)

// The models package compares the graphs' features with those of timm and transformers.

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

func build(config string, files ...[]byte) (*Network, error) {
	c, err := ParseConfig([]byte(config))
	if err != nil {
		return nil, err
	}
	return c.Build(files, image.Point{})
}

func TestSafetensorsOfHalfPrecision(t *testing.T) {
	tensors, err := readWeights([][]byte{file(`{"__metadata__": {"format": "pt"},
		"count": {"dtype": "I64", "shape": [], "data_offsets": [0, 8]},
		"w": {"dtype": "F16", "shape": [2], "data_offsets": [8, 12]}}  `, []byte{9: 0x3c, 11: 0xc0})})
	if err != nil || len(tensors) != 1 || !slices.Equal(tensors["w"].Floats(), []float32{1, -2}) {
		t.Fatalf("got %v, %v", tensors, err)
	}
}

func TestDamagedSafetensorsAreRefused(t *testing.T) {
	whole := withWeights("a", "b")
	entry := `{"dtype": "F32", "shape": [1], "data_offsets": [0, 4]}`
	for name, files := range map[string][][]byte{
		"empty":         {nil},
		"header":        {whole[:20]},
		"data":          {whole[:len(whole)-1]},
		"overlapping":   {file(`{"a": `+entry+`, "b": `+entry+`}`, make([]byte, 4))},
		"overflowing":   {file(`{"a": {"dtype": "F32", "shape": [4611686018427387904, 4], "data_offsets": [0, 0]}}`, nil)},
		"in two shards": {whole, withWeights("b")},
	} {
		if _, err := readWeights(files); err == nil {
			t.Errorf("%s: no error", name)
		}
	}
}

const vgg = `{"architecture": "vgg11"}`

var (
	smallestVGG = []string{"features.0.weight", "pre_logits.fc1.weight", "pre_logits.fc2.weight"}
	emptyViT    = []string{"patch_embed.proj.weight", "cls_token", "pos_embed"}
)

func TestEveryWeightMustFindItsPlace(t *testing.T) {
	if _, err := build(vgg, withWeights(smallestVGG...)); err != nil {
		t.Error(err)
	}
	for _, c := range []struct {
		config string
		names  []string
		want   string
	}{
		{vgg, smallestVGG[:2], "lacks the weight pre_logits.fc2.weight"},
		{vgg, append(smallestVGG[:3:3], "attention.weight"), "unexpected weight attention.weight"},
		{`{"model_type": "vit", "image_size": 1, "num_hidden_layers": 3}`, emptyViT, "weights for [0] blocks, but its config.json says [3]"},
		{`{"model_type": "vit", "image_size": 2}`, emptyViT, "position embeddings"},
		{`{"model_type": "vit"}`, []string{"vit.layernorm.weight", "layernorm.weight"}, "both be layernorm.weight"},
	} {
		if _, err := build(c.config, withWeights(c.names...)); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want %q", err, c.want)
		}
	}
}

func TestWhatIsNotUnderstoodIsRefusedByName(t *testing.T) {
	configs := map[string]string{
		`{"architecture": "resnet18", "model_args": {"output_stride": 8}}`:                      "output_stride",
		`{"architecture": "resnet18", "model_args": {"act_layer": "mish"}}`:                     "act_layer",
		`{"architecture": "resnet18", "model_args": {"aa_layer": "blur"}}`:                      "aa_layer",
		`{"architecture": "resnet18", "global_pool": "max"}`:                                    "global_pool",
		`{"architecture": "efficientnet_b0", "model_args": {"act_layer": "relu"}}`:              "act_layer",
		`{"architecture": "vit_tiny_patch16_224", "model_args": {"global_pool": "avgmax"}}`:     "global_pool",
		`{"architecture": "vit_tiny_patch16_224", "model_args": {"pool_include_prefix": true}}`: "pool_include_prefix",
		`{"model_type": "swin", "image_size": 224}`:                                             "swin",
		`{"model_type": "vit", "architectures": ["MyViT"]}`:                                     "architectures",
		`{"model_type": "clip", "vision_config": {"hidden_act": "mish"}}`:                       "hidden_act",
		`{"model_type": "resnet", "downsample_in_bottleneck": true}`:                            "downsample_in_bottleneck",
	}
	for name := range strings.FieldsSeq(`resnetblur50 resnetaa50d resnet50_gn resnetv2_50 resnet33ts densenetblur121d
		efficientnet_es efficientnet_b0_gn efficientnet_b1_pruned efficientnet_blur_b0 mobilenetv3_rw
		vit_base_patch16_rope_224 vit_relpos_base_patch16_224 vit_small_patch16_dinov3 vit_base_r50_s16_224`) {
		configs[fmt.Sprintf(`{"architecture": %q}`, name)] = name
	}
	for config, want := range configs {
		if _, err := ParseConfig([]byte(config)); !errors.As(err, new(*UnsupportedError)) || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v", config, err)
		}
	}
}

func TestTheFingerprintChangesOnlyWithTheGraph(t *testing.T) {
	for args, changes := range map[string]bool{
		`{}`: false, `{"drop_path_rate": 0.1, "num_classes": 2, "output_stride": 32, "aa_layer": null}`: false, `{"act_layer": "silu"}`: true,
	} {
		c, err := ParseConfig([]byte(`{"architecture": "resnet18", "model_args": ` + args + `}`))
		if err != nil || len(c.Fingerprint()) > 0 != changes {
			t.Errorf("%s: got %+v, %v", args, c, err)
		}
	}
}

func TestResizingKeepsAConstant(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		from, to := rapid.IntRange(1, 40).Draw(t, "from"), rapid.IntRange(1, 40).Draw(t, "to")
		resized := resizeAxis(slices.Repeat([]float32{1, -2}, 3*from), from, to, 2, rapid.Bool().Draw(t, "antialias"))
		want := slices.Repeat([]float32{1, -2}, 3*to)
		if !slices.EqualFunc(resized, want, func(a, b float32) bool { return math.Abs(float64(a-b)) < 1e-5 }) {
			t.Fatal(resized)
		}
	})
}

func FuzzBuild(f *testing.F) {
	f.Add(withWeights(smallestVGG...))
	f.Add(withWeights(emptyViT...))
	f.Add(withWeights("conv1.0.weight", "layer1.0.conv2.weight", "layer1.0.conv3.weight", "features.transition1.conv.weight"))
	f.Add(file(`{"w": {"dtype": "BF16", "shape": [2], "data_offsets": [0, 4]}}`, make([]byte, 4)))
	f.Fuzz(func(t *testing.T, data []byte) {
		for name := range strings.FieldsSeq("resnet18 vgg11 densenet121 convnext_tiny efficientnet_b0 vit_base_patch16_siglip_224 deit_tiny_patch16_224") {
			if m, err := build(fmt.Sprintf(`{"architecture": %q}`, name), data); err == nil {
				if _, err := onnx.Parse(m.Marshal()); err != nil {
					t.Errorf("built a %s that isn't ONNX: %v", name, err)
				}
			}
		}
	})
}
