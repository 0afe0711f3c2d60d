package train

import (
	"errors"
	"math"
	"strconv"

	G "gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/rmtfeat/rmtfeat/internal/parallel"
)

// ErrDiverged means that the loss became NaN.
var ErrDiverged = errors.New("training diverged")

const (
	batchSize = 128
	// noiseVariance is that of the Gaussian likelihood, for pixels from -1 to 1.
	// A smaller one gives more varied samples, and more of them misshapen.
	noiseVariance = 0.25
)

// objective is the negative evidence lower bound of a batch, as a gorgonia graph with its gradients.
// The graph reads the network's parameters and the three inputs in place.
type objective struct {
	images, labels, noise []float32

	graph      *G.ExprGraph
	machine    G.VM
	parameters []*parameter
	nodes      G.Nodes // of the parameters
	gradients  G.Nodes
	errors     G.Value // sum of the squared errors of the pixels
}

func newObjective(n *network) (*objective, error) {
	pixels, classes := n.Hidden.Weight.Rows, n.Hidden.Bias.Rows
	o := &objective{
		images: make([]float32, batchSize*pixels),
		labels: make([]float32, batchSize*classes),
		noise:  make([]float32, batchSize*latent),
		graph:  G.NewGraph(),
	}
	x, labels := o.matrix(o.images, batchSize), o.matrix(o.labels, batchSize)

	hidden := G.Must(G.Rectify(o.apply(n.Hidden, x, labels, 0)))
	mean, logDeviation := o.apply(n.Mean, hidden, labels, 0), o.apply(n.LogDeviation, hidden, labels, 0)
	deviation := G.Must(G.Exp(logDeviation))
	y := G.Must(G.Add(mean, G.Must(G.HadamardProd(deviation, o.matrix(o.noise, batchSize)))))
	for i, l := range n.Decoder {
		if i > 0 {
			y = G.Must(G.Rectify(y))
		}
		y = o.apply(l, y, labels, n.LayerNorm)
	}
	squaredError := sumOfSquares(G.Must(G.Sub(G.Must(G.Tanh(y)), x)))
	G.Read(squaredError, &o.errors)

	// Twice the loss, less a constant: ‖x − y‖²/v + Σ (μ² + σ² − 2 log σ).
	loss := G.Must(G.ReduceAdd(G.Nodes{
		scaled(squaredError, 1/noiseVariance),
		sumOfSquares(mean), sumOfSquares(deviation), scaled(G.Must(G.Sum(logDeviation)), -2),
	}))
	var err error
	if o.gradients, err = G.Grad(loss, o.nodes...); err != nil {
		return nil, err
	}
	o.machine = G.NewTapeMachine(o.graph, G.WithEngine(vectorKernels{}))
	return o, nil
}

// apply adds a layer to the graph. Unless norm is 0, its weights W are scaled to that spectral norm
// by dividing by uᵀWv, through which the gradient flows too.
func (o *objective) apply(l *layer, x, labels *G.Node, norm float64) *G.Node {
	weight := o.learned(l.Weight)
	y := G.Must(G.Mul(x, weight))
	if norm > 0 {
		sigma := G.Must(G.Sum(G.Must(G.HadamardProd(G.Must(G.Mul(o.matrix(l.Left, 1), weight)), o.matrix(l.Right, 1)))))
		y = G.Must(G.Mul(y, scaled(G.Must(G.Inverse(sigma)), norm)))
	}
	return G.Must(G.Add(y, G.Must(G.Mul(labels, o.learned(l.Bias)))))
}

func (o *objective) learned(p *parameter) *G.Node {
	node := o.matrix(p.Value, p.Rows)
	o.parameters, o.nodes = append(o.parameters, p), append(o.nodes, node)
	return node
}

// matrix adds an input that shares the memory of values.
func (o *objective) matrix(values []float32, rows int) *G.Node {
	t := tensor.New(tensor.WithShape(rows, len(values)/rows), tensor.WithBacking(values))
	// gorgonia merges inputs of the same shape and name.
	return G.NewMatrix(o.graph, tensor.Float32, G.WithValue(t), G.WithName(strconv.Itoa(len(o.graph.AllNodes()))))
}

func sumOfSquares(x *G.Node) *G.Node { return G.Must(G.Sum(G.Must(G.Square(x)))) }

func scaled(x *G.Node, factor float64) *G.Node {
	return G.Must(G.Mul(x, G.NewConstant(float32(factor))))
}

// descend updates the parameters on the present batch, and returns the mean squared error of its pixels.
func (o *objective) descend(rate float64, step int) (float64, error) {
	defer o.machine.Reset()
	if err := o.machine.RunAll(); err != nil {
		return 0, err
	}
	squaredError := float64(o.errors.Data().(float32)) / float64(len(o.images))
	if math.IsNaN(squaredError) {
		return 0, ErrDiverged
	}
	parallel.For(len(o.parameters), func(i int) {
		o.parameters[i].adam(o.gradients[i].Value().Data().([]float32), rate, step)
	})
	return squaredError, nil
}
