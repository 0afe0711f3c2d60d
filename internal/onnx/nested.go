package onnx

import "slices"

// scanNested notes which operators the graphs in a node's attributes use, at any depth, and which outer tensors they read.
func (p *parser) scanNested(n *Node, attributes [][]byte) {
	defined := map[string]bool{"": true}
	for len(attributes) > 0 {
		attribute := attributes[0]
		attributes = attributes[1:]
		for graph := range p.fields(attribute) {
			if graph.number != attrGraph && graph.number != attrGraphs {
				continue
			}
			for f := range p.fields(graph.payload) {
				switch f.number {
				case graphInput:
					defined[string(p.find(f.payload, valueName).payload)] = true
				case graphWeight:
					defined[string(p.find(f.payload, tensorName).payload)] = true
				case graphOutput:
					n.Captures = append(n.Captures, string(p.find(f.payload, valueName).payload))
				case graphNode:
					attributes = append(attributes, p.scanNode(n, f.payload, defined)...)
				}
			}
		}
	}
	slices.Sort(n.Captures)
	n.Captures = slices.DeleteFunc(slices.Compact(n.Captures), func(name string) bool { return defined[name] })
}

// scanNode notes one inner node of outer, and returns its attributes.
func (p *parser) scanNode(outer *Node, data []byte, defined map[string]bool) (attributes [][]byte) {
	for f := range p.fields(data) {
		switch f.number {
		case nodeInput:
			outer.Captures = append(outer.Captures, string(f.payload))
		case nodeOutput:
			defined[string(f.payload)] = true
		case nodeOp:
			outer.NestedOps = append(outer.NestedOps, string(f.payload))
		case nodeAttr:
			attributes = append(attributes, f.payload)
		}
	}
	return attributes
}
