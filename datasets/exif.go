package datasets

import (
	"bytes"
	"encoding/binary"
)

// Tags of the TIFF structure, in which EXIF is written.
const (
	orientationTag = 274
	samplesTag     = 277
	planarTag      = 284
)

const exifPrefix = "Exif\x00\x00"

// tiffTag returns the integer that a tag of the first directory holds, or 0.
func tiffTag(tiff []byte, tag uint16) int {
	tiff = bytes.TrimPrefix(tiff, []byte(exifPrefix))
	if len(tiff) < 8 {
		return 0
	}
	var order binary.ByteOrder = binary.LittleEndian
	if tiff[0] == 'M' {
		order = binary.BigEndian
	}
	directory := after(tiff, int(order.Uint32(tiff[4:])))
	if len(directory) < 2 {
		return 0
	}
	const fieldSize, longType = 12, 4
	for n, field := order.Uint16(directory), directory[2:]; n > 0 && len(field) >= fieldSize; n, field = n-1, field[fieldSize:] {
		switch {
		case order.Uint16(field) != tag:
		case order.Uint16(field[2:]) == longType:
			return int(order.Uint32(field[8:]))
		default:
			return int(order.Uint16(field[8:]))
		}
	}
	return 0
}

// jpegExif returns the file from its EXIF segment on, looking no further than the first scan.
func jpegExif(file []byte) []byte {
	const app1, startOfScan = 0xe1, 0xda
	for segment := file[2:]; len(segment) >= 4 && segment[1] != startOfScan; {
		switch {
		case segment[0] != 0xff || segment[1] == 0xff: // Padding.
			segment = segment[1:]
		case segment[1] == app1 && bytes.HasPrefix(segment[4:], []byte(exifPrefix)):
			return segment[4:]
		default:
			segment = after(segment, 2+int(binary.BigEndian.Uint16(segment[2:])))
		}
	}
	return nil
}

func pngExif(file []byte) []byte {
	for chunk := after(file, 8); len(chunk) >= 8; chunk = after(chunk, 12+int(binary.BigEndian.Uint32(chunk))) {
		if string(chunk[4:8]) == "eXIf" {
			return chunk[8:]
		}
	}
	return nil
}

func webpExif(file []byte) []byte { return webpChunk(file, "EXIF") }

func after(data []byte, n int) []byte { return data[min(n, len(data)):] }
