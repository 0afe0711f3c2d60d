package features

import (
	"image"
	"math"
	"math/cmplx"
	"sync"

	"github.com/rmtfeat/rmtfeat/internal/parallel"
)

const (
	ringSamples = 24
	lumaRings   = 6
	chromaRings = 2
	ringCount   = lumaRings + 2*chromaRings
	harmonics   = 8 // Of each ring. Higher ones depend on where the samples fall.
)

// polarSketch is a picture's largest central disc, sampled on six rings of brightness, two of Cb and
// two of Cr. Turning the picture shifts every ring, and mirroring it reverses them. The corners,
// which a turn cuts off or fills in, play no part.
type polarSketch [ringCount * ringSamples]uint8

// polarSketchOf takes a picture's central square, as shrink returns it.
func polarSketchOf(square *image.NRGBA) (s polarSketch) {
	for i, taps := range polarTaps() {
		sum := float32(0.5)
		for _, tap := range taps {
			sum += tap.weight * float32(square.Pix[tap.offset])
		}
		s[i] = uint8(sum)
	}
	return s
}

// A tap is the weight of one byte of a shrunk picture in a sample.
type tap struct {
	offset int
	weight float32
}

// polarTaps holds a Gaussian window for each sample. Lengths are in cells of the shrunk picture.
var polarTaps = sync.OnceValue(func() (taps [len(polarSketch{})][]tap) {
	const (
		lumaStep, chromaStep = 1.1, 2.7 // From ring to ring.
		blur                 = 0.75
		centre               = (shrunkSide - 1) / 2.0
	)
	for i := range taps {
		ring, channel := i/ringSamples, 0
		radius := lumaStep * float64(ring+1)
		if ring >= lumaRings {
			channel = 1 + (ring-lumaRings)/chromaRings
			radius = chromaStep * float64((ring-lumaRings)%chromaRings+1)
		}
		at := cmplx.Rect(radius, 2*math.Pi*float64(i%ringSamples)/ringSamples)
		var total float32
		for cell := range shrunkSide * shrunkSide {
			position := complex(float64(cell%shrunkSide)-centre, float64(cell/shrunkSide)-centre)
			if d := cmplx.Abs(position-at) / blur; d < 3 && cmplx.Abs(position) < shrunkSide/2-0.2 {
				weight := float32(math.Exp(-d * d / 2))
				taps[i] = append(taps[i], tap{4*cell + channel, weight})
				total += weight
			}
		}
		for j := range taps[i] {
			taps[i][j].weight /= total
		}
	}
	return taps
})

// ringSpectrum holds the Fourier coefficients of each ring, scaled so that distances are those of
// the standardised samples. A turn by θ multiplies harmonic m by exp(imθ), and a mirror conjugates it.
type ringSpectrum [ringCount][harmonics]complex128

// turnSteps is the number of angles that are tried, and a multiple of ringSamples.
const turnSteps = 10 * ringSamples

// unitCircle holds exp(2πik/turnSteps).
var unitCircle = sync.OnceValue(func() *[turnSteps]complex128 {
	var circle [turnSteps]complex128
	for k := range circle {
		circle[k] = cmplx.Rect(1, 2*math.Pi*float64(k)/turnSteps)
	}
	return &circle
})

func (s *polarSketch) spectrum() (spectrum ringSpectrum, scale float32) {
	var samples [len(s)]float32
	scale = standardise(samples[:], s[:], lumaRings*ringSamples)
	circle := unitCircle()
	for ring := range spectrum {
		for m := range harmonics {
			var re, im float64
			for k, v := range samples[ring*ringSamples:][:ringSamples] {
				w := circle[m*k*(turnSteps/ringSamples)%turnSteps]
				re += float64(v) * real(w)
				im += float64(v) * imag(w)
			}
			// Each harmonic but the first stands for its conjugate too.
			gain := math.Sqrt(float64(min(m+1, 2)) / ringSamples)
			spectrum[ring][m] = complex(gain*re, gain*im)
		}
	}
	return spectrum, scale
}

const invariantCount = ringCount*harmonics + (lumaRings-1)*(harmonics-1)

// invariants appends what no turn or mirror changes: the mean of each ring, the size of each harmonic,
// and the size of its difference from the next ring's, which keeps their relative phase.
func (f *ringSpectrum) invariants(dst []float32) []float32 {
	size := func(c complex128) float32 { return float32(math.Sqrt(real(c)*real(c) + imag(c)*imag(c))) }
	for ring := range f {
		dst = append(dst, float32(real(f[ring][0])))
		for m := 1; m < harmonics; m++ {
			dst = append(dst, size(f[ring][m]))
			if ring+1 < lumaRings {
				dst = append(dst, size(f[ring][m]-f[ring+1][m]))
			}
		}
	}
	return dst
}

// alignedDistance returns the least distance between f and any turned or mirrored g.
func (f *ringSpectrum) alignedDistance(g *ringSpectrum) float32 {
	var squares float64
	var direct, mirrored [harmonics]complex128
	for ring := range f {
		for m, a := range f[ring] {
			b := g[ring][m]
			squares += real(a*cmplx.Conj(a)) + real(b*cmplx.Conj(b))
			direct[m] += a * cmplx.Conj(b)
			mirrored[m] += a * b
		}
	}
	best, circle := math.Inf(-1), unitCircle()
	for step := range turnSteps {
		var turned, flipped float64
		for m := range harmonics {
			w := circle[m*step%turnSteps]
			turned += real(direct[m] * w)
			flipped += real(mirrored[m] * w)
		}
		best = max(best, turned, flipped)
	}
	return float32(math.Sqrt(max(squares-2*best, 0)))
}

// polarSpace finds candidates by their invariants, and confirms them by aligning their rings.
func polarSpace(sketches []polarSketch) pictureSpace {
	space := newPictureSpace(len(sketches), invariantCount, polarShare)
	parallel.For(len(sketches), func(i int) {
		spectrum, scale := sketches[i].spectrum()
		space.points[i], space.noise[i] = spectrum.invariants(space.points[i][:0]), scale
	})
	space.distance = func(i, j int) float32 {
		f, _ := sketches[i].spectrum()
		g, _ := sketches[j].spectrum()
		return f.alignedDistance(&g)
	}
	return space
}
