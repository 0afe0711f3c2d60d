package gan

import (
	"cmp"
	"errors"
	"fmt"
	"image"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/rmtfeat/rmtfeat/internal/onnx"
)

// Output says how to read a generator's values as a picture.
type Output struct {
	Shape
	Layout string `json:"layout"`
	Range  string `json:"range"`
}

const (
	channelsFirst = "nchw"
	channelsLast  = "nhwc"
)

type interval struct{ low, high float64 }

var ranges = map[string]interval{"-1..1": {-1, 1}, "0..1": {0, 1}, "0..255": {0, 255}}

var errNotFinite = errors.New("the generator's output is NaN or infinite")

func (n *network) readOutput(options Options) (Output, error) {
	if isPicture(n.noise.Dims) {
		return Output{}, ErrTakesImages
	}
	out, err := readLayout(n.outputDims, options.Layout)
	if err != nil {
		return Output{}, err
	}
	out.Range = cmp.Or(options.Range, n.bounds(n.model.Outputs[0].Name).name(0.01))
	if out.Range != "" {
		return out, nil
	}
	seen, err := n.valuesSeen()
	if out.Range = seen.name(0.2); err == nil && out.Range == "" {
		err = fmt.Errorf("%w, which runs from %.3g to %.3g in a few samples", ErrUnclearRange, seen.low, seen.high)
	}
	return out, err
}

// readLayout finds the picture in one sample's dimensions. A flat one is taken to be square.
func readLayout(dims []int, layout string) (Output, error) {
	const minSide = 2
	var fits []Output
	consider := func(l string, channels, height, width int) {
		if (channels == 1 || channels == 3) && min(height, width) >= minSide && (layout == "" || layout == l || len(dims) < 3 && channels == 1) {
			fits = append(fits, Output{Shape: Shape{width, height, channels}, Layout: l})
		}
	}
	switch len(dims) {
	case 1:
		// A short vector is more likely a classifier's scores than a tiny image.
		if side := int(math.Sqrt(float64(dims[0]))); side*side == dims[0] && side > 10 {
			consider(channelsFirst, 1, side, side)
		} else if side := int(math.Sqrt(float64(dims[0] / 3))); 3*side*side == dims[0] && side >= 8 {
			consider(channelsFirst, 3, side, side)
			consider(channelsLast, 3, side, side)
		}
	case 2:
		consider(channelsFirst, 1, dims[0], dims[1])
	case 3:
		consider(channelsFirst, dims[0], dims[1], dims[2])
		consider(channelsLast, dims[2], dims[0], dims[1])
	}
	switch {
	case len(fits) == 1:
		return fits[0], nil
	case len(fits) > 1:
		return Output{}, fmt.Errorf("%w in an output of shape %v", ErrUnclearLayout, dims)
	case layout != "":
		return Output{}, fmt.Errorf("an output of shape %v is not a grey or colour image in the layout %s", dims, layout)
	}
	return Output{}, fmt.Errorf("an output of shape %v is %w", dims, ErrNotAnImage)
}

// name returns the range whose ends are those of v, within a share of its width, or "".
func (v interval) name(tolerance float64) string {
	for name, r := range ranges {
		if slack := tolerance * (r.high - r.low); math.Abs(v.low-r.low) <= slack && math.Abs(v.high-r.high) <= slack {
			return name
		}
	}
	return ""
}

// bounds follows a tensor back through rearrangements and scalar arithmetic to a function of bounded range.
func (n *network) bounds(tensor string) interval {
	open := interval{math.Inf(-1), math.Inf(1)}
	node := n.model.Source(tensor)
	if node == nil {
		return open
	}
	from, other := input(node, 0), input(node, 1)
	if _, first := n.scalar(from); first && (node.Op == "Add" || node.Op == "Mul") {
		from, other = other, from
	}
	c, constant := n.scalar(other)
	switch {
	case node.Op == "Tanh":
		return interval{-1, 1}
	case node.Op == "Sigmoid" || node.Op == "HardSigmoid":
		return interval{0, 1}
	case node.Op == "Cast" && onnx.Attr(node, "to", 0) == int(onnx.Uint8):
		return interval{0, 255}
	case node.Op == "Clip":
		v := n.bounds(from)
		low, high := float64(onnx.Attr(node, "min", float32(open.low))), float64(onnx.Attr(node, "max", float32(open.high)))
		if constant {
			low = c
		}
		if c, ok := n.scalar(input(node, 2)); ok {
			high = c
		}
		return interval{max(v.low, low), min(v.high, high)}
	case reshapes[node.Op] || slices.Contains([]string{"Cast", "Round", "Resize"}, node.Op):
		return n.bounds(from)
	case constant && slices.Contains([]string{"Add", "Sub", "Mul", "Div"}, node.Op):
		v := n.bounds(from)
		return map[string]interval{
			"Add": {v.low + c, v.high + c}, "Sub": {v.low - c, v.high - c},
			"Mul": {v.low * c, v.high * c}, "Div": {v.low / c, v.high / c},
		}[node.Op]
	}
	return open
}

// valuesSeen returns the range of a few samples, less the overshoot of their most extreme values.
func (n *network) valuesSeen() (interval, error) {
	var values []float32
	rng := rand.New(rand.NewPCG(0, 0))
	for i := 0; i < 64 && len(values) < 1<<22; i++ {
		outputs, err := n.run([][]float32{n.drawNoise(rng)}, i%max(n.classes, 1))
		if err != nil {
			return interval{}, err
		}
		values = append(values, outputs[0]...)
	}
	slices.Sort(values)
	tail := len(values) / 200
	return interval{float64(values[tail]), float64(values[len(values)-1-tail])}, nil
}

// picture rounds one sample's values to 8 bits, as saving it would.
func (o Output) picture(values []float32) image.Image {
	r, plane := ranges[o.Range], o.Width*o.Height
	low, scale := float32(r.low), float32(255/(r.high-r.low))
	planeStep, pixelStep := plane, 1
	if o.Layout == channelsLast {
		planeStep, pixelStep = 1, o.Channels
	}
	pixels := make([]byte, len(values))
	for c := range o.Channels {
		for i := range plane {
			pixels[c*plane+i] = byte(min(max((values[c*planeStep+i*pixelStep]-low)*scale, 0), 255) + 0.5)
		}
	}
	return o.image(pixels)
}
