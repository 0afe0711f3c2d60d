package datasets

import (
	"bytes"
	"encoding/binary"
)

// These few lines stand in for github.com/bep/imagemeta, which misses the orientation of some
// WebP files that Pillow turns, and can't rewrite the TIFF tags that [decodeTIFF] has to.

const exifPrefix = "Exif\x00\x00"

// orientationOf returns the orientation in an EXIF block, which is a TIFF structure, or 0.
func orientationOf(exif []byte) int {
	return readDirectory(bytes.TrimPrefix(exif, []byte(exifPrefix))).value(orientationTag)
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
