package engine

import "slices"

// prune moves slices towards the input, past the operations that treat each row apart. When only a transformer's
// class token is read, only that token then goes through the end of the last block.
func (g *graph) prune(output *value) {
	order := schedule(output)
	slicesOf, pruned := map[*value][]*value{}, map[*value]bool{}
	for _, v := range slices.Backward(order) {
		if _, ok := v.does.(slicing); ok {
			slicesOf[v.inputs[0]] = append(slicesOf[v.inputs[0]], v)
		}
		readers := slicesOf[v]
		if len(readers) != v.uses {
			continue
		}
		part := readers[0].does.(slicing)
		inputs := slicedInputs(v, part.axis)
		if inputs == 0 || slices.ContainsFunc(readers, func(r *value) bool { return r.does != part }) {
			continue
		}
		v.dims = readers[0].dims
		for i, input := range v.inputs[:inputs] {
			v.inputs[i] = g.derive(part, with(input.dims, part.axis, part.count), input)
			slicesOf[input] = append(slicesOf[input], v.inputs[i])
		}
		for _, r := range readers {
			r.does, pruned[r] = reshaping(v.dims), true
		}
	}
	for _, v := range order { // so that nothing stands between the operations that fuse
		for i, input := range v.inputs {
			if pruned[input] {
				v.inputs[i] = input.inputs[0]
			}
		}
	}
}

// slicedInputs returns how many of v's first inputs to slice along an axis in place of v, or 0 if that can't be done.
func slicedInputs(v *value, axis int) int {
	switch does := v.does.(type) {
	case arithmetic, curve, mapping:
		return len(v.inputs)
	case rowScaling:
		if product(v.dims[axis+1:]) >= does.size && does.size > 1 {
			return 1
		}
	case matrixProduct:
		if axis < v.rank()-1 && v.inputs[1].rank() == 2 && v.count() > 0 {
			return 1
		}
	}
	return 0
}
