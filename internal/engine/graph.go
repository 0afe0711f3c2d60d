package engine

import (
	"cmp"
	"fmt"
	"regexp"
	"runtime"
	"slices"

	"github.com/rmtfeat/rmtfeat/internal/onnx"
	"github.com/rmtfeat/rmtfeat/internal/parallel"
)

// graph is a model with each tensor resolved to a value.
type graph struct {
	model       *onnx.Model
	inputs      []*value
	values      map[string]*value
	foldedBytes int
}

// failure carries an error out of the many small functions that build a graph.
type failure struct{ error }

func require(holds bool, format string, args ...any) {
	if !holds {
		panic(failure{fmt.Errorf(format, args...)})
	}
}

func refuse(format string, args ...any) {
	panic(failure{unsupported("the Go engine can't run " + fmt.Sprintf(format, args...))})
}

// catch turns a failure into an error. Any other panic is a bug of ours, and its error keeps the stack.
func catch(err *error) {
	if cause := recover(); cause != nil {
		*err = errorOf(parallel.Recovered(cause))
	}
}

func errorOf(cause *parallel.PanicError) error {
	if failed, ok := cause.Value.(failure); ok {
		return failed.error
	}
	return fmt.Errorf("internal error in the Go engine, which is no fault of the model: %w", cause)
}

// catchMalformed is catch for the reading of one node. The operators index its inputs, their shapes and its
// attributes without checking each, so a stray index there is most likely the node's fault.
func catchMalformed(err *error) {
	switch cause := recover().(type) {
	case nil:
	case runtime.Error:
		*err = malformed{parallel.Recovered(cause)}
	default:
		*err = errorOf(parallel.Recovered(cause))
	}
}

// malformed says where the engine stumbled over a node, and unwraps to the whole stack.
type malformed struct{ cause *parallel.PanicError }

func (m malformed) Unwrap() error { return m.cause }

func (m malformed) Error() string {
	place := regexp.MustCompile(`ops_\w+\.go:\d+`).Find(m.cause.Stack)
	return fmt.Sprintf("its inputs or attributes don't fit together; if other runtimes accept it, report this as a bug (%s: %v)", place, m.cause.Value)
}

// resolve builds the graph for inputs of the given shapes, or else with the given contents.
// It goes on past a node that fails, and returns the first error.
func resolve(m *onnx.Model, shapes [][]int, given map[string]*onnx.Tensor) (g *graph, err error) {
	g = &graph{model: m, values: map[string]*value{}}
	defer catch(&err)
	for i, input := range m.Inputs {
		v := &value{kind: cmp.Or(input.Type, onnx.Float32)}
		if t := given[input.Name]; t != nil {
			v = weight(t)
		} else {
			require(i < len(shapes), "the model has one more input, %q", input.Name)
			v.dims = checked(shapes[i])
		}
		if v.kind.Size() == 0 {
			refuse("inputs of %v", v.kind)
		}
		g.inputs, g.values[input.Name] = append(g.inputs, v), v
	}
	err = Check(m)
	for _, n := range m.Nodes {
		if failed := g.add(n); failed != nil && err == nil {
			err = fmt.Errorf("%s node %q: %w", n.Op, n.Label(), failed)
		}
	}
	return g, err
}

func (g *graph) lookup(name string) *value {
	if t := g.model.Weights[name]; t != nil && g.values[name] == nil {
		g.values[name] = weight(t)
	}
	if g.values[name] == nil && name != "" {
		refuse("the node output %q", name)
	}
	return g.values[name]
}

func (g *graph) add(source *onnx.Node) (err error) {
	defer catchMalformed(&err)
	n := &node{Node: source, graph: g, opset: g.model.Opset}
	for _, name := range source.Inputs {
		n.in = append(n.in, g.lookup(name))
	}
	if operators[n.Op] == nil || n.Domain != "" {
		refuse("this operator")
	}
	n.output(0, operators[n.Op](n))
	return nil
}

// node is an ONNX node being turned into primitives.
type node struct {
	*onnx.Node
	*graph
	in    []*value
	opset int
}

func (n *node) output(i int, v *value) {
	if i < len(n.Outputs) && n.Outputs[i] != "" {
		n.values[n.Outputs[i]] = v
	}
}

// optional returns an input, or nil if it is left out.
func (n *node) optional(i int) *value {
	if i < len(n.in) {
		return n.in[i]
	}
	return nil
}

func (n *node) int(name string, fallback int) int { return onnx.Attr(n.Node, name, fallback) }
func (n *node) text(name, fallback string) string { return onnx.Attr(n.Node, name, fallback) }

func (n *node) float(name string, fallback float32) float64 {
	return float64(onnx.Attr(n.Node, name, fallback))
}

// list returns integers that older opsets give as an attribute and newer ones as an input.
func (n *node) list(name string, input int) []int {
	return onnx.Attr(n.Node, name, n.optional(input).ints())
}

// number is list for a single number.
func (n *node) number(name string, input int, fallback float32) float64 {
	if given := n.optional(input).numbers(); len(given) > 0 {
		return given[0]
	}
	return n.float(name, fallback)
}

// axis makes a negative axis count from the end.
func axis(a, rank int) int {
	require(-rank <= a && a < rank, "axis %d is outside a tensor of rank %d", a, rank)
	return (a + rank) % rank
}

// axes is axis for a list, in which none may repeat.
func axes(list []int, rank int) (resolved []int) {
	for _, a := range list {
		require(!slices.Contains(resolved, axis(a, rank)), "the axes %v repeat", list)
		resolved = append(resolved, axis(a, rank))
	}
	return resolved
}

func checked(dims []int) []int {
	_, err := onnx.Count(dims)
	require(err == nil, "%w", err)
	return dims
}

// derive returns the value that a view or a primitive makes from inputs, with the first one's type.
func (g *graph) derive(does any, dims []int, inputs ...*value) *value {
	v := &value{dims: checked(dims), kind: inputs[0].kind, does: does, inputs: inputs}
	v.constant = !slices.ContainsFunc(inputs, func(input *value) bool { return !input.constant })
	if _, free := does.(view); v.constant && !free {
		g.foldedBytes += 4 * v.count()
		require(g.foldedBytes <= MaxMemory, "the graph's constants are over the limit of %d GiB", MaxMemory>>30)
	}
	return v
}
