package onnx

import (
	"fmt"
	"maps"
	"math"
	"slices"

	"google.golang.org/protobuf/encoding/protowire"
)

// minIRVersion is the first that lets weights stay out of the inputs.
const minIRVersion = 4

// Marshal encodes the model with its weights inside. Equal models give equal bytes.
func (m *Model) Marshal() []byte {
	size := 0
	for _, t := range m.Weights {
		size += len(t.Data)
	}
	graph := make(message, 0, size+256*(len(m.Nodes)+len(m.Weights)))
	for _, n := range m.Nodes {
		graph = graph.bytes(graphNode, n.marshal())
	}
	graph = graph.text(graphName, "main")
	for _, name := range slices.Sorted(maps.Keys(m.Weights)) {
		graph = graph.bytes(graphWeight, m.Weights[name].marshal(name))
	}
	for _, v := range m.Inputs {
		graph = graph.bytes(graphInput, v.marshal(m.BatchName))
	}
	for _, v := range m.Outputs {
		graph = graph.bytes(graphOutput, v.marshal(m.BatchName))
	}
	model := message{}.integer(modelIRVersion, max(m.irVersion, minIRVersion)).text(modelProducer, m.Producer).
		bytes(modelGraph, graph).bytes(modelOpset, message{}.integer(opsetVersion, m.Opset))
	for _, key := range slices.Sorted(maps.Keys(m.Metadata)) {
		model = model.bytes(modelMetadata, message{}.text(entryKey, key).text(entryValue, m.Metadata[key]))
	}
	return append(model, m.foreign...)
}

func (n *Node) marshal() (out message) {
	for _, name := range n.Inputs {
		out = out.text(nodeInput, name)
	}
	for _, name := range n.Outputs {
		out = out.text(nodeOutput, name)
	}
	out = out.text(nodeName, n.Name).text(nodeOp, n.Op).text(nodeDomain, n.Domain)
	for _, name := range slices.Sorted(maps.Keys(n.Attrs)) {
		out = out.bytes(nodeAttr, marshalAttribute(name, n.Attrs[name]))
	}
	return out
}

func marshalAttribute(name string, value any) message {
	of := func(field int) message { return message{}.text(attrName, name).integer(attrKind, field-kindToField) }
	switch v := value.(type) {
	case int:
		return of(attrInt).integer(attrInt, v)
	case float32:
		return protowire.AppendFixed32(protowire.AppendTag(of(attrFloat), attrFloat, protowire.Fixed32Type), math.Float32bits(v))
	case string:
		return of(attrString).text(attrString, v)
	case *Tensor:
		return of(attrTensor).bytes(attrTensor, v.marshal(""))
	case []float32:
		return of(attrFloats).bytes(attrFloats, view[byte](v))
	case []int:
		out := of(attrInts)
		for _, element := range v {
			out = out.integer(attrInts, element)
		}
		return out
	case opaque:
		return message(v)
	}
	panic(fmt.Sprintf("onnx: attribute %s has the type %T, which Attrs doesn't allow", name, value))
}

func (t *Tensor) marshal(name string) (out message) {
	for _, d := range t.Dims {
		out = out.integer(tensorDims, d)
	}
	return out.integer(tensorType, int(t.Type)).text(tensorName, name).bytes(tensorRaw, t.Data)
}

func (v Value) marshal(freeName string) message {
	out := message{}.text(valueName, v.Name)
	if v.Type == 0 {
		return out
	}
	tensor := message{}.integer(typeElement, int(v.Type))
	if v.Dims != nil {
		var shape message
		for _, d := range v.Dims {
			var dim message
			if d != Free {
				dim = dim.integer(dimValue, d)
			} else if freeName != "" {
				dim = dim.text(dimName, freeName)
			}
			shape = shape.bytes(shapeDim, dim)
		}
		tensor = tensor.bytes(typeShape, shape)
	}
	return out.bytes(valueType, message{}.bytes(typeTensor, tensor))
}
