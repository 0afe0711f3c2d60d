package datasets

import (
	"bufio"
	"errors"
	"image"
	"image/color"
	"io"
	"math"
	"regexp"
	"slices"
	"strconv"
)

// netpbmHeader matches that of a binary PGM (P5) or PPM (P6) file: width, height and the value of white.
var netpbmHeader = regexp.MustCompile(`^P([56])(?:\s|#.*\n)+(\d{1,9})(?:\s|#.*\n)+(\d{1,9})(?:\s|#.*\n)+([1-9]\d{0,4})\s`)

type netpbm struct{ channels, width, height, white int }

func readNetpbmHeader(r *bufio.Reader) (netpbm, error) {
	start, _ := r.Peek(r.Size())
	match := netpbmHeader.FindSubmatch(start)
	if match == nil {
		return netpbm{}, errors.New("bad header")
	}
	field := func(i int) int {
		n, _ := strconv.Atoi(string(match[i]))
		return n
	}
	header := netpbm{map[int]int{5: 1, 6: 3}[field(1)], field(2), field(3), field(4)}
	_, err := r.Discard(len(match[0]))
	return header, err
}

func netpbmConfig(r io.Reader) (image.Config, error) {
	h, err := readNetpbmHeader(bufio.NewReader(r))
	config := image.Config{Width: h.width, Height: h.height}
	if h.white == math.MaxUint16 {
		config.ColorModel = color.RGBA64Model
	}
	return config, err
}

func decodeNetpbm(file io.Reader) (image.Image, error) {
	r := bufio.NewReader(file)
	h, err := readNetpbmHeader(r)
	if err != nil {
		return nil, err
	}
	if h.white == math.MaxUint16 { // Such a file doesn't say how many of its bits are used.
		return readNetpbm16(r, h)
	}
	img := image.NewRGBA(image.Rect(0, 0, h.width, h.height))
	for pixel := img.Pix; len(pixel) > 0 && err == nil; pixel = pixel[4:] {
		for c := range h.channels {
			value := 0
			for limit := h.white; limit > 0; limit >>= 8 {
				var b byte
				b, err = r.ReadByte()
				value = value<<8 | int(b)
			}
			pixel[c] = uint8(min((255*value+h.white/2)/h.white, 255))
		}
		if pixel[3] = 255; h.channels == 1 {
			pixel[1], pixel[2] = pixel[0], pixel[0]
		}
	}
	return img, err
}

func readNetpbm16(r io.Reader, h netpbm) (image.Image, error) {
	if h.channels == 1 {
		img := image.NewGray16(image.Rect(0, 0, h.width, h.height))
		_, err := io.ReadFull(r, img.Pix)
		return img, err
	}
	img := image.NewRGBA64(image.Rect(0, 0, h.width, h.height))
	for pixel := range slices.Chunk(img.Pix, 8) {
		if _, err := io.ReadFull(r, pixel[:6]); err != nil {
			return nil, err
		}
		pixel[6], pixel[7] = 255, 255
	}
	return img, nil
}
