package onnx

import (
	"fmt"
	"math"
	"unsafe"

	"github.com/x448/float16"

	"github.com/rmtfeat/rmtfeat/internal/lists"
)

// DataType is an element type, numbered as in the format.
type DataType int

// The element types that have numbers for values.
const (
	Float32  DataType = 1
	Uint8    DataType = 2
	Int8     DataType = 3
	Uint16   DataType = 4
	Int16    DataType = 5
	Int32    DataType = 6
	Int64    DataType = 7
	Bool     DataType = 9
	Float16  DataType = 10
	Float64  DataType = 11
	Uint32   DataType = 12
	Uint64   DataType = 13
	BFloat16 DataType = 16
)

var dataTypes = map[DataType]struct {
	name string
	size int
}{
	Float32: {"float32", 4}, Float16: {"float16", 2}, BFloat16: {"bfloat16", 2}, Float64: {"float64", 8},
	Int8: {"int8", 1}, Int16: {"int16", 2}, Int32: {"int32", 4}, Int64: {"int64", 8},
	Uint8: {"uint8", 1}, Uint16: {"uint16", 2}, Uint32: {"uint32", 4}, Uint64: {"uint64", 8},
	Bool: {"bool", 1},
}

// Size returns the bytes of one element, or 0 for a type that isn't listed above.
func (t DataType) Size() int { return dataTypes[t].size }

// IsFloat tells whether t is a floating-point type.
func (t DataType) IsFloat() bool {
	return t == Float32 || t == Float16 || t == BFloat16 || t == Float64
}

func (t DataType) String() string {
	if known, ok := dataTypes[t]; ok {
		return known.name
	}
	return fmt.Sprintf("type %d", int(t))
}

// Tensor is a constant array in row-major order.
type Tensor struct {
	Type DataType
	Dims []int
	Data []byte // little-endian, like every platform that we build for
}

// Floats returns a float32 tensor that shares the memory of values. Without dims it is a scalar.
func Floats(values []float32, dims ...int) *Tensor {
	return &Tensor{Float32, dims, view[byte](values)}
}

// Ints returns an int64 tensor. Without dims it is a scalar.
func Ints(values []int, dims ...int) *Tensor {
	return &Tensor{Int64, dims, view[byte](lists.Convert[int64](values))}
}

// Floats returns the elements as float32. The result may share the tensor's memory.
func (t *Tensor) Floats() []float32 {
	if t.Type == Float32 {
		return view[float32](t.Data)
	}
	return elements[float32](t)
}

// Ints returns the elements as integers.
func (t *Tensor) Ints() []int { return elements[int](t) }

func elements[T lists.Number](t *Tensor) []T {
	switch t.Type {
	case Float32:
		return lists.Convert[T](view[float32](t.Data))
	case Float64:
		return lists.Convert[T](view[float64](t.Data))
	case Float16, BFloat16:
		values := make([]T, len(t.Data)/2)
		for i, bits := range view[uint16](t.Data) {
			if t.Type == Float16 {
				values[i] = T(float16.Frombits(bits).Float32())
			} else {
				values[i] = T(math.Float32frombits(uint32(bits) << 16))
			}
		}
		return values
	case Uint8, Bool:
		return lists.Convert[T](t.Data)
	case Int8:
		return lists.Convert[T](view[int8](t.Data))
	case Uint16:
		return lists.Convert[T](view[uint16](t.Data))
	case Int16:
		return lists.Convert[T](view[int16](t.Data))
	case Uint32:
		return lists.Convert[T](view[uint32](t.Data))
	case Int32:
		return lists.Convert[T](view[int32](t.Data))
	case Uint64:
		return lists.Convert[T](view[uint64](t.Data))
	case Int64:
		return lists.Convert[T](view[int64](t.Data))
	}
	return nil
}

// view reads the same memory as another type, so that weights are never copied on loading.
func view[To, From lists.Number](values []From) []To {
	n := len(values) * int(unsafe.Sizeof(From(0))) / int(unsafe.Sizeof(To(0)))
	if n == 0 {
		return nil
	}
	return unsafe.Slice((*To)(unsafe.Pointer(&values[0])), n)
}

// Count returns the number of elements of a shape, or an error if it is past the limits.
func Count(dims []int) (int, error) {
	if len(dims) > MaxRank {
		return 0, fmt.Errorf("a tensor has %d dimensions; the limit is %d", len(dims), MaxRank)
	}
	count, bound := 1, 1 // bound leaves out empty dimensions, so that they can't hide huge ones
	for _, d := range dims {
		if d < 0 {
			return 0, fmt.Errorf("a tensor has the negative shape %v", dims)
		}
		if d > MaxElements/bound {
			return 0, fmt.Errorf("a tensor of shape %v is over the limit of %d elements", dims, MaxElements)
		}
		count, bound = count*d, bound*max(d, 1)
	}
	return count, nil
}
