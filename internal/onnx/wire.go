package onnx

import (
	"iter"

	"google.golang.org/protobuf/encoding/protowire"
)

// Field numbers of onnx.proto, by message.
const (
	modelIRVersion, modelProducer, modelGraph, modelOpset, modelMetadata, modelFunction = 1, 2, 7, 8, 14, 25

	opsetDomain, opsetVersion = 1, 2
	entryKey, entryValue      = 1, 2

	graphNode, graphName, graphWeight, graphInput, graphOutput = 1, 2, 5, 11, 12

	nodeInput, nodeOutput, nodeName, nodeOp, nodeAttr, nodeDomain, nodeMetadata = 1, 2, 3, 4, 5, 7, 9

	attrName, attrFloat, attrInt, attrString, attrTensor, attrFloats, attrInts, attrKind = 1, 2, 3, 4, 5, 7, 8, 20
	attrGraph, attrGraphs                                                                = 6, 11

	tensorDims, tensorType, tensorFloats, tensorInt32s, tensorInt64s, tensorName = 1, 2, 4, 5, 7, 8
	tensorRaw, tensorDoubles, tensorUint64s, tensorExternal                      = 9, 10, 11, 13

	valueName, valueType, typeTensor, typeElement, typeShape, shapeDim, dimValue, dimName = 1, 2, 1, 1, 2, 1, 1, 2
)

// An attribute's kind is the number of its value's field, less one.
const kindToField = 1

// field is one field of a message.
type field struct {
	number  protowire.Number
	integer uint64 // the value of a varint
	payload []byte // the encoded value, less its length: the same for a packed list and for one element
	whole   []byte
}

// decoder walks messages without copying them, and remembers the first fault.
type decoder struct {
	err error
}

func (d *decoder) fail(err error) {
	if d.err == nil {
		d.err = err
	}
}

// consumed takes a length from protowire and tells whether it is one.
func (d *decoder) consumed(n int) bool {
	if n < 0 {
		d.fail(protowire.ParseError(n))
	}
	return d.err == nil
}

func (d *decoder) fields(message []byte) iter.Seq[field] {
	return func(yield func(field) bool) {
		for len(message) > 0 {
			number, kind, n := protowire.ConsumeField(message)
			if !d.consumed(n) {
				return
			}
			_, _, tag := protowire.ConsumeTag(message)
			f := field{number: number, whole: message[:n:n], payload: message[tag:n:n]}
			if kind == protowire.VarintType {
				f.integer, _ = protowire.ConsumeVarint(f.payload)
			}
			if kind == protowire.BytesType {
				f.payload, _ = protowire.ConsumeBytes(f.payload)
			}
			if !yield(f) {
				return
			}
			message = message[n:]
		}
	}
}

// find returns the last field with a number, as protobuf does for one that isn't repeated.
func (d *decoder) find(message []byte, number protowire.Number) (found field) {
	for f := range d.fields(message) {
		if f.number == number {
			found = f
		}
	}
	return found
}

func (d *decoder) appendInts(values []int, payload []byte) []int {
	for len(payload) > 0 {
		v, n := protowire.ConsumeVarint(payload)
		if !d.consumed(n) {
			break
		}
		values, payload = append(values, int(v)), payload[n:]
	}
	return values
}

// message is a message being written.
type message []byte

func (m message) integer(number protowire.Number, v int) message {
	return protowire.AppendVarint(protowire.AppendTag(m, number, protowire.VarintType), uint64(v))
}

func (m message) bytes(number protowire.Number, v []byte) message {
	return protowire.AppendBytes(protowire.AppendTag(m, number, protowire.BytesType), v)
}

func (m message) text(number protowire.Number, v string) message { return m.bytes(number, []byte(v)) }
