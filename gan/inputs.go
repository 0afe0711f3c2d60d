package gan

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/rmtfeat/rmtfeat/internal/lists"
	"github.com/rmtfeat/rmtfeat/internal/onnx"
)

var (
	labelName = regexp.MustCompile(`(?i)label|class|cond|categ|hot|^[yc]([^a-z]|$)`)
	noiseName = regexp.MustCompile(`(?i)noise|latent|^z([^a-z]|$)`)
)

// port is an input with all its dimensions settled.
type port struct {
	onnx.Value
	batch int // samples in one tensor
	size  int // values in one sample
}

func newPort(v onnx.Value) (port, error) {
	if v.Dims == nil && v.Type.IsFloat() {
		return port{}, fmt.Errorf("the input %q has no shape: export the generator with one", v.Name)
	}
	if len(v.Dims) > 1 && slices.Max(v.Dims[1:]) <= 1 && slices.Contains(v.Dims[1:], onnx.Free) {
		return port{}, fmt.Errorf("the size of the input %q is left open: export the generator with only the batch dynamic", v.Name)
	}
	v.Dims = lists.Map(v.Dims, func(d int) int { return max(d, 1) })
	count, err := onnx.Count(v.Dims)
	if err != nil {
		return port{}, err
	}
	if len(v.Dims) == 0 || len(v.Dims) == 1 && v.Type.IsFloat() { // no batch axis
		return port{v, 1, count}, nil
	}
	return port{v, v.Dims[0], count / v.Dims[0]}, nil
}

// isMap tells whether a sample of these dimensions has more than one axis that counts.
func isMap(dims []int) bool {
	return len(dims) > 2 && lists.Count(dims[1:], func(d int) bool { return d != 1 }) > 1
}

// isPicture tells whether these are the dimensions of a batch of grey or colour images.
func isPicture(dims []int) bool {
	isChannels := func(d int) bool { return d == 1 || d == 3 }
	return isMap(dims) && (len(dims) == 3 || len(dims) == 4 && (isChannels(dims[1]) || isChannels(dims[3])))
}

// readInputs finds which input is the noise, and what kind of label the other takes.
func (n *network) readInputs(options Options) error {
	var ports []port
	var names []string
	for _, v := range n.model.Inputs {
		// A map in and a map out may be a convolution whose constant is wanted.
		if isPicture(v.Dims) && (!isMap(n.model.Outputs[0].Dims) || slices.Contains(v.Dims[1:], onnx.Free)) {
			return ErrTakesImages
		}
		p, err := newPort(v)
		if err != nil {
			return err
		}
		ports, names = append(ports, p), append(names, v.Name)
	}
	if options.LabelInput != "" && (len(ports) != 2 || !slices.Contains(names, options.LabelInput)) {
		return badOption("LabelInput", "the label's input is given as %q, but the inputs are %q", options.LabelInput, names)
	}
	switch len(ports) {
	case 1:
		if strings.Contains(strings.ToLower(names[0]), "label") && !noiseName.MatchString(names[0]) {
			return fmt.Errorf("the output depends on the input %q alone, where a generator takes noise too", names[0])
		}
		n.noise, n.labelKind = ports[0], Unconditional
	case 2:
		at, err := labelAmong(ports[0], ports[1], options.LabelInput)
		if err != nil {
			return err
		}
		n.label, n.noise = ports[at], ports[1-at]
	default:
		return fmt.Errorf("the inputs are %q, where a generator takes noise and perhaps a label: export it with any others fixed", names)
	}
	if !n.noise.Type.IsFloat() {
		return fmt.Errorf("the input %q is %v, where a generator takes floating-point noise", n.noise.Name, n.noise.Type)
	}
	return n.countClasses(options.Classes)
}

// labelAmong returns 0 if a is the label and 1 if b is. The first sign that tells them apart decides.
func labelAmong(a, b port, name string) (int, error) {
	usualLatent := func(p port) bool {
		return p.size >= 32 && p.size&(p.size-1) == 0 || p.size == 100 && p.size == max(a.size, b.size)
	}
	for _, isLabel := range []func(port) bool{
		func(p port) bool { return p.Name == name },
		func(p port) bool { return !p.Type.IsFloat() },
		func(p port) bool { return labelName.MatchString(p.Name) && !noiseName.MatchString(p.Name) },
		func(p port) bool { return !noiseName.MatchString(p.Name) },
		func(p port) bool { return p.size == 1 || len(p.Dims) == 1 && len(a.Dims) != len(b.Dims) },
		func(p port) bool { return !usualLatent(p) },
	} {
		if isLabel(a) != isLabel(b) {
			return slices.IndexFunc([]port{a, b}, isLabel), nil
		}
	}
	return 0, fmt.Errorf("%w: it could be %q or %q", ErrUnclearLabel, a.Name, b.Name)
}

func (n *network) countClasses(given int) error {
	if n.labelKind == Unconditional {
		if given > 0 {
			return badOption("Classes", "a number of classes was given, but this generator takes no label")
		}
		return nil
	}
	if n.label.batch*n.label.size == n.noise.batch { // one number a sample, whatever its rank
		n.label.batch, n.label.size = n.noise.batch, 1
	}
	if n.label.batch != n.noise.batch {
		return fmt.Errorf("the inputs %q and %q have different batch sizes: export the generator with equal ones", n.noise.Name, n.label.Name)
	}
	known := n.label.size
	n.labelKind = OneHotLabel
	if n.label.size == 1 {
		known, n.labelKind = n.tableRows(), IntegerLabel
	}
	n.classes = cmp.Or(given, known)
	switch {
	case n.classes == 0:
		return fmt.Errorf("%w for the label %q", ErrUnclearClasses, n.label.Name)
	case known > 0 && given > known:
		return badOption("Classes", "%d classes were given, but the label %q has only %d", given, n.label.Name, known)
	case n.classes > MaxClasses:
		return fmt.Errorf("the label %q has %d classes; the limit is %d", n.label.Name, n.classes, MaxClasses)
	}
	return nil
}

// tableRows returns the size of the embedding table or one-hot encoding that the label indexes, or 0.
func (n *network) tableRows() int {
	isLabel := map[string]bool{n.label.Name: true}
	for _, node := range n.model.Nodes {
		if len(node.Inputs) == 0 || len(node.Outputs) == 0 {
			continue
		}
		first, second := node.Inputs[0], input(node, 1)
		switch {
		case isLabel[first] && (reshapes[node.Op] || node.Op == "Cast"):
			isLabel[node.Outputs[0]] = true
		case isLabel[first] && node.Op == "OneHot":
			if depth, ok := n.scalar(second); ok {
				return max(int(depth), 0)
			}
		case isLabel[second] && node.Op == "Gather":
			if table := n.model.Weights[first]; table != nil && len(table.Dims) > 0 && onnx.Attr(node, "axis", 0) == 0 {
				return table.Dims[0]
			}
		}
	}
	return 0
}

// input returns the name of a node's i-th input, or "" if it has none.
func input(node *onnx.Node, i int) string {
	if i >= len(node.Inputs) {
		return ""
	}
	return node.Inputs[i]
}

// scalar returns the value of a weight that holds one number.
func (n *network) scalar(name string) (float64, bool) {
	if t := n.model.Weights[name]; t != nil && len(t.Data) == t.Type.Size() && len(t.Data) > 0 {
		return float64(t.Floats()[0]), true
	}
	return 0, false
}
