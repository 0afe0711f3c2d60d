package engine

import (
	"math"
	"slices"

	"github.com/rmtfeat/rmtfeat/internal/parallel"
	"github.com/rmtfeat/rmtfeat/internal/simd"
)

// batchSize is the number of samples that share one reading of the weights in the late, small layers.
const batchSize = 2 * simd.TileRows

// tensor is where a value lies at run time.
type tensor struct {
	layout
	*buffer
}

// planner turns values into the steps of a Program.
type planner struct {
	*Program
	planOptions
	tensors  map[*value]tensor
	reserved map[*value]tensor // places inside concatenations
	packing  []func()          // work on weights, done on all cores once the plan is known to fit
}

// A fastPrimitive can plan itself on the vector kernels. It returns its result, or false to run plainly.
type fastPrimitive interface {
	fast(p *planner, v *value) (tensor, bool)
}

// network is a fused graph: the values that lead from its inputs to its output, in order.
type network struct {
	inputs, order []*value
	output        *value
}

type planOptions struct {
	quantized []*value // the layers that multiply in int16
	runsOnce  bool     // then a packed copy of large weights isn't worth its memory
}

func (n network) plan(options planOptions) *Program {
	p := &planner{Program: &Program{dims: n.output.dims, batch: 1, int16Layers: len(options.quantized)}, planOptions: options, tensors: map[*value]tensor{}, reserved: map[*value]tensor{}}
	for _, v := range n.inputs {
		p.tensors[v] = p.callers(v.dims)
		p.inputs = append(p.inputs, p.tensors[v].buffer)
	}
	for _, v := range slices.Backward(n.order) {
		p.reserve(v)
	}
	for _, v := range n.order {
		t := p.compute(v)
		p.tensors[v] = t
		t.readers += v.uses
		for _, input := range v.inputs {
			if !input.constant {
				p.tensors[input].readers--
			}
		}
	}
	result := p.callers(n.output.dims)
	p.output = result.buffer
	p.copy(result, p.tensor(n.output))
	p.place()
	parallel.For(len(p.packing), func(i int) { p.packing[len(p.packing)-1-i]() }) // the largest tend to be last
	return p.Program
}

func (p *planner) compute(v *value) tensor {
	if v.count() == 0 {
		return p.allocate(rowMajor(v.dims))
	}
	if does, ok := v.does.(view); ok {
		t := p.tensor(v.inputs[0])
		if _, ok := does.of(t.layout); !ok {
			t = p.repack(t, span(0, len(t.dims)))
		}
		t.layout, _ = does.of(t.layout)
		return t
	}
	if does, ok := v.does.(fastPrimitive); ok {
		if t, ok := does.fast(p, v); ok {
			return t
		}
	}
	return p.plainly(v)
}

// plainly runs a primitive's plain implementation, on wide copies of its inputs.
func (p *planner) plainly(v *value) tensor {
	does, size := v.does.(primitive), v.count()
	var inputs []tensor
	for _, input := range v.inputs {
		inputs, size = append(inputs, p.tensor(input)), size+input.count()
	}
	p.wideSize = max(p.wideSize, size)
	out := p.result(v, p.orderFor(v))
	p.eachSample(func(s *Stream, sample int) {
		free := s.wide
		s.operands = s.operands[:0]
		for _, t := range inputs {
			data := s.data(t.buffer, sample)
			t.each(func(i, place int) { free[i] = float64(data[place]) })
			s.operands, free = append(s.operands, free[:product(t.dims)]), free[product(t.dims):]
		}
		does.plain(free[:product(out.dims)], s.operands)
		data := s.data(out.buffer, sample)
		out.each(func(i, place int) { data[place] = float32(free[i]) })
	}, append(inputs, out)...)
	return out
}

// add appends a step that touches the given tensors.
func (p *planner) add(run step, touched ...tensor) {
	for _, t := range touched {
		if t.buffer != nil {
			t.first, t.last = min(t.first, len(p.steps)), len(p.steps)
		}
	}
	if p.steps = append(p.steps, run); p.batch == 1 {
		p.single = len(p.steps)
	}
}

func (p *planner) eachSample(run func(s *Stream, sample int), touched ...tensor) {
	p.add(func(s *Stream, first, count int) {
		for sample := first; sample < first+count; sample++ {
			run(s, sample)
		}
	}, touched...)
}

// batchIfHeavy starts batching at the first layer that would otherwise wait for its weights: one with
// many, each used for only a few rows of a sample.
func (p *planner) batchIfHeavy(weights, rows int) {
	if weights >= 1<<17 && rows <= 64 && weights/rows >= 1<<13 {
		p.batch = batchSize
	}
}

func (p *planner) allocate(l layout) tensor {
	b := &buffer{id: len(p.buffers), size: product(checked(l.dims)), first: math.MaxInt}
	p.buffers = append(p.buffers, b)
	return tensor{l, b}
}

// callers returns a tensor whose memory Run is handed.
func (p *planner) callers(dims []int) tensor {
	t := p.allocate(rowMajor(dims))
	t.outside, t.sampleStep = true, t.size
	return t
}

func (p *planner) fixed(l layout, data []float32) tensor {
	t := p.allocate(l)
	t.outside, t.constant = true, data
	return t
}

func (p *planner) tensor(v *value) tensor {
	if _, ok := p.tensors[v]; !ok {
		if c := v.fold(); c.wide == nil {
			p.tensors[v] = p.fixed(c.layout, c.floats)
		} else {
			p.tensors[v] = p.fixed(rowMajor(v.dims), v.floats())
		}
	}
	return p.tensors[v]
}

// orderFor returns the order of axes for v: that of an input like it, so that images keep their channels together.
func (p *planner) orderFor(v *value) []int {
	for _, input := range v.inputs {
		if t := p.tensor(input); !input.constant && input.rank() == v.rank() && !t.repeats() {
			return t.order()
		}
	}
	return span(0, v.rank())
}

// result returns where to write v. That is over a spare input if v is the last to read it.
func (p *planner) result(v *value, order []int, spare ...tensor) tensor {
	if t, ok := p.reserved[v]; ok {
		return t
	}
	for _, t := range spare {
		if t.readers == 1 && !t.outside && !t.shared && t.size == v.count() && t.transpose(order).contiguous() {
			return t
		}
	}
	return p.allocate(packed(v.dims, order))
}

// repack returns a copy of t without gaps, with its axes nested in the given order.
func (p *planner) repack(t tensor, order []int) tensor {
	l := packed(t.dims, order)
	if t.constant != nil {
		return p.fixed(l, gather[float32](t.transpose(order), t.constant))
	}
	repacked := p.allocate(l)
	p.copy(repacked, t)
	return repacked
}
