package resample

import "github.com/rmtfeat/rmtfeat/internal/simd"

// colourSpace is what a picture's planes hold: colour c is Σ mix[3c+p]·(plane p) + offset[c].
// The colours are red, green, blue and grey.
type colourSpace struct {
	mix    [4 * 3]float64
	offset [4]float64
}

const greyColour = 3

var (
	greySpace = &colourSpace{mix: [...]float64{1, 0, 0, 1, 0, 0, 1, 0, 0, 1, 0, 0}}
	rgbSpace  = &colourSpace{mix: [...]float64{1, 0, 0, 0, 1, 0, 0, 0, 1, 0.299, 0.587, 0.114}}
	yccSpace  = &colourSpace{
		mix:    [...]float64{1, 0, 1.402, 1, -0.344136, -0.714136, 1, 1.772, 0, 1, 0, 0},
		offset: [4]float64{-128 * 1.402, 128 * (0.344136 + 0.714136), -128 * 1.772},
	}
)

// toChannels turns n pixels of each plane into n normalised values of each colour that the format has.
func (r *Resizer) toChannels(planes []float32, n int, space *colourSpace) []float32 {
	first, count := 0, 3
	if r.format.Grey {
		first, count = greyColour, 1
	}
	r.colours = sized(r.colours, (count+1)*n)
	for i := range count {
		c, colour := r.format.Channel(i), r.colours[i*n:][:n]
		mix(colour, planes, space.mix[3*(first+i):][:3], r.colours[count*n:])
		roundToBytes(colour, space.offset[first+i], r.format.Mean[c], r.format.Deviation[c])
	}
	return r.colours[:count*n]
}

// mix sets sum to Σ weights[p]·(plane p). As a product of matrices it would be too thin to repay their packing.
func mix(sum, planes []float32, weights []float64, spare []float32) {
	n, scale := len(sum), simd.NewCurve(simd.Clamp)
	clear(sum)
	for p, weight := range weights {
		if scale.InScale = weight; weight != 0 {
			scale.Apply(1, n, rows{Data: spare}, rows{Data: planes[p*n:]})
			simd.Add.Apply(1, n, rows{Data: sum}, rows{Data: sum}, rows{Data: spare})
		}
	}
}

// roundToBytes sets each v to (b − mean)/deviation, where b is the byte nearest to v + offset.
// It rounds by way of 2²³, near which a float32 has no fraction.
func roundToBytes(values []float32, offset, mean, deviation float64) {
	const whole, halvesUp = 1 << 23, 1e-4
	x := rows{Data: values}
	for _, c := range [...]simd.Curve{
		{InScale: 1, InShift: offset + halvesUp, Hi: 255, OutScale: 1, OutShift: whole},
		{InScale: 1, InShift: -whole, Hi: 255, OutScale: 1 / deviation, OutShift: -mean / deviation},
	} {
		c.Apply(1, len(values), x, x)
	}
}
