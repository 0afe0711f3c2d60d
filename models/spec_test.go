package models

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/rmtfeat/rmtfeat/internal/lists"
)

func TestSpecsAreReadBack(t *testing.T) {
	t.Chdir(t.TempDir())
	specs := []Spec{
		{Path: "net.onnx"}, {"net.onnx", "layer3", 0}, {"net.onnx", "", 160}, {"net.onnx", "onnx::Gemm_12:0", 96},
		{Path: "hf:timm/resnet18.a1_in1k@v2"}, {"hf:timm/resnet18.a1_in1k@v2", "mix7-50", 128}, {"timm/resnet18.a1_in1k", "/pool/Out:0", 0},
	}
	if runtime.GOOS != "windows" {
		for _, name := range []string{"run 12:30.onnx", "run 12", "odd:64px"} {
			if err := os.WriteFile(name, nil, 0o666); err != nil {
				t.Fatal(err)
			}
		}
		specs = append(specs, Spec{Path: "run 12:30.onnx"}, Spec{"run 12:30.onnx", "a:b", 32}, Spec{Path: "odd:64px"})
	}
	for _, want := range specs {
		if got := ParseSpec(want.String()); got != want {
			t.Errorf("%s is read as %#v", want, got)
		}
	}
	if got := (Spec{Path: "facebook/dinov2-small"}).Pinned(); got != Default {
		t.Errorf("the default model's name stands for %s", got)
	}
}

func TestAFolderOfModelsHoldsExportsAndWeights(t *testing.T) {
	for files, want := range map[string]string{
		"a.onnx b/model.onnx b/model.safetensors c/model.safetensors d/model.safetensors.index.json": "a.onnx b/model.onnx c d",
		"model.safetensors checkpoint-500/model.safetensors":                                         ".",
	} {
		tree := fstest.MapFS{}
		for file := range strings.FieldsSeq(files) {
			tree[file] = &fstest.MapFile{}
		}
		t.Chdir(t.TempDir())
		if err := os.CopyFS(".", tree); err != nil {
			t.Fatal(err)
		}
		paths := lists.Map(Spec{Path: "."}.Expand(), func(s Spec) string { return filepath.ToSlash(s.Path) })
		if got := strings.Join(paths, " "); got != want {
			t.Errorf("%s: got %s", files, got)
		}
	}
}
