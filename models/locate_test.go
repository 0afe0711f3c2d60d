package models

import (
	"errors"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/rmtfeat/rmtfeat/internal/corpus"
	"github.com/rmtfeat/rmtfeat/internal/hub/hubtest"
	"github.com/rmtfeat/rmtfeat/internal/onnx"
)

func TestPathsAreNotSentToTheHub(t *testing.T) {
	t.Chdir(t.TempDir())
	if err := os.Mkdir("mine", 0o700); err != nil {
		t.Fatal(err)
	}
	for name, want := range map[string]bool{
		"timm/resnet50.a1_in1k": true, "timm/resnet50.dino": true, "Xenova/dinov2-small@refs/pr/1": true, "hf:mine/net": true,
		"mine/net": false, "typo/net.onnx": false, "typo/net.onxx": false, "timm/net.onnx": false, "models/net": false,
		"./net": false, "../net": false, "/tmp/net": false, "a/b/c": false, "net": false, "~/net": false, `C:\net`: false,
	} {
		if _, _, got := parseHubName(name); got != want {
			t.Errorf("%s: on the hub: %t", name, got)
		}
	}
}

func TestRepositories(t *testing.T) {
	files := fstest.MapFS{
		"a/onnx/onnx/model.onnx":           {Data: colours(1, 3, onnx.Free, onnx.Free)},
		"a/onnx/onnx/model_quantized.onnx": {},
		"a/onnx/preprocessor_config.json":  {Data: []byte(`{"size": 16, "image_mean": 0.5, "image_std": 0.5}`)},
		"a/onnx/README.md":                 {Data: []byte("---\nlicense: mit\n---")},
	}
	hubtest.Serve(t, files, nil)
	t.Setenv("RMTFEAT_CACHE", t.TempDir())
	folder := t.TempDir()
	if err := os.CopyFS(folder, files); err != nil {
		t.Fatal(err)
	}
	for name, licence := range map[string]string{
		"a/onnx": "mit", filepath.Join(folder, "a/onnx"): "mit", filepath.Join(folder, "a/onnx/onnx/model.onnx"): "",
	} {
		if info := open(t, name, Options{}).Info; info.Preprocess != "symmetric" || info.Width != 16 || info.Licence != licence {
			t.Errorf("%s: got %+v", name, info)
		}
	}
	if _, err := Open(t.Context(), "a/absent", Options{}); err == nil || !strings.Contains(err.Error(), "HF_TOKEN") {
		t.Errorf("got %v", err)
	}
}

func TestAPartialSnapshotDoesNotFallToDetection(t *testing.T) {
	hubtest.Serve(t, fstest.MapFS{}, nil)
	t.Setenv("HF_HUB_OFFLINE", "1")
	add := func(name string, data []byte) {
		if err := os.CopyFS(filepath.Join(os.Getenv("HF_HOME"), "hub", "models--a--b"), fstest.MapFS{name: {Data: data}}); err != nil {
			t.Fatal(err)
		}
	}
	add("refs/main", []byte(hubtest.Commit))
	add("snapshots/"+hubtest.Commit+"/model.onnx", colours(1, 3, 8, 8))
	_, err := Open(t.Context(), "a/b", Options{Downloads: t.TempDir()})
	if option, ok := errors.AsType[*OptionError](err); !ok || option.Option != "Preprocess" {
		t.Errorf("got %v", err)
	}
	open(t, "a/b", Options{Downloads: t.TempDir(), Preprocess: "unit"})
	add(".no_exist/"+hubtest.Commit+"/"+processorConfig, nil)
	open(t, "a/b", Options{Downloads: t.TempDir()})
}

func TestExternalDataMayHaveAnyName(t *testing.T) {
	local := corpus.Fixture(t, "models", "families", "resnet-default.onnx")
	files := fstest.MapFS{"a/whole/onnx/resnet-default.onnx.data": {Data: must(os.ReadFile(local + ".data"))}}
	files["a/whole/onnx/model.onnx"] = &fstest.MapFile{Data: must(os.ReadFile(local))}
	files["a/half/model.onnx"] = files["a/whole/onnx/model.onnx"]
	hubtest.Serve(t, files, nil)
	o := Options{Downloads: t.TempDir()}
	if open(t, "a/whole", o).Key() != open(t, local, o).Key() {
		t.Error("the keys differ")
	}
	if _, err := Open(t.Context(), "a/half", o); err == nil || !strings.Contains(err.Error(), "resnet-default.onnx.data") {
		t.Errorf("got %v", err)
	}
}

