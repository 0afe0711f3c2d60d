package analysis

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/rmtfeat/rmtfeat/gate"
	"github.com/rmtfeat/rmtfeat/internal/demo"
	"github.com/rmtfeat/rmtfeat/transfer"
)

func TestCheckPinsTheNormalisationButObeysAFile(t *testing.T) {
	dir := t.TempDir()
	in := Input{Models: []string{saveFile(t, filepath.Join(dir, "model", "model.onnx"), demo.Backbone)}, Data: filepath.Join(dir, "images")}
	if err := garments(in.Data, 300); err != nil {
		t.Fatal(err)
	}
	given := in
	given.Model.Preprocess = "unit"
	baseline, _, err := NewBaseline(t.Context(), given, 0, gate.DefaultLimits())
	if err != nil {
		t.Fatal(err)
	}
	check := func(want gate.Outcome, space gate.Space) *CheckResult {
		t.Helper()
		result, err := Check(t.Context(), in, baseline, gate.DefaultLimits())
		if err != nil || result.Outcome != want || result.Space != space {
			t.Fatalf("%+v, %v", result, err)
		}
		return result
	}
	in.Detected = func(transfer.Detection) { t.Error("detected again") }
	if err := os.Rename(filepath.Join(in.Data, "class0", "0.png"), filepath.Join(in.Data, "class0", "renamed.png")); err != nil {
		t.Fatal(err)
	}
	if result := check(gate.Pass, gate.Identical); result.Data.Shared != 300 {
		t.Errorf("a renamed file is another image: %+v", result.Data)
	}
	saveFile(t, filepath.Join(dir, "model", "preprocessor_config.json"),
		[]byte(`{"do_rescale": false, "do_normalize": true, "image_mean": [200, 200, 200], "image_std": [1, 1, 1], "size": 28}`))
	if result := check(gate.Fail, gate.Different); result.Cause != gate.Normalisation || result.ModelChanges[0].Baseline != "unit" {
		t.Error(result.Cause, result.ModelChanges)
	}
}
