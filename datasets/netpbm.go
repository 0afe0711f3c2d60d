package datasets

import (
	"bufio"
	"errors"
	"image"
	"io"
	"regexp"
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
	return image.Config{Width: h.width, Height: h.height}, err
}

func decodeNetpbm(file io.Reader) (image.Image, error) {
	r := bufio.NewReader(file)
	h, err := readNetpbmHeader(r)
	if err != nil {
		return nil, err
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
