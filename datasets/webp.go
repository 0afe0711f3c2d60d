package datasets

import (
	"bytes"
	"encoding/binary"
	"errors"
	"image"
	"image/draw"
	"io"
	"slices"

	"golang.org/x/image/webp"
)

// decodeWebP also reads the first frame of an animation, which it hands to the decoder as a still.
func decodeWebP(r io.Reader) (image.Image, error) {
	file, err := io.ReadAll(r)
	if err != nil {
		return nil, err
	}
	const frameHeader = 16 // Half of x and y, width and height less 1, in 24 bits each; duration; flags.
	frame := webpChunk(file, "ANMF")
	if len(frame) < frameHeader {
		return decodeStillWebP(file)
	}
	size, err := webp.DecodeConfig(bytes.NewReader(file))
	field := func(i int) int { return int(binary.LittleEndian.Uint32(frame[3*i:]) & 0xffffff) }
	place := image.Rect(0, 0, field(2)+1, field(3)+1).Add(image.Pt(2*field(0), 2*field(1)))
	canvas := image.NewNRGBA(image.Rect(0, 0, size.Width, size.Height))
	if err != nil || !place.In(canvas.Rect) {
		return nil, errors.New("the first frame lies outside the picture")
	}
	flags := []byte{0, 0, 0, 0}
	if bytes.HasPrefix(frame[frameHeader:], []byte("ALPH")) {
		flags[0] = 1 << 4
	}
	body := slices.Concat([]byte("WEBPVP8X\x0a\x00\x00\x00"), flags, frame[6:12], frame[frameHeader:])
	still, err := decodeStillWebP(append(binary.LittleEndian.AppendUint32([]byte("RIFF"), uint32(len(body))), body...))
	if err != nil {
		return nil, err
	}
	draw.Draw(canvas, place, still, image.Point{}, draw.Src)
	return canvas, nil
}

// decodeStillWebP corrects the decoder, which returns lossy WebP's video-range samples (luma 16 to 235,
// chroma 16 to 240) in a type that means JPEG's full range. Left so, black is grey and colours are pale.
func decodeStillWebP(file []byte) (image.Image, error) {
	img, err := webp.Decode(bytes.NewReader(file))
	planes, _ := img.(*image.YCbCr)
	if withAlpha, ok := img.(*image.NYCbCrA); ok {
		planes = &withAlpha.YCbCr
	}
	if planes != nil {
		stretch(planes.Y, 16, 255.0/219, 0)
		stretch(planes.Cb, 128, 255.0/224, 128)
		stretch(planes.Cr, 128, 255.0/224, 128)
	}
	return img, err
}

func stretch(samples []uint8, from, gain, to float64) {
	var table [256]uint8
	for v := range table {
		table[v] = uint8(min(max((float64(v)-from)*gain+to+0.5, 0), 255))
	}
	for i, v := range samples {
		samples[i] = table[v]
	}
}

// webpChunk returns the content of the first chunk with this name, or nil.
func webpChunk(file []byte, name string) []byte {
	for chunk := after(file, 12); len(chunk) >= 8; {
		size := int(binary.LittleEndian.Uint32(chunk[4:]))
		if string(chunk[:4]) == name {
			return chunk[8:min(8+size, len(chunk))]
		}
		chunk = after(chunk, 8+size+size%2)
	}
	return nil
}