func TestWhatMustBeExportedIsRefusedBeforeItsWeightsAreFetched(t *testing.T) {
	files := fstest.MapFS{
		"a/swin/config.json":         {Data: []byte(`{"model_type": "swin", "image_size": 224}`)},
		"a/swin/model.safetensors":   {},
		"a/pickle/config.json":       {Data: []byte(`{"model_type": "vit"}`)},
		"a/pickle/pytorch_model.bin": {},
		"a/text/config.json":         {Data: []byte(`{"model_type": "bert"}`)},
		"a/custom/config.json":       {Data: []byte(`{"model_type": "vit", "auto_map": {"AutoModel": "mine.MyViT"}}`)},
		"a/other/config.json":        {Data: []byte(`{}`)},
	}
	hubtest.Serve(t, files, func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if strings.HasPrefix(r.URL.Path, "/store/") {
				t.Errorf("fetched %s", r.URL)
			}
			next.ServeHTTP(w, r)
		})
	})
	for name, want := range map[string]string{"hf:a/swin": "a/swin", "a/pickle@v2": "a/pickle@v2", "a/text": "", "a/custom": "", "a/other": ""} {
		_, err := Open(t.Context(), name, Options{Downloads: t.TempDir()})
		export := &ExportError{}
		if errors.As(err, &export); err == nil || export.Model != want {
			t.Errorf("%s: got %v, for %q", name, err, export.Model)
		}
	}
}

func TestBuiltModelsAreTheSameFromEverywhere(t *testing.T) {
	root := corpus.Fixture(t, "backbones")
	hubtest.Serve(t, os.DirFS(root), nil)
	key := func(name string) string { return open(t, name, Options{Downloads: t.TempDir()}).Key() }
	const sharded, single = "random/transformers-vit-sharded", "random/timm-resnet-silu"
	if key(sharded) != key(filepath.Join(root, sharded)) || key(single) != key(filepath.Join(root, single, weightsFile)) {
		t.Error("the keys differ")
	}
	_, err := Open(t.Context(), filepath.Join(root, sharded), Options{Size: 15})
	if option, ok := errors.AsType[*OptionError](err); !ok || option.Option != "Size" {
		t.Errorf("an input smaller than a patch: got %v", err)
	}
}

func TestLicenceOfACard(t *testing.T) {
	for card, want := range map[string]string{
		"---\ntags:\n- timm\nlicense: apache-2.0\ndatasets:\n- imagenet-1k\n---\nlicense: mit": "apache-2.0",
		"\ufeff---\r\nlicense: \"cc-by-nc-4.0\" # not for sale\r\n---\r\n":                     "cc-by-nc-4.0",
		"---\nlicense: other\nlicense_name: dinov3-license\n---":                               "dinov3-license",
		"---\nlicense:\n- mit\n- apache-2.0\n---":                                              "mit, apache-2.0",
		"---\nlicense:\nlibrary_name: timm\n---":                                               "",
		"# A model\nlicense: mit":                                                              "",
	} {
		if got := licenceIn(card); got != want {
			t.Errorf("%q: got %q, want %q", card, got, want)
		}
	}
}

func TestTheShortlistIsPinnedAndHoldsTheDefault(t *testing.T) {
	t.Chdir(t.TempDir())
	if err := os.Mkdir("timm", 0o700); err != nil {
		t.Fatal(err)
	}
	listed := map[string]bool{}
	for _, b := range Shortlist() {
		listed[b.String()] = true
		if name, revision, ok := parseHubName(b.String()); !ok || name != b.Name || len(revision) != 40 {
			t.Errorf("%v is read as %s at %s", b, name, revision)
		}
	}
	if !listed[Default] {
		t.Errorf("%s is not listed", Default)
	}
}
