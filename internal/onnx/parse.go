package onnx

import (
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// Parse decodes a model that has no external weights. The model shares the memory of data.
func Parse(data []byte) (*Model, error) {
	return parse(data, func(location string) ([]byte, error) {
		return nil, fmt.Errorf("its weights are in another file, %q", location)
	})
}

// ParseTensor decodes a lone tensor, the form of ONNX's own test data.
func ParseTensor(data []byte) (*Tensor, error) {
	p := parser{open: func(string) ([]byte, error) { return nil, errors.ErrUnsupported }}
	_, t := p.tensor(data)
	return t, p.err
}

type parser struct {
	decoder
	open func(location string) ([]byte, error)
}

func parse(data []byte, open func(string) ([]byte, error)) (*Model, error) {
	p := parser{open: open}
	m := New(0)
	m.Producer, m.files = "", [][]byte{data}
	var graph []byte
	for f := range p.fields(data) {
		switch f.number {
		case modelIRVersion:
			m.irVersion = int(f.integer)
		case modelProducer:
			m.Producer = string(f.payload)
		case modelGraph:
			graph = f.payload
		case modelOpset:
			if isStandard(string(p.find(f.payload, opsetDomain).payload)) {
				m.Opset = int(p.find(f.payload, opsetVersion).integer)
			} else {
				m.foreign = append(m.foreign, f.whole...)
			}
		case modelFunction:
			m.foreign = append(m.foreign, f.whole...)
		case modelMetadata:
			key, value := p.entry(f.payload)
			m.Metadata[key] = value
		}
	}
	if p.err != nil || m.irVersion == 0 || graph == nil {
		return nil, notONNX(data, p.err)
	}
	p.graph(graph, m)
	if p.err != nil {
		return nil, p.err
	}
	if m.Opset == 0 {
		// The opsets are the file's last fields, and required since version 3 for the domains that it uses.
		if m.irVersion >= 3 && (m.foreign == nil || slices.ContainsFunc(m.Nodes, func(n *Node) bool { return n.Domain == "" })) {
			return nil, errCutOff
		}
		m.Opset = 1
	}
	return m, m.sortNodes()
}

func isStandard(domain string) bool { return domain == "" || domain == "ai.onnx" }

func (p *parser) entry(data []byte) (key, value string) {
	return string(p.find(data, entryKey).payload), string(p.find(data, entryValue).payload)
}

func (p *parser) graph(data []byte, m *Model) {
	for f := range p.fields(data) {
		switch f.number {
		case graphNode:
			n := p.node(f.payload)
			if t := n.constant(); t != nil {
				m.Weights[n.Outputs[0]] = t
			} else {
				m.Nodes = append(m.Nodes, n)
			}
		case graphWeight:
			name, t := p.tensor(f.payload)
			m.Weights[name] = t
		case graphInput:
			m.Inputs = append(m.Inputs, p.value(f.payload))
		case graphOutput:
			m.Outputs = append(m.Outputs, p.value(f.payload))
		}
		if len(m.Nodes)+len(m.Weights)+len(m.Inputs)+len(m.Outputs) > MaxNodes {
			p.fail(fmt.Errorf("its graph is over the limit of %d nodes and weights", MaxNodes))
		}
	}
	m.Inputs = slices.DeleteFunc(m.Inputs, func(v Value) bool { return m.Weights[v.Name] != nil })
}

func (p *parser) node(data []byte) *Node {
	n := &Node{Attrs: Attrs{}}
	var attributes [][]byte
	for f := range p.fields(data) {
		switch f.number {
		case nodeInput:
			n.Inputs = append(n.Inputs, string(f.payload))
		case nodeOutput:
			n.Outputs = append(n.Outputs, string(f.payload))
		case nodeName:
			n.Name = string(f.payload)
		case nodeOp:
			n.Op = string(f.payload)
		case nodeDomain:
			if !isStandard(string(f.payload)) {
				n.Domain = string(f.payload)
			}
		case nodeAttr:
			n.Attrs[string(p.find(f.payload, attrName).payload)] = p.attribute(f.payload)
			attributes = append(attributes, f.payload)
		case nodeMetadata:
			if key, value := p.entry(f.payload); key == "pkg.torch.onnx.name_scopes" {
				n.Module = moduleOf(value)
			}
		}
	}
	p.scanNested(n, attributes)
	return n
}

func (p *parser) attribute(data []byte) any {
	kind := p.find(data, attrKind).integer + kindToField
	var payload []byte
	for f := range p.fields(data) {
		if uint64(f.number) == kind {
			payload = append(payload, f.payload...)
		}
	}
	switch kind {
	case attrFloat: // proto3 writers leave out a zero
		return append(view[float32](payload), 0)[0]
	case attrInt:
		return append(p.appendInts(nil, payload), 0)[0]
	case attrString:
		return string(payload)
	case attrFloats:
		return view[float32](payload)
	case attrInts:
		return p.appendInts(nil, payload)
	case attrTensor:
		_, t := p.tensor(payload)
		return t
	}
	return opaque(data)
}

func (p *parser) value(data []byte) Value {
	tensor := p.find(p.find(data, valueType).payload, typeTensor).payload
	v := Value{Name: string(p.find(data, valueName).payload), Type: DataType(p.find(tensor, typeElement).integer)}
	shape := p.find(tensor, typeShape)
	if shape.whole != nil {
		v.Dims = []int{}
	}
	for f := range p.fields(shape.payload) {
		size := int(p.find(f.payload, dimValue).integer)
		if size <= 0 {
			size = Free
		}
		v.Dims = append(v.Dims, size)
	}
	return v
}

func (p *parser) tensor(data []byte) (name string, t *Tensor) {
	t = &Tensor{}
	var integers []int
	external := map[string]string{}
	for f := range p.fields(data) {
		switch f.number {
		case tensorName:
			name = string(f.payload)
		case tensorDims:
			t.Dims = p.appendInts(t.Dims, f.payload)
		case tensorType:
			t.Type = DataType(f.integer)
		case tensorRaw:
			t.Data = f.payload
		case tensorFloats, tensorDoubles:
			t.Data = append(t.Data, f.payload...)
		case tensorInt32s, tensorInt64s, tensorUint64s:
			integers = p.appendInts(integers, f.payload)
		case tensorExternal:
			key, value := p.entry(f.payload)
			external[key] = value
		}
	}
	for _, v := range integers {
		t.Data = binary.LittleEndian.AppendUint64(t.Data, uint64(v))[:len(t.Data)+t.Type.Size()]
	}
	count, err := Count(t.Dims)
	size := count * t.Type.Size()
	if err == nil && external["location"] != "" {
		t.Data, err = readExternal(external, size, p.open)
	}
	if err == nil && t.Type.Size() > 0 && len(t.Data) != size {
		err = fmt.Errorf("the weight %q has %d bytes, but its shape %v needs %d", name, len(t.Data), t.Dims, size)
	}
	if err != nil {
		p.fail(err)
	}
	return name, t
}

// moduleOf reads a list such as [”, 'layer1', 'layer1.0.conv1', 'conv2d'], whose last name is the operator's own.
func moduleOf(scopes string) string {
	names := strings.Split(scopes, "', '")
	if len(names) < 3 {
		return ""
	}
	return names[len(names)-2]
}
