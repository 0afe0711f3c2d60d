// Package npz reads and writes NumPy's .npz archives, streaming each array to or from its final place.
// It stands in for npyio, which has no float16, decodes pickles, and can neither stream an array nor bound its size.
package npz

import (
	"archive/zip"
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/x448/float16"

	"github.com/rmtfeat/rmtfeat/internal/lists"
)

const (
	magic     = "\x93NUMPY"
	maxHeader = 1 << 16
	// MaxBytes bounds one array, both as stored and as float32.
	MaxBytes = 16 << 30
	// Deflate can't pack more than 1,032 bytes into one, so a larger claim is false.
	maxCompression = 1032
)

// Archive is an open .npz file, or a .npy file as an archive of one array.
type Archive struct{ members []member }

type member struct {
	name string
	size uint64
	open func() (io.ReadCloser, error)
}

// IsArray reports whether a file starts as a .npy file does.
func IsArray(r io.ReaderAt) bool {
	start := make([]byte, len(magic))
	_, _ = r.ReadAt(start, 0) // A short file doesn't match.
	return string(start) == magic
}

// OpenArray takes a .npy file for an archive that holds it under this name.
func OpenArray(r io.ReaderAt, size int64, name string) *Archive {
	open := func() (io.ReadCloser, error) { return io.NopCloser(io.NewSectionReader(r, 0, size)), nil }
	return &Archive{[]member{{name, uint64(size), open}}}
}

// Open reads the directory of an archive.
func Open(r io.ReaderAt, size int64) (*Archive, error) {
	z, err := zip.NewReader(r, size)
	if err != nil {
		return nil, err
	}
	a := &Archive{}
	for _, file := range z.File {
		if file.CompressedSize64 > uint64(size) || file.UncompressedSize64 > maxCompression*(file.CompressedSize64+1) {
			return nil, zip.ErrFormat
		}
		if name, ok := strings.CutSuffix(file.Name, ".npy"); ok {
			a.members = append(a.members, member{name, file.UncompressedSize64, file.Open})
		}
	}
	return a, nil
}

// Names lists the arrays.
func (a *Archive) Names() []string {
	return lists.Map(a.members, func(m member) string { return m.name })
}

// Array is the header of an array whose elements can be read once.
type Array struct {
	Shape []int
	Kind  byte // NumPy's: 'f', 'i', 'u', 'b', 'U' or 'S'.

	width   int // Bytes an element.
	order   binary.ByteOrder
	fortran bool
	data    io.Reader
}

// Array reads the header of the named array. It returns nil if there is none.
func (a *Archive) Array(name string) (*Array, error) {
	i := slices.Index(a.Names(), name)
	if i < 0 {
		return nil, nil
	}
	r, err := a.members[i].open()
	if err != nil {
		return nil, err
	}
	array, err := readHeader(bufio.NewReader(r))
	if err != nil {
		return nil, err
	}
	size := float64(array.width)
	for _, n := range array.Shape {
		size *= float64(n)
	}
	if size > float64(a.members[i].size) {
		return nil, fmt.Errorf("it is shorter than its shape %v says", array.Shape)
	}
	if size*max(1, 4/float64(array.width)) > MaxBytes {
		return nil, fmt.Errorf("its shape %v is over the limit of %d GiB", array.Shape, MaxBytes>>30)
	}
	return array, nil
}

var (
	descrField = regexp.MustCompile(`'descr':\s*'([<>|=])([a-zA-Z])(\d{0,6})'`)
	shapeField = regexp.MustCompile(`'shape':\s*\(([\d, L]*)\)`)
	orderField = regexp.MustCompile(`'fortran_order':\s*True`)
	digits     = regexp.MustCompile(`\d+`)
)

func readHeader(r io.Reader) (*Array, error) {
	text, err := readHeaderText(r)
	if err != nil {
		return nil, err
	}
	descr, shape := descrField.FindStringSubmatch(text), shapeField.FindStringSubmatch(text)
	if descr == nil || shape == nil {
		return nil, errors.New("it isn't a plain array of numbers or strings")
	}
	array := &Array{Kind: descr[2][0], order: binary.LittleEndian, fortran: orderField.MatchString(text), data: r}
	if descr[1] == ">" {
		array.order = binary.BigEndian
	}
	array.width, _ = strconv.Atoi(descr[3])
	switch dtype := descr[2] + descr[3]; {
	case array.Kind == 'O':
		return nil, errors.New("it holds pickled Python objects, which are never loaded; " +
			"save a pandas column of labels as column.astype(object).fillna('').to_numpy(str), and one of vectors as numpy.stack(column)")
	case array.Kind == 'U' && array.width > 0:
		array.width *= 4
	case array.Kind == 'S' && array.width > 0:
	case !slices.Contains(strings.Fields("f2 f4 f8 i1 i2 i4 i8 u1 u2 u4 u8 b1"), dtype):
		return nil, fmt.Errorf("its type %s isn't supported; convert it with .astype('float32')", dtype)
	}
	for _, field := range digits.FindAllString(shape[1], -1) {
		n, err := strconv.ParseInt(field, 10, 32)
		if err != nil {
			return nil, fmt.Errorf("its shape (%s) is too large", shape[1])
		}
		array.Shape = append(array.Shape, int(n))
	}
	return array, nil
}

