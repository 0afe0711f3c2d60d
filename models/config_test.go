package models

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/rmtfeat/rmtfeat/internal/onnx"
)

func TestFilesBesideTheModel(t *testing.T) {
	const (
		processor = "preprocessor_config.json"
		imagenet  = `"image_mean": [0.485, 0.456, 0.406], "image_std": [0.229, 0.224, 0.225]`
		timm      = `"mean": [0.5, 0.5, 0.5], "std": [0.5, 0.5, 0.5], "input_size": [3, 224, 224], "crop_pct": 0.95, "interpolation": "bicubic"`
	)
	for _, c := range []struct{ file, content, flag, want string }{
		{"config.json", `{"pretrained_cfg": {` + timm + `}}`, "", "file symmetric bicubic to cover 235×235, centre crop 224×224"},
		{"net.config.json", "\ufeff{" + timm + `, "crop_mode": "squash"}`, "", "file symmetric bicubic to fill 235×235, centre crop 224×224"},
		{"config.json", `{"mean": [123.675, 116.28, 103.53], "std": [58.395, 57.12, 57.375]}`, "", "file imagenet"},
		{"config.json", `{"hidden_size": 384}`, "", "default imagenet bilinear to cover 256×256"},
		{processor, `{"size": 384, "image_mean": [0.5], "image_std": 0.5}`, "", "file symmetric bilinear to fill 384×384"},
		{processor, `{"size": {"shortest_edge": 256}, "crop_size": {"height": 224, "width": 224}, "resample": 3, ` + imagenet + `}`, "",
			"file imagenet bicubic to cover 256×256, centre crop 224×224"},
		{processor, `{"size": 224, "crop_size": 224, "do_center_crop": true, "image_mean": [0.48145466, 0.4578275, 0.40821073],
			"image_std": [0.26862954, 0.26130258, 0.27577711]}`, "", "file clip bilinear to cover 224×224"},
		{processor, `{"size": 224, "crop_pct": 0.875, ` + imagenet + `}`, "", "file imagenet bilinear to cover 256×256"},
		{processor, `{"size": {"height": 48, "width": 192}, "do_normalize": false, "do_rescale": false}`, "", "file raw bilinear to fill 192×48"},
		{processor, `{"size": 288, "crop_size": 256, "do_flip_channels": true}`, "", "file mean [0 0 0], deviation [255 255 255], BGR"},
		{processor, `{"image_mean": 0.5, "image_std": 0}`, "", "no usable mean"},
		{processor, `{"image_mean": [1, 2]}`, "", "not one number or three"},
		{processor, `{"size": 100000, ` + imagenet + `}`, "", "limit"},
		{processor, `{"size": `, "", "is not a JSON object"},
		{processor, `{"size": `, "unit", "flag unit"},
		{processor, `{"size": 112, "image_mean": 0.5, "image_std": 0.5}`, "imagenet", "flag imagenet bilinear to cover 128×128"},
		{"other.json", `{` + timm + `}`, "other.json", "flag symmetric bicubic"},
	} {
		t.Chdir(t.TempDir())
		for name, content := range map[string][]byte{"net.onnx": colours(1, 3, onnx.Free, onnx.Free), c.file: []byte(c.content)} {
			if err := os.WriteFile(name, content, 0o600); err != nil {
				t.Fatal(err)
			}
		}
		m, err := Open(t.Context(), "net.onnx", Options{Preprocess: c.flag})
		got := fmt.Sprint(err)
		if err == nil {
			got = fmt.Sprintf("%s %s %s", m.Info.PreprocessFrom, m.Info.Preprocess, m.Info.Resize)
		}
		if !strings.Contains(got, c.want) {
			t.Errorf("%s: got %q, want %q", c.content, got, c.want)
		}
	}
}
