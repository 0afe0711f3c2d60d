package onnx

import (
	"errors"
	"fmt"
	"slices"

	"github.com/rmtfeat/rmtfeat/internal/lists"
)

// sortNodes puts the nodes in an order in which they can run, and keeps one that is. It also verifies that each
// tensor is defined once.
func (m *Model) sortNodes() error {
	given := lists.Set(lists.Map(m.Inputs, func(v Value) string { return v.Name })...)
	source := map[string]*Node{}
	known := func(name string) bool { return given[name] || m.Weights[name] != nil || source[name] != nil }
	for _, n := range m.Nodes {
		for _, name := range n.Outputs {
			if known(name) {
				return fmt.Errorf("it defines the tensor %q twice", name)
			}
			if name != "" {
				source[name] = n
			}
		}
	}
	sorted := make([]*Node, 0, len(m.Nodes))
	finished := map[*Node]bool{} // A node is in it, as false, while its inputs are being placed.
	var place func(n *Node) error
	place = func(n *Node) error {
		if done, started := finished[n]; done {
			return nil
		} else if started {
			return fmt.Errorf("its node %q depends on its own output", n.Label())
		}
		finished[n] = false
		for _, name := range n.Reads() {
			if name != "" && !known(name) {
				return fmt.Errorf("its node %q reads %q, which nothing computes", n.Label(), name)
			}
			if from := source[name]; from != nil {
				if err := place(from); err != nil {
					return err
				}
			}
		}
		finished[n] = true
		sorted = append(sorted, n)
		return nil
	}
	for _, n := range m.Nodes {
		if err := place(n); err != nil {
			return err
		}
	}
	m.Nodes = sorted
	return m.checkOutputs(known)
}

func (m *Model) checkOutputs(known func(tensor string) bool) error {
	if len(m.Outputs) == 0 {
		return errors.New("its graph has no output")
	}
	if i := slices.IndexFunc(m.Outputs, func(v Value) bool { return !known(v.Name) }); i >= 0 {
		return fmt.Errorf("nothing computes its output %q", m.Outputs[i].Name)
	}
	return nil
}
