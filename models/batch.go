package models

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/rmtfeat/rmtfeat/internal/engine"
	"github.com/rmtfeat/rmtfeat/internal/lists"
	"github.com/rmtfeat/rmtfeat/internal/onnx"
)

// withFreeBatch returns the graph for any number of images, or nil if no form of it gives the same numbers.
func (n *network) withFreeBatch() *onnx.Model {
	double := n.input
	double.batch *= 2
	random, images := rand.New(rand.NewPCG(0, 0)), make([]float32, double.batch*double.imageSize())
	for i := range images {
		if images[i] = float32(random.NormFloat64()); n.input.bytes {
			images[i] = float32(random.IntN(256))
		}
	}
	want := n.evaluate(n.graph, n.input, images)
	for _, form := range []func() *onnx.Model{n.graph.Clone, func() *onnx.Model { return unpinBatch(n.graph, n.input, double) }} {
		m := form()
		m.Inputs[0].Dims = slices.Concat([]int{onnx.Free}, m.Inputs[0].Dims[1:])
		single := n.input
		single.batch = 1
		if n.hasRows(m, single) && agree(n.evaluate(m, double, images), want) {
			return m
		}
	}
	return nil
}

// hasRows tells whether a graph runs on a batch and gives a row for each image.
func (n *network) hasRows(m *onnx.Model, in input) bool {
	shape, err := n.backend.shape(m, in.dims())
	return err == nil && slices.Equal(shape, []int{in.batch, n.dimension})
}

// evaluate runs a graph on images, a batch at a time. It returns nil if that fails.
func (n *network) evaluate(m *onnx.Model, in input, images []float32) (rows []float32) {
	if !n.hasRows(m, in) {
		return nil
	}
	p, err := n.backend.compile(m, in)
	if err != nil {
		return nil
	}
	run, output := p.newRunner(), make([]float32, in.batch*n.dimension)
	for batch := range slices.Chunk(images, in.batch*in.imageSize()) {
		if run(batch, output) != nil {
			return nil
		}
		rows = append(rows, output...)
	}
	return rows
}

// agree tells whether two results differ by no more than the order of summing can explain.
func agree(got, want []float32) bool {
	const tolerance = 1e-4
	if want == nil || len(got) != len(want) {
		return false
	}
	var difference, length float64
	for i := range want {
		difference, length = math.Hypot(difference, float64(got[i]-want[i])), math.Hypot(length, float64(want[i]))
	}
	return difference <= tolerance*length
}

// unpinBatch rewrites the places where an exporter wrote the batch as a constant: the shape that a Reshape is given,
// and a constant, such as a class token, that is joined to each image. Only a run can show that the result is right.
func unpinBatch(original *onnx.Model, in, wider input) *onnx.Model {
	g := index(original)
	g.shapes, _ = engine.Shapes(original, [][]int{in.dims()}) // Nodes without a shape are left as they are.
	m := original.Clone()
	var ordered []*onnx.Node // The old nodes stay in m meanwhile, so that new ones don't take their names.
	targets := map[*onnx.Node]*onnx.Tensor{}
	var pinned []*onnx.Node
	for _, n := range g.Nodes {
		changed, added := *n, len(m.Nodes)
		changed.Inputs = slices.Clone(n.Inputs)
		shape, data := g.shapes[n.Outputs[0]], g.data(n)
		switch {
		case len(data) == 0 || len(shape) == 0:
		case n.Op == "Reshape" && len(n.Inputs) == 2, g.gathersAll(n):
			changed.Op, changed.Attrs = "Reshape", nil
			targets[&changed] = freeAxis(shape, 0)
			changed.Inputs[1] = m.Weight(targets[&changed])
			pinned = append(pinned, &changed)
		case n.Op == "Concat" && onnx.Attr(n, "axis", 0)%len(shape) != 0:
			for i, part := range n.Inputs {
				if !g.carries[part] {
					changed.Inputs[i] = repeatForBatch(m, part, data[0], len(shape))
				}
			}
		}
		ordered = append(append(ordered, m.Nodes[added:]...), &changed)
	}
	m.Nodes = ordered
	// Each Reshape now has the batch first. Where its input has it elsewhere, all later shapes must be found again.
	shapes, _ := engine.Shapes(m, [][]int{wider.dims()})
	for _, n := range pinned {
		before, after := g.shapes[n.Inputs[0]], g.shapes[n.Outputs[0]]
		if axis := batchAxisAfter(before, shapes[n.Inputs[0]], after); axis != 0 {
			*targets[n] = *freeAxis(after, axis)
			shapes, _ = engine.Shapes(m, [][]int{wider.dims()})
		}
	}
	return m
}

// gathersAll tells whether a node only gives a list a shape, as PyTorch's newer exporter writes as_strided.
func (g graph) gathersAll(n *onnx.Node) bool {
	if n.Op != "Gather" || len(n.Inputs) != 2 || g.Weights[n.Inputs[1]] == nil {
		return false
	}
	indices := g.Weights[n.Inputs[1]].Ints()
	for i, index := range indices {
		if i != index {
			return false
		}
	}
	return slices.Equal(g.shapes[n.Inputs[0]], []int{len(indices)})
}

// freeAxis returns a Reshape's target that leaves the size of one axis to be inferred.
func freeAxis(shape []int, axis int) *onnx.Tensor {
	target := slices.Clone(shape)
	target[axis] = -1
	return onnx.Ints(target, len(target))
}

// batchAxisAfter returns the axis that holds the batch after a Reshape, from the axis of its input that grows with the batch.
func batchAxisAfter(before, wider, after []int) int {
	axis := 0
	for axis < min(len(before), len(wider)) && before[axis] == wider[axis] {
		axis++
	}
	if axis == len(before) || axis == len(wider) {
		return 0
	}
	outer := lists.Product(before[:axis])
	if len(before) == 2 && len(after) > 2 && after[0] == before[0] && after[0] > 1 && after[1] == 1 {
		return 1 // PyTorch's attention parts the tokens from the batch again.
	}
	for i := range len(after) - 1 {
		if lists.Product(after[:i+1]) > outer || lists.Product(after[:i]) == outer {
			return i
		}
	}
	return max(len(after)-2, 0)
}

// repeatForBatch expands the first row of a constant to as many as a tensor has.
func repeatForBatch(m *onnx.Model, constant, like string, rank int) string {
	batch := m.Slice(m.Add("Shape", nil, like), 0, 0, 1)
	shape := m.Add("Concat", onnx.Attrs{"axis": 0}, batch, m.List(slices.Repeat([]int{1}, rank-1)...))
	return m.Add("Expand", nil, m.Slice(constant, 0, 0, 1), shape)
}
