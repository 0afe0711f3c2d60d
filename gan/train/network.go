package train

import (
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas32"
	"gonum.org/v1/gonum/mat"

	"github.com/rmtfeat/rmtfeat/gan"
	"github.com/rmtfeat/rmtfeat/internal/linalg"
	"github.com/rmtfeat/rmtfeat/internal/lists"
	"github.com/rmtfeat/rmtfeat/internal/onnx"
)

// The shape of the networks.
const (
	latent = 24
	narrow = 192
	wide   = 384
)

// biasPace lets the classes' biases learn faster than the weights. Otherwise the noise learns to carry the
// class, and the generator ignores its label.
const biasPace = 20

// parameter is a matrix that is learned, with Adam's running moments of its gradient.
type parameter struct {
	Rows, Cols          int
	Pace                float64 // its share of the learning rate
	Value, Mean, Square []float32
}

func newParameter(rows, cols int, deviation, pace float64, rng *rand.Rand) *parameter {
	n := rows * cols
	p := &parameter{rows, cols, pace, make([]float32, n), make([]float32, n), make([]float32, n)}
	fillNormal(p.Value, deviation, rng)
	return p
}

func fillNormal(x []float32, deviation float64, rng *rand.Rand) {
	for i := range x {
		x[i] = float32(deviation * rng.NormFloat64())
	}
}

// adam takes step number step, from 1, against the gradient.
func (p *parameter) adam(gradient []float32, rate float64, step int) {
	const beta1, beta2 = 0.9, 0.99
	const tiny = 1e-15 // keeps the moments of a dead unit out of the slow denormal range
	size := float32(p.Pace * rate * math.Sqrt(1-math.Pow(beta2, float64(step))) / (1 - math.Pow(beta1, float64(step))))
	value, mean, square := p.Value[:len(gradient)], p.Mean[:len(gradient)], p.Square[:len(gradient)]
	for i, g := range gradient {
		m := beta1*mean[i] + (1-beta1)*g + tiny
		s := beta2*square[i] + (1-beta2)*g*g + tiny
		mean[i], square[i] = m, s
		value[i] -= size * m / float32(math.Sqrt(float64(s)))
	}
}

// layer maps a row x of class a to x·Weight + Bias[a].
type layer struct {
	Weight, Bias *parameter
	Left, Right  []float32 // running estimates of Weight's first singular vectors
}

func newLayer(inputs, outputs, classes int, rng *rand.Rand) *layer {
	l := &layer{
		Weight: newParameter(inputs, outputs, 1/math.Sqrt(float64(inputs)), 1, rng),
		Bias:   newParameter(classes, outputs, 0.1, biasPace, rng),
		Left:   make([]float32, inputs),
		Right:  make([]float32, outputs),
	}
	fillNormal(l.Left, 1, rng)
	return l
}

// iterate takes one step of power iteration.
func (l *layer) iterate() {
	w := blas32.General{Rows: l.Weight.Rows, Cols: l.Weight.Cols, Stride: l.Weight.Cols, Data: l.Weight.Value}
	left, right := blas32.Vector{N: w.Rows, Inc: 1, Data: l.Left}, blas32.Vector{N: w.Cols, Inc: 1, Data: l.Right}
	blas32.Gemv(blas.Trans, 1, w, left, 0, right)
	blas32.Scal(1/blas32.Nrm2(right), right)
	blas32.Gemv(blas.NoTrans, 1, w, right, 0, left)
	blas32.Scal(1/blas32.Nrm2(left), left)
}

// normalised returns the weights scaled to the given spectral norm. Power iteration comes from below,
// so this takes the norm from a full eigendecomposition.
func (l *layer) normalised(norm float64) ([]float32, error) {
	weights := lists.Convert[float64](l.Weight.Value)
	values, err := linalg.Eigenvalues(linalg.Gram(1, mat.NewDense(l.Weight.Rows, l.Weight.Cols, weights)))
	if err != nil {
		return nil, err
	}
	return lists.Map(weights, func(w float64) float32 { return float32(w * norm / math.Sqrt(values[0])) }), nil
}

// network is a conditional variational autoencoder. Its decoder is the generator.
type network struct {
	Hidden, Mean, LogDeviation *layer // the encoder
	Decoder                    []*layer
	LayerNorm                  float64 // the spectral norm of each layer of the decoder
}

func newNetwork(pixels, classes int, lipschitz float64, rng *rand.Rand) *network {
	const margin = 0.999 // for the rounding of the stored weights and of the certificate
	n := &network{
		Hidden:       newLayer(pixels, narrow, classes, rng),
		Mean:         newLayer(narrow, latent, classes, rng),
		LogDeviation: newLayer(narrow, latent, classes, rng),
		Decoder: []*layer{
			newLayer(latent, narrow, classes, rng),
			newLayer(narrow, wide, classes, rng),
			newLayer(wide, pixels, classes, rng),
		},
	}
	n.LayerNorm = math.Pow(margin*lipschitz, 1/float64(len(n.Decoder)))
	return n
}

// export returns the decoder as a graph from noise and a one-hot label to an image from -1 to 1.
// With one class there is no label. It keeps to operators of opset 9 that even small runtimes have.
func (n *network) export(shape gan.Shape) (*onnx.Model, error) {
	classes := n.Hidden.Bias.Rows
	m := onnx.New(9)
	x := m.Input("noise", onnx.Float32, onnx.Free, latent)
	if classes > 1 {
		m.Input("label", onnx.Float32, onnx.Free, classes)
	}
	for i, l := range n.Decoder {
		if i > 0 {
			x = m.Add("Relu", nil, x)
		}
		weights, err := l.normalised(n.LayerNorm)
		if err != nil {
			return nil, err
		}
		x = m.Add("MatMul", nil, x, m.Weight(onnx.Floats(weights, l.Weight.Rows, l.Weight.Cols)))
		bias := m.Weight(onnx.Floats(l.Bias.Value, classes, l.Bias.Cols))
		if classes > 1 {
			bias = m.Add("MatMul", nil, "label", bias)
		}
		x = m.Add("Add", nil, x, bias)
	}
	x = m.Add("Reshape", nil, m.Add("Tanh", nil, x), m.List(0, shape.Channels, shape.Height, shape.Width))
	m.Source(x).Outputs[0] = "image"
	m.Output("image", onnx.Free, shape.Channels, shape.Height, shape.Width)
	return m, nil
}
