package models

import (
	"math"
	"os"
	"testing"

	"github.com/rmtfeat/rmtfeat/internal/corpus"
	"github.com/rmtfeat/rmtfeat/internal/hub/hubtest"
	"github.com/rmtfeat/rmtfeat/internal/simd"
)

func TestTheDefaultPrecisionStaysNearFloat32OnPhotos(t *testing.T) {
	hub := corpus.Fixture(t, "models", "hub")
	hubtest.Serve(t, os.DirFS(hub), nil)
	images, downloads := photos(t)[:4], t.TempDir()
	for _, name := range []string{"timm/resnet18.a1_in1k", "timm/resnet50.a1_in1k"} {
		m := must(Open(t.Context(), name, Options{Downloads: downloads}))
		got, want := run(t, m, images...), run(t, open(t, name, Options{Downloads: downloads, Precision: precisionFull}), images...)
		relative := math.Sqrt((dot(got, got) - 2*dot(got, want) + dot(want, want)) / dot(want, want))
		if m.Info.Precision != precisionInt16 || !(relative < 5e-3) || simd.HasInt16() != (relative > 0) {
			t.Errorf("%s in %s: relative error %.1e", name, m.Info.Precision, relative)
		}
	}
}

func TestOnlyTheGoEngineHasInt16(t *testing.T) {
	if got := (Options{Engine: engineORT}).precision(); got != precisionFull {
		t.Errorf("ONNX Runtime's precision is %s", got)
	}
	if (Options{Engine: engineORT, Precision: precisionInt16}).Validate() == nil {
		t.Error("ONNX Runtime takes int16")
	}
}
