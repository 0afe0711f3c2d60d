package analysis

import (
	"math"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rmtfeat/rmtfeat/internal/corpus"
	"github.com/rmtfeat/rmtfeat/models"
	"github.com/rmtfeat/rmtfeat/transfer"
)

// outputsOf returns the probabilities and the novelty of each image, one after another.
func outputsOf(t *testing.T, classifier string, in Input) (outputs []float32) {
	t.Helper()
	_, err := Predict(t.Context(), classifier, in, func(p transfer.Prediction) error {
		outputs = append(append(outputs, p.Probabilities...), p.Novelty)
		return nil
	})
	if err != nil && strings.Contains(err.Error(), "CGO_ENABLED") {
		t.Skip(err)
	} else if err != nil {
		t.Fatal(err)
	}
	return outputs
}

func fitFile(t *testing.T, in Input) (*Classifier, string) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "classifier.onnx")
	c, err := Fit(t.Context(), in)
	if err == nil {
		err = c.Write(path)
	}
	if err != nil {
		t.Fatal(err)
	}
	return c, path
}

func TestAClassifierGivesTheSameOnONNXRuntime(t *testing.T) {
	t.Setenv("RMTFEAT_ONNXRUNTIME", corpus.Fixture(t, "models", "libonnxruntime"))
	photos := t.TempDir()
	if err := garments(photos, 40); err != nil {
		t.Fatal(err)
	}
	family := func(name string) string { return corpus.Fixture(t, "models", "families", name+".onnx") }
	for _, backbone := range []string{family("resnet-9"), family("mobilenetv3-17") + ":mix3", family("vit-default"), corpus.Net(t, "mnist-8.onnx") + ":penultimate"} {
		t.Run(filepath.Base(backbone), func(t *testing.T) {
			_, path := fitFile(t, Input{Models: []string{backbone}, Data: photos, Assume: "unit"})
			ours := outputsOf(t, path, Input{Data: photos, Model: models.Options{Precision: "float32"}})
			theirs := outputsOf(t, path, Input{Data: photos, Model: models.Options{Engine: "onnxruntime"}})
			if len(ours) != 40*11 || len(theirs) != len(ours) {
				t.Fatalf("got %d and %d numbers", len(ours), len(theirs))
			}
			for i := range ours {
				if !(math.Abs(float64(ours[i]-theirs[i])) < 1e-3) {
					t.Fatalf("output %d of image %d is %v, and %v on ONNX Runtime", i%11, i/11, ours[i], theirs[i])
				}
			}
		})
	}
}
