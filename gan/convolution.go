package gan

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/rmtfeat/rmtfeat/internal/linalg"
	"github.com/rmtfeat/rmtfeat/internal/lists"
	"github.com/rmtfeat/rmtfeat/internal/onnx"
)

// spectralNorm is a certified upper bound on the norms of the matrices that it has covered.
type spectralNorm struct{ squared float64 }

func (s spectralNorm) value() float64 { return math.Sqrt(s.squared) }

// cover raises the bound t until tI − AAᵀ has a Cholesky factor, which proves that ‖A‖² < t.
// The eigensolver, which comes from below, only proposes t.
func (s *spectralNorm) cover(a mat.Matrix) error {
	if rows, cols := a.Dims(); rows > cols {
		a = a.T()
	}
	gram := linalg.Gram(-1, a)
	holds := func(t float64) bool {
		_, err := linalg.NewCholesky(gram, t)
		return err == nil
	}
	trace := -gram.Trace()
	if math.IsNaN(trace) || math.IsInf(trace, 0) {
		return unbounded("has weights that are not finite")
	}
	if trace <= s.squared || s.squared > 0 && holds(s.squared) {
		return nil
	}
	top, err := linalg.Norm(gram)
	if err != nil {
		return err
	}
	for margin := 1e-6; ; margin *= 10 {
		if t := min(top*(1+margin), trace); t == trace || holds(t) {
			s.squared = max(s.squared, t)
			return nil
		}
	}
}

// axis is one direction of a convolution, which ties coarse position i to fine position i·stride + tap·dilation − pad.
// A convolution goes from fine to coarse and its transpose back, with the same norm.
type axis struct{ coarse, fine, taps, stride, dilation, pad int }

// convolution is one group of a two-dimensional convolution.
type convolution struct {
	coarse, fine int // channels
	y, x         axis
	weights      []float32 // [coarse][fine][y.taps][x.taps]
}

// convolutionNorm returns the norm of the whole operator, which may be several times that of the reshaped kernel.
func (o *operands) convolutionNorm() (float64, string, error) {
	const maxMatrix = 1 << 23 // entries
	weights := o.tensor(1)
	coarse, fine := o.shapes[o.node.Outputs[0]], o.dims(0)
	if o.node.Op == "ConvTranspose" {
		coarse, fine = fine, coarse
	}
	rank, groups := len(weights.Dims)-2, onnx.Attr(o.node, "group", 1)
	if rank > 2 {
		return 0, "", unbounded("has no known constant in three dimensions")
	}
	axes := []axis{{1, 1, 1, 1, 1, 0}}
	for i := range rank {
		pad := onnx.Attr(o.node, "pads", make([]int, rank))[i]
		axes = append(axes, axis{coarse[2+i], fine[2+i], weights.Dims[2+i], o.spatial("strides", i), o.spatial("dilations", i), pad})
	}
	padsKnown := onnx.Attr(o.node, "auto_pad", "NOTSET") == "NOTSET" && o.node.Attrs["output_shape"] == nil
	exact := padsKnown && lists.Product(coarse[1:])*lists.Product(fine[1:])/groups <= maxMatrix

	var norm spectralNorm
	slack, values := 1.0, weights.Floats()
	for group := range slices.Chunk(values, len(values)/groups) {
		c := convolution{weights.Dims[0] / groups, weights.Dims[1], axes[rank-1], axes[rank], group}
		var err error
		if exact {
			err = norm.cover(c.matrix())
		} else {
			slack, err = c.coverSpectrum(o.ctx, &norm)
		}
		if err != nil {
			return 0, "", err
		}
	}
	if exact {
		return norm.value(), "spectral norm", nil
	}
	return norm.value() * slack, "Fourier bound", nil
}

// matrix writes the operator out in full.
func (c convolution) matrix() *mat.Dense {
	positions, taps := c.y.coarse*c.x.coarse, c.y.taps*c.x.taps
	m := mat.NewDense(c.coarse*positions, c.fine*c.y.fine*c.x.fine, nil)
	for at, weight := range c.weights {
		coarse, fine, tap := at/taps/c.fine, at/taps%c.fine, at%taps
		for position := range positions {
			y := position/c.x.coarse*c.y.stride + tap/c.x.taps*c.y.dilation - c.y.pad
			x := position%c.x.coarse*c.x.stride + tap%c.x.taps*c.x.dilation - c.x.pad
			if y >= 0 && y < c.y.fine && x >= 0 && x < c.x.fine {
				m.Set(coarse*positions+position, (fine*c.y.fine+y)*c.x.fine+x, float64(weight))
			}
		}
	}
	return m
}

// coverSpectrum bounds the operator by the circular one that contains it, whatever the padding. A Fourier transform
// splits that into one small matrix a frequency. The bound is norm's value times slack.
func (c convolution) coverSpectrum(ctx context.Context, norm *spectralNorm) (slack float64, err error) {
	density := 32
	if min(c.coarse, c.fine) > 32 {
		density = 8 // 2% of slack an axis, for a sixteenth of the work
	}
	ny, slackY := c.y.frequencies(density)
	nx, slackX := c.x.frequencies(density)
	for y := range ny {
		for x := range nx/2 + 1 { // The other half are the conjugates.
			if err := cmp.Or(ctx.Err(), norm.cover(c.symbol(2*math.Pi*float64(y)/float64(ny), 2*math.Pi*float64(x)/float64(nx)))); err != nil {
				return 0, err
			}
		}
	}
	return slackY * slackX, nil
}

// frequencies returns how many equally spaced frequencies to try. A circle that holds the whole response needs no
// slack. With n fewer, a trigonometric polynomial of this span exceeds its samples by at most 1/cos(π·span/2n).
func (a axis) frequencies(density int) (n int, slack float64) {
	span := (a.taps - 1) * a.dilation / a.stride
	if n = max(density*span, 1); n < a.coarse+span {
		return n, 1 / math.Cos(math.Pi*float64(span)/float64(2*n))
	}
	return a.coarse + span, 1
}

// symbol returns the complex matrix A of one frequency as [Re A, −Im A; Im A, Re A], which has the same norm.
// Each phase of the stride on the fine grid counts as a channel.
func (c convolution) symbol(wy, wx float64) *mat.Dense {
	phasesY, phasesX := min(c.y.stride, (c.y.taps-1)*c.y.dilation+1), min(c.x.stride, (c.x.taps-1)*c.x.dilation+1)
	rows, cols, taps := c.coarse, c.fine*phasesY*phasesX, c.y.taps*c.x.taps
	m := mat.NewDense(2*rows, 2*cols, nil)
	for tap := range taps {
		dy, dx := tap/c.x.taps*c.y.dilation, tap%c.x.taps*c.x.dilation
		sin, cos := math.Sincos(wy*float64(dy/c.y.stride) + wx*float64(dx/c.x.stride))
		first := (dy%c.y.stride*phasesX + dx%c.x.stride) * c.fine
		for row := range rows {
			top, bottom := m.RawRowView(row)[first:], m.RawRowView(rows + row)[first:]
			for col := range c.fine {
				w := float64(c.weights[(row*c.fine+col)*taps+tap])
				top[col], top[cols+col] = top[col]+w*cos, top[cols+col]-w*sin
				bottom[col], bottom[cols+col] = bottom[col]+w*sin, bottom[cols+col]+w*cos
			}
		}
	}
	return m
}
