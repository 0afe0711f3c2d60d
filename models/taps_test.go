package models

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rmtfeat/rmtfeat/internal/corpus"
	"github.com/rmtfeat/rmtfeat/internal/onnx"
)

func tapNames(m *Model) (names []string) {
	for _, tap := range m.Taps {
		names = append(names, tap.Name)
	}
	return names
}

func TestEachTapIsTheLayerOfItsName(t *testing.T) {
	for _, name := range []string{"resnet-default", "densenet-9", "convnext-17", "squeezenet-17", "vit-17", "dinov2-default"} {
		path := corpus.Fixture(t, "models", "families", name+".onnx")
		all := open(t, path, Options{Layer: AutoLayer})
		vector, share := run(t, all, picture(1)), 0.0
		if len(all.Taps) < 4 || len(all.Taps) > maxStages+1 {
			t.Fatalf("%s has the taps %v", name, all.Taps)
		}
		for _, tap := range all.Taps {
			checkClose(t, name+" "+tap.Name, vector[tap.Offset:][:tap.Width], run(t, open(t, path, Options{Layer: tap.Name}), picture(1)))
			if tap.Share < share || tap.Share <= 0 {
				t.Errorf("%s: the shares don't rise: %v", name, all.Taps)
			}
			share = tap.Share
		}
		checkClose(t, name, vector[all.Taps[len(all.Taps)-1].Offset:], run(t, open(t, path, Options{}), picture(1)))

		cut := open(t, path, Options{Layer: AutoLayer, Taps: 2})
		checkClose(t, name+" cut", run(t, cut, picture(1)), vector[:all.Taps[2].Offset])
		if !slices.Equal(cut.Taps, all.Taps[:2]) || cut.Info.Parameters >= all.Info.Parameters || cut.Key() == all.Key() || share != 1 {
			t.Errorf("%s: cut to %v with %d of %d parameters", name, cut.Taps, cut.Info.Parameters, all.Info.Parameters)
		}
	}
}

func TestTapsEndTheStages(t *testing.T) {
	m := open(t, corpus.Fixture(t, "models", "families", "resnet-17.onnx"), Options{Layer: AutoLayer})
	if want := []string{"act1", "layer1", "layer2.0", "layer2", "layer3", PenultimateLayer}; !slices.Equal(tapNames(m), want) {
		t.Errorf("got %v, want %v", tapNames(m), want)
	}
}

func TestTapsAreSpreadOverATransformer(t *testing.T) {
	n, x := newNet(onnx.Float32, 1, 3, 4, 4)
	x = n.concat(1, n.ones(1, 1, 8), n.sequence(n.conv(x, 3, 8), 8))
	for i := range 24 {
		x = n.op("Add", x, n.op("MatMul", n.op("Tanh", x), n.ones(8, 8)))
		n.Source(x).Name = fmt.Sprintf("/blocks/blocks.%d/Add_%d", i/2, i%2)
	}
	m := n.open(t, Options{Layer: AutoLayer}, n.linear(n.Add("Gather", onnx.Attrs{"axis": 1}, x, n.Weight(onnx.Ints([]int{0}))), 8))
	want := []string{"blocks.1.mean", "blocks.3.mean", "blocks.5.mean", "blocks.7.mean", "blocks.9.mean", "blocks.11.mean", PenultimateLayer}
	if !slices.Equal(tapNames(m), want) {
		t.Errorf("got %v, want %v", tapNames(m), want)
	}
	// The patches take 16·3·8 multiplications, and each of the 24 layers 17·8·8.
	if want := float64(384+12*1088) / (384 + 24*1088); m.Taps[2].Share != want {
		t.Errorf("half the blocks have the share %v, want %v", m.Taps[2].Share, want)
	}
}

// BenchmarkTaps shows what the further taps cost, on a ResNet-18 at 224 pixels.
func BenchmarkTaps(b *testing.B) {
	for _, layer := range []string{PenultimateLayer, AutoLayer} {
		b.Run(layer, func(b *testing.B) {
			stream := must(must(Open(b.Context(), corpus.Fixture(b, "models", "hub", "timm", "resnet18.a1_in1k"), Options{Layer: layer})).NewStream())
			for img := picture(1); b.Loop(); {
				if stream.Add(img) {
					must(stream.Run())
				}
			}
		})
	}
}

func TestMillisecondsAreMeasuredUntilClose(t *testing.T) {
	m := must(Parse("", colours(1, 3, 256, 256), Options{}))
	if ms, err := m.Milliseconds(t.Context()); err != nil || !(ms > 0) {
		t.Errorf("got %v, %v", ms, err)
	}
	m.Close()
	if _, err := m.Milliseconds(t.Context()); err == nil {
		t.Error("a closed model was timed")
	}
}

func TestCutRefusesAFileThatHasChanged(t *testing.T) {
	path := filepath.Join(t.TempDir(), "net.onnx")
	write := func(side int) {
		if err := os.WriteFile(path, colours(1, 3, side, side), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	write(8)
	m := open(t, path, Options{Layer: AutoLayer})
	must(m.Cut(t.Context(), 1))
	write(16)
	if _, err := m.Cut(t.Context(), 1); err == nil || !strings.Contains(err.Error(), "has changed") {
		t.Errorf("got %v", err)
	}
}
