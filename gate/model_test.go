package gate

import "testing"

func TestTheOlderWordingOfANamedLayerIsNoChange(t *testing.T) {
	changes := modelChanges(&Model{SHA256: "a", LayerRule: "named by --layer"}, &Model{SHA256: "b", LayerRule: "named by the user"})
	if len(changes) != 1 || changes[0].Part != ModelFile {
		t.Errorf("got %+v, want only another file", changes)
	}
}
