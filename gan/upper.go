package gan

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/rmtfeat/rmtfeat/internal/engine"
	"github.com/rmtfeat/rmtfeat/internal/lists"
	"github.com/rmtfeat/rmtfeat/internal/onnx"
)

// certificate carries a bound on the Lipschitz constant, with respect to the noise, from tensor to tensor.
type certificate struct {
	*network
	static    *onnx.Model        // for the values that don't depend on the noise
	bounds    map[string]float64 // of the tensors that depend on the noise; +Inf where there is none
	fromLabel map[string]bool
	layers    []Layer
	noBound   string
}

// roundingMargin, at each node, is well above the rounding of the arithmetic that found its constant.
const roundingMargin = 2e-6

// unbounded is the reason why a node has no constant.
type unbounded string

func (u unbounded) Error() string { return string(u) }

func certify(ctx context.Context, n *network) (*certificate, error) {
	c := &certificate{
		network: n, static: n.withFixedShapes(),
		bounds: map[string]float64{n.noise.Name: 1}, fromLabel: map[string]bool{n.label.Name: n.classes > 0},
	}
	for _, node := range n.model.Nodes {
		if readsShape[node.Op] {
			continue
		}
		for _, name := range node.Outputs {
			c.fromLabel[name] = slices.ContainsFunc(node.Inputs, func(name string) bool { return c.fromLabel[name] })
		}
		if !slices.ContainsFunc(node.Inputs, c.varies) {
			continue
		}
		if err := c.add(ctx, node); err != nil {
			return nil, err
		}
	}
	if upper := c.bounds[n.model.Outputs[0].Name]; math.IsInf(upper, 1) && c.noBound == "" {
		c.noBound = "the product of the layers' constants overflows"
	}
	return c, nil
}

func (c *certificate) varies(tensor string) bool {
	_, ok := c.bounds[tensor]
	return ok
}

// add bounds a node's outputs.
func (c *certificate) add(ctx context.Context, node *onnx.Node) error {
	constant, method, err := c.constantOf(ctx, node)
	if reason, ok := errors.AsType[unbounded](err); ok {
		constant, method = math.Inf(1), string(reason)
		if c.noBound == "" {
			c.noBound = fmt.Sprintf("node %q (%s) %s", node.Label(), node.Op, reason)
		}
	} else if err != nil {
		return fmt.Errorf("node %q: %w", node.Label(), err)
	}
	bound := constant * c.incoming(node) * (1 + roundingMargin)
	if math.IsNaN(bound) { // 0·∞
		bound = math.Inf(1)
	}
	for _, name := range node.Outputs {
		if name != "" {
			c.bounds[name] = bound
		}
	}
	if !reshapes[node.Op] || constant != 1 {
		c.layers = append(c.layers, Layer{node.Label(), node.Op, finite(constant), finite(bound), method})
	}
	return nil
}

// incoming joins the bounds of a node's inputs: side by side for a concatenation, and added up otherwise.
func (c *certificate) incoming(node *onnx.Node) float64 {
	var total float64
	for _, name := range node.Inputs {
		switch {
		case !c.varies(name):
		case node.Op == "Concat":
			total = math.Hypot(total, c.bounds[name])
		case broadcasts[node.Op]: // Repeating each value r times multiplies distances by √r.
			total += c.bounds[name] * math.Sqrt(float64(lists.Product(c.shapes[node.Outputs[0]]))/float64(lists.Product(c.shapes[name])))
		default:
			total += c.bounds[name]
		}
	}
	return total
}

// constantOf returns a node's own constant. If that depends on the label, it is the largest over the labels.
func (c *certificate) constantOf(ctx context.Context, node *onnx.Node) (float64, string, error) {
	var largest float64
	for class := 0; ; class++ {
		op := &operands{ctx: ctx, certificate: c, node: node, class: class}
		constant, method, err := op.constant()
		largest = max(largest, constant)
		switch err = cmp.Or(ctx.Err(), op.err, err); {
		case err != nil:
			return 0, "", err
		case math.IsNaN(constant) || math.IsInf(constant, 0):
			return 0, "", unbounded("divides by zero, or has weights that are not finite")
		case !op.readLabel:
			return largest, method, nil
		case class == c.classes-1:
			return largest, method + ", over all labels", nil
		}
	}
}

// evaluate returns one tensor of the graph for a class, with zero noise.
func (c *certificate) evaluate(tensor string, class int) (*onnx.Tensor, error) {
	cut, err := c.static.Cut(tensor)
	if err != nil {
		return nil, err
	}
	values, _ := c.inputs([][]float32{nil}, class)
	inputs := map[string]*onnx.Tensor{}
	for i, p := range c.ports() {
		if inputs[p.Name] = onnx.Floats(values[i], p.Dims...); !p.Type.IsFloat() {
			inputs[p.Name] = onnx.Ints(inputs[p.Name].Ints(), p.Dims...)
		}
	}
	tensors, err := engine.Evaluate(cut, inputs)
	return tensors[tensor], err
}

// withFixedShapes returns the graph with each Shape node reading a blank of the right size, so that a value
// that depends on an activation's shape can be had without computing the activation.
func (n *network) withFixedShapes() *onnx.Model {
	static := n.model.Clone()
	for i, node := range static.Nodes {
		if readsShape[node.Op] {
			dims, fixed := n.shapes[node.Inputs[0]], *node
			fixed.Inputs = []string{static.Weight(onnx.Floats(make([]float32, lists.Product(dims)), dims...))}
			static.Nodes[i] = &fixed
		}
	}
	return static
}

// operands gives a node the values of its inputs that don't depend on the noise, for one class.
type operands struct {
	*certificate
	ctx       context.Context
	node      *onnx.Node
	class     int
	readLabel bool
	err       error
}

// dims returns the shape of input i.
func (o *operands) dims(i int) []int { return o.shapes[o.node.Inputs[i]] }

// tensor returns input i. After a failure, which it keeps in err, it returns zeros.
func (o *operands) tensor(i int) *onnx.Tensor {
	name := o.node.Inputs[i]
	if t := o.model.Weights[name]; t != nil {
		return t
	}
	o.readLabel = o.readLabel || o.fromLabel[name]
	t, err := o.evaluate(name, o.class)
	if err != nil {
		o.err = err
		return onnx.Floats(make([]float32, lists.Product(o.dims(i))), o.dims(i)...)
	}
	return t
}

func finite(x float64) *float64 {
	if math.IsInf(x, 0) {
		return nil
	}
	return &x
}
