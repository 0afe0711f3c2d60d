package engine

import (
	"cmp"
	"slices"
)

// layout says where a tensor's elements lie in a buffer. No stride is negative; 0 repeats an element.
type layout struct {
	dims, strides []int
	offset        int
}

func product(dims []int) int {
	n := 1
	for _, d := range dims {
		n *= d
	}
	return n
}

func ceilDiv(a, b int) int { return (a + b - 1) / b }

// span returns from, from+1, … up to but not including to.
func span(from, to int) []int {
	all := make([]int, max(to-from, 0))
	for i := range all {
		all[i] = from + i
	}
	return all
}

// moveAxesLast returns the axes of a rank in order, with some moved to the end.
func moveAxesLast(rank int, axes ...int) []int {
	return append(slices.DeleteFunc(span(0, rank), func(a int) bool { return slices.Contains(axes, a) }), axes...)
}

func pick(values, indices []int) []int {
	picked := make([]int, len(indices))
	for i, index := range indices {
		picked[i] = values[index]
	}
	return picked
}

// with returns a copy of values that has one changed.
func with(values []int, index, value int) []int {
	values = slices.Clone(values)
	values[index] = value
	return values
}

// packed returns the layout without gaps whose axes nest in the given order, outermost first.
func packed(dims, order []int) layout {
	l, stride := layout{dims: dims, strides: make([]int, len(dims))}, 1
	for _, axis := range slices.Backward(order) {
		l.strides[axis], stride = stride, stride*dims[axis]
	}
	return l
}

func rowMajor(dims []int) layout { return packed(dims, span(0, len(dims))) }

// order returns the axes from the outermost in memory to the innermost.
func (l layout) order() []int {
	axes := span(0, len(l.dims))
	slices.SortStableFunc(axes, func(a, b int) int { return cmp.Compare(l.strides[b], l.strides[a]) })
	return axes
}

// contiguous tells whether the elements follow one another in row-major order.
func (l layout) contiguous() bool {
	flat, ok := l.reshape([]int{product(l.dims)})
	return ok && (flat.dims[0] <= 1 || flat.strides[0] == 1)
}

// repeats tells whether some element stands for several.
func (l layout) repeats() bool {
	for axis, stride := range l.strides {
		if stride == 0 && l.dims[axis] > 1 {
			return true
		}
	}
	return false
}

func (l layout) transpose(order []int) layout {
	return layout{pick(l.dims, order), pick(l.strides, order), l.offset}
}

func (l layout) slice(axis, start, count, step int) layout {
	return layout{with(l.dims, axis, count), with(l.strides, axis, l.strides[axis]*step), l.offset + start*l.strides[axis]}
}

func (l layout) broadcast(dims []int) layout {
	strides := make([]int, len(dims))
	for axis, d := range l.dims {
		if d != 1 {
			strides[axis+len(dims)-len(l.dims)] = l.strides[axis]
		}
	}
	return layout{dims, strides, l.offset}
}

// reshape returns the same elements in the same order under other dimensions, if strides can express that.
func (l layout) reshape(dims []int) (layout, bool) {
	reshaped := layout{dims, make([]int, len(dims)), l.offset}
	if product(dims) == 0 {
		return reshaped, true
	}
	old, run, stride := len(l.dims), 1, 1 // what is left of the evenly spaced run being dealt out
	for axis, d := range slices.Backward(dims) {
		for run%d != 0 {
			if old--; l.dims[old] == 1 {
				continue
			}
			if run == 1 {
				stride = l.strides[old]
			} else if l.strides[old] != stride*run {
				return layout{}, false
			}
			run *= l.dims[old]
		}
		reshaped.strides[axis] = stride
		run, stride = run/d, stride*d
	}
	return reshaped, true
}

// at returns the place of the element that is i-th in row-major order.
func (l layout) at(i int) int {
	place := l.offset
	for axis, d := range slices.Backward(l.dims) {
		place, i = place+i%d*l.strides[axis], i/d
	}
	return place
}

// each visits the elements in row-major order, with their number and their place.
func (l layout) each(visit func(i, place int)) {
	count, inner, stride := product(l.dims), 1, 0
	if last := len(l.dims) - 1; last >= 0 {
		inner, stride = l.dims[last], l.strides[last]
	}
	for i := 0; i < count; i += inner {
		start := l.at(i)
		for j := range inner {
			visit(i+j, start+j*stride)
		}
	}
}

// asMatrices rewrites layouts of one shape with as few axes as they allow, at least two, so that the
// first layout is contiguous along the last axis.
func asMatrices(layouts ...layout) []layout {
	merged := make([]layout, len(layouts))
	for i, l := range layouts {
		merged[i] = layout{[]int{1, 1}, []int{0, 1}, l.offset}
	}
	for _, axis := range layouts[0].order() {
		d, last := layouts[0].dims[axis], len(merged[0].dims)-1
		if d == 1 {
			continue
		}
		joins := true
		for i, l := range layouts {
			joins = joins && merged[i].strides[last] == d*l.strides[axis]
		}
		for i, l := range layouts {
			if m := &merged[i]; joins || m.dims[last] == 1 {
				m.dims[last], m.strides[last] = m.dims[last]*d, l.strides[axis]
			} else {
				m.dims, m.strides = append(m.dims, d), append(m.strides, l.strides[axis])
			}
		}
	}
	if merged[0].strides[len(merged[0].dims)-1] != 1 {
		for i, m := range merged {
			merged[i] = layout{append(m.dims, 1), append(m.strides, 1), m.offset}
		}
	}
	return merged
}
