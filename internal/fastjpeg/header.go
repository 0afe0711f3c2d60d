package fastjpeg

import (
	"encoding/binary"
	"image"
)

// The markers, from table B.1 of the standard.
const (
	markerBaseline     = 0xc0
	markerExtended     = 0xc1
	markerHuffman      = 0xc4
	markerFirstRestart = 0xd0
	markerStart        = 0xd8
	markerEnd          = 0xd9
	markerScan         = 0xda
	markerQuantization = 0xdb
	markerRestarts     = 0xdd
	markerFirstApp     = 0xe0
	markerAdobe        = 0xee
	markerComment      = 0xfe
)

const (
	maxComponents = 3
	maxTables     = 4
)

// header is what comes before the coded data.
type header struct {
	width, height   int
	components      []component
	restartInterval int                           // In units; 0 for none.
	quantization    [maxTables][blockSize]float32 // In zigzag order.
	huffman         [2][maxTables]huffmanTable    // For DC, then AC.
}

type component struct {
	id           byte
	blocks       image.Point // In each unit.
	quantization int
	dc, ac       *huffmanTable
}

// readHeader reads the segments after the first marker, and returns the rest of the file, from the coded data on.
func (h *header) readHeader(file []byte) (scan []byte, ok bool) {
	*h, ok = header{}, true
	for ok && len(file) >= 4 && file[0] == 0xff {
		marker, end := file[1], 2+int(binary.BigEndian.Uint16(file[2:]))
		if end < 4 || end > len(file) {
			break
		}
		segment := file[4:end]
		switch file = file[end:]; marker {
		case markerBaseline, markerExtended:
			ok = h.readFrame(segment)
		case markerQuantization:
			ok = h.readQuantization(segment)
		case markerHuffman:
			ok = h.readHuffman(segment)
		case markerRestarts:
			if ok = len(segment) == 2; ok {
				h.restartInterval = int(binary.BigEndian.Uint16(segment))
			}
		case markerAdobe: // Its twelfth byte is 0 if the samples are RGB.
			ok = len(segment) < 12 || segment[11] != 0
		case markerScan:
			return file, h.readScan(segment)
		default:
			ok = marker&0xf0 == markerFirstApp || marker == markerComment
		}
	}
	return nil, false
}

func (h *header) readFrame(segment []byte) bool {
	if h.components != nil || len(segment) < 6 || segment[0] != 8 || len(segment) != 6+3*int(segment[5]) {
		return false
	}
	h.height, h.width = int(binary.BigEndian.Uint16(segment[1:])), int(binary.BigEndian.Uint16(segment[3:]))
	for c := segment[6:]; len(c) > 0; c = c[3:] {
		if c[2] >= maxTables {
			return false
		}
		h.components = append(h.components, component{id: c[0], blocks: image.Pt(int(c[1]>>4), int(c[1]&15)), quantization: int(c[2])})
	}
	one := image.Pt(1, 1)
	switch c := h.components; {
	case h.width == 0 || h.height == 0:
		return false
	case len(c) == 1: // A lone component has one block a unit, whatever it declares (A.2.2).
		c[0].blocks = one
		return true
	case len(c) == maxComponents:
		_, usual := subsamplings[c[0].blocks]
		return usual && c[1].blocks == one && c[2].blocks == one && c[0].id != 'R'
	}
	return false
}

// readQuantization reads tables of 8 bits.
func (h *header) readQuantization(segment []byte) bool {
	for ; len(segment) > blockSize && segment[0] < maxTables; segment = segment[1+blockSize:] {
		for k, step := range segment[1:][:blockSize] {
			h.quantization[segment[0]][k] = float32(step)
		}
	}
	return len(segment) == 0
}

func (h *header) readHuffman(segment []byte) bool {
	for len(segment) > maxCodeBits {
		class, index := segment[0]>>4, segment[0]&15
		if class > 1 || index >= maxTables {
			return false
		}
		var ok bool
		if segment, ok = h.huffman[class][index].read(segment[1:]); !ok {
			return false
		}
	}
	return len(segment) == 0
}

// readScan accepts a scan of all the components, in the frame's order.
func (h *header) readScan(segment []byte) bool {
	n := len(h.components)
	if n == 0 || len(segment) != 4+2*n || int(segment[0]) != n {
		return false
	}
	for i := range h.components {
		c, id, dc, ac := &h.components[i], segment[1+2*i], segment[2+2*i]>>4, segment[2+2*i]&15
		if id != c.id || dc >= maxTables || ac >= maxTables {
			return false
		}
		c.dc, c.ac = &h.huffman[0][dc], &h.huffman[1][ac]
	}
	return true
}
