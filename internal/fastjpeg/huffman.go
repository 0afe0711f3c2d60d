package fastjpeg

import (
	"bytes"
	"encoding/binary"
)

const (
	maxCodeBits = 16
	lookupBits  = 10 // Codes up to this length, which are nearly all, take one look-up.

	// maxBlockBytes is more than a block can take: 64 codes of 16 bits, each with a value of 15, and one load beyond them.
	maxBlockBytes = 272
)

// A symbol is what a Huffman code stands for: some zeros, then a coefficient whose bits follow the code.
type symbol struct {
	totalBits uint8 // Of the code and the coefficient; 0 if there is no such code.
	valueBits uint8
	zeros     uint8
	_         uint8 // A symbol of four bytes is quicker to index.
}

type huffmanTable struct {
	lookup [1 << lookupBits]symbol

	// The codes of one length are consecutive numbers (annex C). They end before limit, and code + offset indexes symbols.
	limit, offset [maxCodeBits + 1]int
	symbols       []symbol
}

// read builds the table from the counts of its codes and their symbols, and returns the bytes after them.
func (t *huffmanTable) read(data []byte) (rest []byte, ok bool) {
	*t = huffmanTable{}
	rest, code := data[maxCodeBits:], 0
	for length := 1; length <= maxCodeBits; length++ {
		count := int(data[length-1])
		if code *= 2; count > len(rest) || code+count > 1<<length {
			return nil, false
		}
		t.limit[length], t.offset[length] = code+count, len(t.symbols)-code
		for _, value := range rest[:count] {
			s := symbol{totalBits: uint8(length) + value&15, valueBits: value & 15, zeros: value >> 4}
			t.symbols = append(t.symbols, s)
			if spare := lookupBits - length; spare >= 0 {
				for i := range 1 << spare {
					t.lookup[code<<spare+i] = s
				}
			}
			code++
		}
		rest = rest[count:]
	}
	return rest, true
}

// first returns the symbol that the bits start with.
func (t *huffmanTable) first(bits uint64) symbol {
	s := t.lookup[bits>>(64-lookupBits)]
	for length := lookupBits + 1; s.totalBits == 0 && length <= maxCodeBits; length++ {
		if code := int(bits >> (64 - length)); code < t.limit[length] {
			return t.symbols[code+t.offset[length]]
		}
	}
	return s
}

// value returns the coefficient after the symbol's code. A first bit of 0 marks a negative one (F.2.2.1).
func (s symbol) value(bits uint64) int32 {
	largest := int32(1)<<(s.valueBits&15) - 1
	v := int32(bits>>((64-s.totalBits)&63)) & largest
	return v - largest&((v+v-largest)>>31)
}

// bitReader reads coded data from which the markers and stuffed bytes were removed beforehand, so that it never looks for them.
type bitReader struct {
	data     []byte
	ends     []int // Of the restart intervals that are left, in bytes.
	position uint  // In bits.
}

// load takes the coded data up to the end of the picture, and reports whether that was found.
func (r *bitReader) load(scan []byte) bool {
	r.data, r.ends, r.position = r.data[:0], nil, 0
	for {
		i := bytes.IndexByte(scan, 0xff)
		if i < 0 || i+1 == len(scan) {
			return false
		}
		r.data = append(r.data, scan[:i]...)
		switch scan[i+1] {
		case 0:
			r.data = append(r.data, 0xff)
		case markerFirstRestart + byte(len(r.ends)%8):
			r.ends = append(r.ends, len(r.data))
		case markerEnd:
			r.ends = append(r.ends, len(r.data))
			r.data = append(r.data, make([]byte, maxBlockBytes)...)
			return true
		default:
			return false
		}
		scan = scan[i+2:]
	}
}

// endInterval moves to the next restart interval, and reports whether this one was used up exactly.
func (r *bitReader) endInterval() bool {
	if len(r.ends) == 0 || ceilDiv(int(r.position), 8) != r.ends[0] {
		return false
	}
	r.position, r.ends = 8*uint(r.ends[0]), r.ends[1:]
	return true
}

// readBlock sets the coefficients that aren't zero, in zigzag order.
func (r *bitReader) readBlock(block *[blockSize]float32, dc, ac *huffmanTable, previousDC *int32) bool {
	if int(r.position/8)+maxBlockBytes > len(r.data) {
		return false
	}
	const reloadAfter = 64 - 7 - 31 // A load gives 57 bits or more, and a symbol takes 31 or fewer.
	data, position := r.data, r.position
	bits := binary.BigEndian.Uint64(data[position/8:]) << (position % 8)

	s := dc.first(bits)
	if s.totalBits == 0 || s.zeros != 0 {
		return false
	}
	*previousDC += s.value(bits)
	block[0] = float32(*previousDC)
	bits <<= s.totalBits & 63
	used := uint(s.totalBits)
	for k := uint(1); k < blockSize; k++ {
		if used > reloadAfter {
			position, used = position+used, 0
			bits = binary.BigEndian.Uint64(data[position/8:]) << (position % 8)
		}
		s = ac.first(bits)
		used += uint(s.totalBits)
		if s.valueBits == 0 && s.zeros != 15 { // The rest of the block is zero.
			break
		}
		if k += uint(s.zeros); k >= blockSize {
			return false
		}
		block[k] = float32(s.value(bits))
		bits <<= s.totalBits & 63
	}
	r.position = position + used
	return s.totalBits != 0 && (s.valueBits != 0 || s.zeros == 0 || s.zeros == 15)
}
