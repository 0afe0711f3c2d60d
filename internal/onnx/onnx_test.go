package onnx

import (
	"bytes"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
)

func sample() (m *Model, hidden string) {
	m = New(13)
	x := m.Input("x", Float32, Free, 2)
	attrs := Attrs{"alpha": float32(0.5), "transB": 1, "mode": "a", "pads": []int{-1, 300}, "scales": []float32{1, 2}, "t": Ints([]int{7})}
	hidden = m.Add("Gemm", attrs, x, m.Weight(Floats([]float32{1, 2, 3, 4}, 2, 2)))
	m.Output(m.Add("Add", Attrs{}, hidden, m.Weight(Floats([]float32{1}))), Free, 2)
	m.Metadata["classes"] = "猫"
	return m, hidden
}

func TestMarshalThenParseKeepsEverything(t *testing.T) {
	want, _ := sample()
	got, err := Parse(want.Marshal())
	if err != nil {
		t.Fatal(err)
	}
	if got.Digest() != want.Digest() {
		t.Error("the digests differ")
	}
	got.files, got.irVersion = nil, 0
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestCutDropsWhatTheOutputDoesNotNeed(t *testing.T) {
	m, hidden := sample()
	cut, err := m.Cut(hidden)
	if err != nil || len(cut.Nodes) != 1 || len(cut.Weights) != 1 || len(m.Nodes) != 2 {
		t.Fatalf("got %+v, %v", cut, err)
	}
	if _, err := m.Cut("nothing"); err == nil {
		t.Error("cut at a tensor that isn't there")
	}
}

func TestElementTypes(t *testing.T) {
	for _, tensor := range []*Tensor{
		{Float16, nil, []byte{0, 0xc0}}, {BFloat16, nil, []byte{0, 0xc0}}, {Int8, nil, []byte{0xfe}},
		{Float64, nil, view[byte]([]float64{-2})}, Ints([]int{-2}),
	} {
		if !slices.Equal(tensor.Floats(), []float32{-2}) || !slices.Equal(tensor.Ints(), []int{-2}) {
			t.Errorf("%v: got %v", tensor.Type, tensor.Floats())
		}
	}
}

func TestOtherFilesAreNamed(t *testing.T) {
	m, _ := sample()
	for content, want := range map[string]string{
		"": "empty",
		"version https://git-lfs.github.com/spec/v1\n": "Git LFS",
		"PK\x03\x04 archive":                           "PyTorch",
		"\x10\x00\x00\x00\x00\x00\x00\x00{\"a\"":       "safetensors",
		"<!doctype html>":                              "web page",
		"some words":                                   "not an ONNX",
		string(m.Marshal()[:100]):                      "cut off",
	} {
		if _, err := Parse([]byte(content)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", content, err, want)
		}
	}
}

// withExternal writes a model whose one weight is in the file at location.
func withExternal(t *testing.T, folder, location string) string {
	t.Helper()
	entry := func(key, value string) message { return message{}.text(entryKey, key).text(entryValue, value) }
	weight := message{}.integer(tensorType, int(Float32)).text(tensorName, "w").
		bytes(tensorExternal, entry("location", location)).bytes(tensorExternal, entry("offset", "4"))
	graph := message{}.bytes(graphWeight, weight).bytes(graphOutput, Value{Name: "w"}.marshal(""))
	path := filepath.Join(folder, "model.onnx")
	write(t, path, message{}.integer(modelIRVersion, 8).bytes(modelGraph, graph).bytes(modelOpset, message{}.integer(opsetVersion, 17)))
	return path
}

func write(t *testing.T, path string, data []byte) {
	t.Helper()
	if err := os.WriteFile(path, data, 0o600); err != nil {
		t.Fatal(err)
	}
}

func TestExternalWeightsArePartOfTheDigest(t *testing.T) {
	folder := t.TempDir()
	digests := map[string]bool{}
	for _, value := range []float32{3, 4} {
		write(t, filepath.Join(folder, "w.data"), view[byte]([]float32{0, value}))
		m, err := Load(withExternal(t, folder, "w.data"))
		if err != nil || m.Weights["w"].Floats()[0] != value {
			t.Fatalf("got %+v, %v", m, err)
		}
		digests[m.Digest()] = true
	}
	if len(digests) != 2 {
		t.Error("the digest ignores external weights")
	}
}

func TestExternalWeightsStayInsideTheFolder(t *testing.T) {
	folder, other := t.TempDir(), filepath.Join(t.TempDir(), "w.data")
	write(t, other, make([]byte, 8))
	write(t, filepath.Join(folder, "short"), make([]byte, 6))
	if err := os.Symlink(other, filepath.Join(folder, "link")); err != nil {
		t.Fatal(err)
	}
	for location, want := range map[string]string{
		other: "outside", "../002/w.data": "outside", "link": "outside", "absent": "missing", "short": "cut off",
	} {
		if _, err := Load(withExternal(t, folder, location)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", location, err, want)
		}
	}
}

func TestLinksIntoOneFolderOfBlobsMayLeadFurther(t *testing.T) {
	snapshot, blobs, store := t.TempDir(), t.TempDir(), t.TempDir()
	write(t, filepath.Join(store, "weights"), make([]byte, 8))
	for link, target := range map[string]string{
		filepath.Join(blobs, "a"): withExternal(t, t.TempDir(), "w.data"), filepath.Join(blobs, "b"): filepath.Join(store, "weights"),
		filepath.Join(snapshot, "model.onnx"): filepath.Join(blobs, "a"), filepath.Join(snapshot, "w.data"): filepath.Join(blobs, "b"),
	} {
		if err := os.Symlink(target, link); err != nil {
			t.Fatal(err)
		}
	}
	if _, err := Load(filepath.Join(snapshot, "model.onnx")); err != nil {
		t.Error(err)
	}
}

func TestNodesAreSortedAndLoopsRefused(t *testing.T) {
	m := New(17)
	m.Output(m.Add("Neg", nil, m.Add("Abs", nil, m.Input("x", Float32, 1))), 1)
	sorted := m.Marshal()
	m.Nodes[0], m.Nodes[1] = m.Nodes[1], m.Nodes[0]
	if got, err := Parse(m.Marshal()); err != nil || !bytes.Equal(got.Marshal(), sorted) {
		t.Errorf("the nodes were not sorted: %v", err)
	}
	m.Nodes[1].Inputs = m.Nodes[0].Outputs
	if _, err := Parse(m.Marshal()); err == nil || !strings.Contains(err.Error(), "its own output") {
		t.Errorf("got %v", err)
	}
}

func FuzzParse(f *testing.F) {
	m, _ := sample()
	f.Add(m.Marshal())
	f.Fuzz(func(t *testing.T, data []byte) {
		m, err := Parse(data)
		if err != nil {
			return
		}
		for _, w := range m.Weights {
			w.Floats()
		}
		if again, err := Parse(m.Marshal()); err != nil || !bytes.Equal(again.Marshal(), m.Marshal()) {
			t.Errorf("the model changed on being written: %v", err)
		}
	})
}
