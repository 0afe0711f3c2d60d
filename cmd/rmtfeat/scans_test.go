package main

import (
	"fmt"
	"image"
	"image/color"
	"image/png"
	"io"
	"path/filepath"
	"strconv"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/rmtfeat/rmtfeat/internal/atomicfile"
	"github.com/rmtfeat/rmtfeat/internal/fashion"
)

// "scans DIR BITS" writes 20 images each of two of the demo's classes into one folder, as 16-bit files named a_0.png to b_19.png.
func init() {
	scriptCommands["scans"] = func(ts *testscript.TestScript, _ bool, args []string) {
		bits, err := strconv.Atoi(args[1])
		ts.Check(err)
		taken := map[int]int{}
		for _, item := range fashion.Images().Items {
			if item.Label > 1 || taken[item.Label] == 20 {
				continue
			}
			picture, err := item.Image()
			ts.Check(err)
			scan := image.NewGray16(picture.Bounds())
			for i := range len(scan.Pix) / 2 {
				x, y := i%scan.Rect.Dx(), i/scan.Rect.Dx()
				value, _, _, _ := picture.At(x, y).RGBA()
				scan.SetGray16(x, y, color.Gray16{uint16(value >> (16 - bits))})
			}
			path := filepath.Join(ts.MkAbs(args[0]), fmt.Sprintf("%c_%d.png", 'a'+item.Label, taken[item.Label]))
			ts.Check(atomicfile.Write(path, func(w io.Writer) error { return png.Encode(w, scan) }))
			taken[item.Label]++
		}
	}
}
