package models

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"

	"github.com/rmtfeat/rmtfeat/internal/lists"
	"github.com/rmtfeat/rmtfeat/internal/onnx"
)

// findChannels follows the axis of the channels through the graph. Layers with weights set it, and the rest pass it on.
func (g graph) findChannels() map[string]int {
	g.channels = map[string]int{g.Inputs[0].Name: 1}
	if g.input.channelsLast {
		g.channels[g.Inputs[0].Name] = 3
	}
	// Windows, groups and shuffles hide the channels for a while, and then return to a shape that was seen before.
	byShape := map[string]int{}
	for _, n := range g.Nodes {
		for _, output := range n.Outputs {
			shape := g.shapes[output]
			if !g.carries[output] || len(shape) < 2 {
				continue
			}
			if axis := g.channelsAfter(n, shape); axis >= 0 {
				g.channels[output], byShape[fmt.Sprint(shape)] = axis, axis
			} else if axis, seen := byShape[fmt.Sprint(shape)]; seen {
				g.channels[output] = axis
			}
		}
	}
	return g.channels
}

// channelsAfter returns the axis of the channels in a node's output, or -1.
func (g graph) channelsAfter(n *onnx.Node, shape []int) int {
	data := g.data(n)
	switch {
	case is(n, convs):
		return 1
	case is(n, linears) && len(data) == 1 && data[0] == n.Inputs[0]:
		return len(shape) - 1
	case is(n, linears) && len(data) > 1:
		return -1
	}
	// Of a residual sum's inputs the earliest is the trunk. The other may have been mixed across tokens.
	from := data[0]
	if whole := slices.DeleteFunc(data, func(name string) bool { return !slices.Equal(g.shapes[name], shape) }); len(whole) > 0 {
		from = slices.MinFunc(whole, func(a, b string) int { return cmp.Compare(g.position[a], g.position[b]) })
	}
	before := g.shapes[from]
	axis, known := g.channels[from]
	switch perm := onnx.Attr[[]int](n, "perm", nil); {
	case !known && n.Op == "LayerNormalization":
		return len(shape) - 1
	case !known && n.Op == "BatchNormalization":
		return 1
	case !known || axis >= len(before):
		return -1
	case n.Op == "Transpose" && perm == nil:
		return len(shape) - 1 - axis
	case n.Op == "Transpose":
		return slices.Index(perm, axis)
	case len(before) == len(shape) && n.Op != "Reshape":
		return axis
	}
	for i, size := range shape {
		if size == before[axis] && (lists.Product(shape[:i]) == lists.Product(before[:axis]) || !is(n, reshapes) && !slices.Contains(shape[i+1:], size)) {
			return i
		}
	}
	return -1
}

// isVector tells whether a tensor has one vector for an image. One whose shape is unknown counts as such.
func (g graph) isVector(tensor string) bool {
	shape := g.shapes[tensor]
	if i := slices.IndexFunc(g.Outputs, func(v onnx.Value) bool { return v.Name == tensor }); shape == nil && i >= 0 {
		shape = g.Outputs[i].Dims
	}
	if len(shape) < 2 {
		return true
	}
	long := lists.Count(shape[1:], func(size int) bool { return size != 1 })
	return (shape[0] == g.input.batch || shape[0] == onnx.Free) && long <= 1
}

// width returns the length of a vector or the number of channels, and 0 if that is unknown.
func (g graph) width(tensor string) int {
	shape := g.shapes[tensor]
	if shape != nil && g.isVector(tensor) {
		return lists.Product(shape) / g.input.batch
	}
	if axis, known := g.channels[tensor]; known && axis < len(shape) {
		return shape[axis]
	}
	return 0
}

// positions returns the number of pixels or tokens for an image, and 0 if that is unknown.
func (g graph) positions(tensor string) int {
	if g.width(tensor) == 0 {
		return 0
	}
	return lists.Product(g.shapes[tensor]) / g.input.batch / g.width(tensor)
}

// tokens says which of a sequence's tokens stand for the picture's patches, and which for its class.
type tokens struct {
	start, end int // of the patches
	class      int // or -1
}

var (
	namesClassToken = regexp.MustCompile(`(?i)cls|class`).MatchString
	namesRegisters  = regexp.MustCompile(`(?i)reg(ister)?s?_?tok|registers`).MatchString
)

// tokensOf finds the tokens that the graph has joined to the patches of a tensor with so many positions.
// A single learnt token is a class token. Several, or one that is named so, are registers.
func (g graph) tokensOf(tensor string, count int) tokens {
	all := tokens{0, count, -1}
	found, learnt, hasClass := all, false, false
	for _, n := range g.upTo(tensor).Nodes {
		shape := g.shapes[n.Outputs[0]]
		axis := (onnx.Attr(n, "axis", 0)%3 + 3) % 3
		if channels, known := g.channels[n.Outputs[0]]; n.Op != "Concat" || len(shape) != 3 || known && axis == channels {
			continue
		}
		var patches tokens
		offset := 0
		for _, part := range n.Inputs {
			if len(g.shapes[part]) != 3 {
				return all
			}
			size := g.shapes[part][axis]
			if name := g.weightBehind(part); !g.carries[part] {
				learnt = true
				hasClass = hasClass || namesClassToken(name) || size == 1 && !namesRegisters(name)
			} else if size >= patches.end-patches.start {
				patches = tokens{start: offset, end: offset + size}
			}
			offset += size
		}
		if learnt && offset == count {
			found = patches
		}
	}
	switch {
	case !hasClass || found.end-found.start == count:
		found.class = -1
	case found.start == 0:
		found.class = found.end
	}
	return found
}
