package models

import (
	"fmt"
	"image"
	"math"
	"slices"

	"github.com/disintegration/imaging"

	"github.com/rmtfeat/rmtfeat/internal/lists"
	"github.com/rmtfeat/rmtfeat/internal/resample"
)

// normalisation maps a colour value v, from 0 to 255, to (v − mean)/deviation.
type normalisation struct {
	name            string
	mean, deviation [3]float64 // in the order of the model's channels
	bgr             bool
}

func fractions(r, g, b float64) [3]float64 { return [3]float64{255 * r, 255 * g, 255 * b} }

var normalisations = []normalisation{
	{"imagenet", fractions(0.485, 0.456, 0.406), fractions(0.229, 0.224, 0.225), false},
	{"symmetric", fractions(0.5, 0.5, 0.5), fractions(0.5, 0.5, 0.5), false},
	{"unit", [3]float64{}, fractions(1, 1, 1), false},
	{"raw", [3]float64{}, [3]float64{1, 1, 1}, false},
	{"caffe", [3]float64{103.939, 116.779, 123.68}, [3]float64{1, 1, 1}, true},
	{"clip", fractions(0.48145466, 0.4578275, 0.40821073), fractions(0.26862954, 0.26130258, 0.27577711), false},
}

// Conventions returns the names of the usual normalisations, the commonest first.
func Conventions() []string {
	return lists.Map(normalisations, func(n normalisation) string { return n.name })
}

// named returns the convention that n is, or n under a name that gives its numbers.
func (n normalisation) named() normalisation {
	near := func(a, b float64) bool { return math.Abs(a-b) < 1e-3 }
	for _, known := range normalisations {
		if known.bgr == n.bgr && slices.EqualFunc(known.mean[:], n.mean[:], near) && slices.EqualFunc(known.deviation[:], n.deviation[:], near) {
			return known
		}
	}
	n.name = fmt.Sprintf("mean %.4g, deviation %.4g", n.mean, n.deviation)
	if n.bgr {
		n.name += ", BGR"
	}
	return n
}

var filters = map[string]imaging.ResampleFilter{
	"nearest": imaging.NearestNeighbor, "box": imaging.Box, "bilinear": imaging.Linear,
	"bicubic": imaging.CatmullRom, "hamming": imaging.Hamming, "lanczos": imaging.Lanczos,
}

// The ways to fit a picture into the model's input.
const (
	fitCrop   = "crop"
	fitPad    = "pad"
	fitSquash = "squash"
)

// preprocessing is the way from a picture to a model's input.
type preprocessing struct {
	normalisation
	filter    string
	fit       string
	kept      float64     // the share of the resized picture's side that the input keeps
	roundDown bool        // where a centre falls between pixels: as transformers does, not to even as torchvision
	size      image.Point // that the model was trained at, if known
}

// convention returns a named normalisation with torchvision's geometry.
func convention(name string, in input) preprocessing {
	n := normalisations[slices.Index(Conventions(), name)]
	p := preprocessing{normalisation: n, filter: "bilinear", fit: fitCrop, kept: 0.875}
	if name != "imagenet" && max(in.width, in.height) <= 64 { // Networks for digits and icons learn from whole pictures.
		p.kept = 1
	}
	return p
}

// withFit returns p with the fit that the user asked for. Padding and squashing keep the whole picture.
func (p preprocessing) withFit(fit string) preprocessing {
	if fit != "" {
		p.fit = fit
	}
	if fit == fitPad || fit == fitSquash {
		p.kept = 1
	}
	return p
}

// target is the size that a picture is resized to cover, to fill or to fit inside.
func (p preprocessing) target(in input) image.Point {
	grow := func(side int) int { return int(float64(side)/p.kept + 1e-6) }
	return image.Pt(grow(in.width), grow(in.height))
}

// place returns where a picture lies once it is resized, relative to the input's top left corner.
func (p preprocessing) place(picture image.Point, in input) image.Rectangle {
	size := p.target(in)
	wider := picture.X*size.Y > picture.Y*size.X
	switch {
	case picture.X <= 0 || picture.Y <= 0:
		return image.Rectangle{}
	case p.fit == fitSquash:
	case wider == (p.fit == fitCrop):
		size.X = max(1, size.Y*picture.X/picture.Y)
	default:
		size.Y = max(1, size.X*picture.Y/picture.X)
	}
	half := func(excess int) int {
		if p.roundDown {
			return excess / 2
		}
		return int(math.RoundToEven(float64(excess) / 2))
	}
	return image.Rectangle{Max: size}.Sub(image.Pt(half(size.X-in.width), half(size.Y-in.height)))
}

func (p preprocessing) describeResize(in input) string {
	target := p.target(in)
	verb := map[string]string{fitCrop: "cover", fitPad: "fit inside", fitSquash: "fill"}[p.fit]
	text := fmt.Sprintf("%s to %s %d×%d", p.filter, verb, target.X, target.Y)
	if p.fit == fitCrop || p.kept < 1 {
		text += fmt.Sprintf(", centre crop %d×%d", in.width, in.height)
	}
	return text
}

// format returns the layout and the values of the input tensor.
func (p preprocessing) format(in input) resample.Format {
	f := resample.Format{Width: in.width, Height: in.height, Grey: in.channels == 1, Interleaved: in.channelsLast, BGR: p.bgr}
	f.Mean, f.Deviation = p.mean, p.deviation
	if f.Grey {
		average := func(v [3]float64) float64 { return (v[0] + v[1] + v[2]) / 3 }
		f.Mean[0], f.Deviation[0] = average(p.mean), average(p.deviation)
	}
	return f
}

// view resizes a picture as for the input, but into colours. Padding shows as the colour that normalises to zero.
func (p preprocessing) view(img image.Image, in input) image.Image {
	f := p.format(in)
	f.Interleaved, f.Deviation = true, [3]float64{1, 1, 1}
	values := make([]float32, in.imageSize())
	resample.New(f, filters[p.filter]).Draw(values, img, p.place(img.Bounds().Size(), in))
	seen := image.NewRGBA(image.Rect(0, 0, in.width, in.height))
	for i := range in.width * in.height {
		for colour := range 3 {
			c := f.Channel(colour)
			seen.Pix[4*i+colour] = uint8(min(max(math.Round(float64(values[i*in.channels+c])+f.Mean[c]), 0), 255))
		}
		seen.Pix[4*i+3] = 255
	}
	return seen
}