func readHeaderText(r io.Reader) (string, error) {
	var start [len(magic) + 2]byte
	if _, err := io.ReadFull(r, start[:]); err != nil || string(start[:len(magic)]) != magic {
		return "", errors.New("it isn't a NumPy array")
	}
	var length [4]byte
	width := 4
	if start[len(magic)] == 1 {
		width = 2
	}
	if _, err := io.ReadFull(r, length[:width]); err != nil {
		return "", err
	}
	size := binary.LittleEndian.Uint32(length[:])
	if size > maxHeader {
		return "", fmt.Errorf("its header is over the limit of %d bytes", maxHeader)
	}
	text := make([]byte, size)
	_, err := io.ReadFull(r, text)
	return string(text), err
}

// Len returns the number of elements.
func (a *Array) Len() int { return lists.Product(a.Shape) }

// Text reports whether the elements are strings.
func (a *Array) Text() bool { return a.Kind == 'U' || a.Kind == 'S' }

// ReadNumbers fills dst, of length a.Len(), in row-major order.
func ReadNumbers[T float32 | uint8](a *Array, dst []T) error {
	if a.Text() {
		return errors.New("it holds text, not numbers")
	}
	if a.Kind == 'f' && a.width == 4 && a.order == binary.LittleEndian && !a.fortran { // The usual case, at memory speed.
		return a.chunks(func(first int, chunk []byte) {
			for i := range len(chunk) / 4 {
				dst[first+i] = T(math.Float32frombits(binary.LittleEndian.Uint32(chunk[4*i:])))
			}
		})
	}
	return a.each(func(i int, element []byte) { dst[i] = T(a.number(element)) })
}

// Strings returns the elements in row-major order, numbers in decimal.
func (a *Array) Strings() ([]string, error) {
	texts := make([]string, a.Len())
	return texts, a.each(func(i int, element []byte) { texts[i] = a.text(element) })
}

func (a *Array) bits(element []byte) uint64 {
	switch a.width {
	case 1:
		return uint64(element[0])
	case 2:
		return uint64(a.order.Uint16(element))
	case 4:
		return uint64(a.order.Uint32(element))
	}
	return a.order.Uint64(element)
}

func (a *Array) signed(element []byte) int64 {
	unused := 64 - 8*a.width
	return int64(a.bits(element)<<unused) >> unused
}

func (a *Array) number(element []byte) float64 {
	switch bits := a.bits(element); {
	case a.Kind == 'i':
		return float64(a.signed(element))
	case a.Kind != 'f':
		return float64(bits)
	case a.width == 2:
		return float64(float16.Frombits(uint16(bits)).Float32())
	case a.width == 4:
		return float64(math.Float32frombits(uint32(bits)))
	default:
		return math.Float64frombits(bits)
	}
}

func (a *Array) text(element []byte) string {
	switch a.Kind {
	case 'U':
		var text []byte
		for unit := range slices.Chunk(element, 4) {
			text = appendRune(text, rune(a.order.Uint32(unit)))
		}
		element = text
	case 'i':
		return strconv.FormatInt(a.signed(element), 10)
	case 'u', 'b':
		return strconv.FormatUint(a.bits(element), 10)
	case 'f':
		return strconv.FormatFloat(a.number(element), 'f', -1, 64)
	}
	return strings.Clone(strings.TrimRight(string(element), "\x00"))
}

// escapedByte plus a byte is how Python keeps a byte of a file name that isn't UTF-8.
const escapedByte = 0xDC00

func appendRune(text []byte, r rune) []byte {
	if r >= escapedByte+0x80 && r <= escapedByte+0xFF {
		return append(text, byte(r))
	}
	return utf8.AppendRune(text, r)
}

// each visits the elements as stored, with their row-major indices.
func (a *Array) each(visit func(i int, element []byte)) error {
	return a.chunks(func(first int, chunk []byte) {
		for i := range len(chunk) / a.width {
			visit(a.rowMajor(first+i), chunk[i*a.width:(i+1)*a.width])
		}
	})
}

func (a *Array) rowMajor(stored int) int {
	if !a.fortran {
		return stored
	}
	index := 0
	for _, size := range a.Shape {
		index, stored = index*size+stored%size, stored/size
	}
	return index
}

func (a *Array) chunks(visit func(first int, chunk []byte)) error {
	perChunk := max(1, 1<<18/a.width)
	buffer := make([]byte, min(perChunk, a.Len())*a.width)
	for first := 0; first < a.Len(); first += perChunk {
		chunk := buffer[:min(perChunk, a.Len()-first)*a.width]
		if _, err := io.ReadFull(a.data, chunk); err != nil {
			return err
		}
		visit(first, chunk)
	}
	_, err := io.Copy(io.Discard, a.data) // The checksum is verified at the end.
	return err
}
