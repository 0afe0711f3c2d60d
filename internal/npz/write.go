package npz

import (
	"archive/zip"
	"encoding/binary"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"
	"unicode/utf8"
)

// Writer writes an archive. Equal arrays give equal bytes. The first error is returned by Close.
type Writer struct {
	zip    *zip.Writer
	array  io.Writer
	buffer []byte
	err    error
}

// NewWriter starts an archive.
func NewWriter(w io.Writer) *Writer { return &Writer{zip: zip.NewWriter(w)} }

// Number is a type of element that can be written.
type Number interface {
	float32 | float64 | int64 | uint8
}

// Numbers writes a whole array from its elements in row-major order.
func Numbers[T Number](w *Writer, name string, values []T, shape ...int) {
	Begin[T](w, name, shape...)
	Append(w, values)
}

// Begin starts an array, whose elements follow by [Append].
func Begin[T Number](w *Writer, name string, shape ...int) {
	descr := map[any]string{float32(0): "<f4", float64(0): "<f8", int64(0): "<i8", uint8(0): "|u1"}[T(0)]
	w.begin(name, descr, zip.Store, shape)
}

// Append adds elements to the array that was last begun.
func Append[T Number | rune](w *Writer, values []T) {
	for chunk := range slices.Chunk(values, 1<<14) {
		if w.err == nil {
			w.buffer, _ = binary.Append(w.buffer[:0], binary.LittleEndian, chunk)
			_, w.err = w.array.Write(w.buffer)
		}
	}
}

// Strings writes an array of strings. With no shape it is a scalar.
func Strings(w *Writer, name string, values []string, shape ...int) {
	width := 1
	for _, value := range values {
		width = max(width, utf8.RuneCountInString(value))
	}
	w.begin(name, fmt.Sprintf("<U%d", width), zip.Deflate, shape)
	padded := make([]rune, width)
	for _, value := range values {
		clear(padded)
		for i := 0; value != ""; i++ {
			r, size := utf8.DecodeRuneInString(value)
			if r == utf8.RuneError && size == 1 {
				r = escapedByte + rune(value[0])
			}
			padded[i], value = r, value[size:]
		}
		Append(w, padded)
	}
}

func (w *Writer) begin(name, descr string, method uint16, shape []int) {
	if w.err != nil {
		return
	}
	var sizes strings.Builder
	for _, size := range shape {
		fmt.Fprintf(&sizes, "%d,", size)
	}
	text := fmt.Sprintf("{'descr': '%s', 'fortran_order': False, 'shape': (%s), }", descr, sizes.String())
	const preamble, alignment = len(magic) + 4, 64
	text += strings.Repeat(" ", alignment-1-(preamble+len(text))%alignment) + "\n"
	epoch := time.Date(1980, 1, 1, 0, 0, 0, 0, time.UTC)
	if w.array, w.err = w.zip.CreateHeader(&zip.FileHeader{Name: name + ".npy", Method: method, Modified: epoch}); w.err == nil {
		_, w.err = w.array.Write(append(binary.LittleEndian.AppendUint16([]byte(magic+"\x01\x00"), uint16(len(text))), text...))
	}
}

// Close finishes the archive.
func (w *Writer) Close() error {
	if w.err != nil {
		return w.err
	}
	return w.zip.Close()
}

// Err returns the first error so far, after which nothing more is written.
func (w *Writer) Err() error { return w.err }
