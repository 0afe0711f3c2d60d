package engine

import (
	"github.com/rmtfeat/rmtfeat/internal/simd"
)

// Program is a compiled model. It never changes, so any number of streams may share it.
type Program struct {
	steps   []step
	single  int // the steps before this one run a sample at a time, so that their large tensors stay in cache
	batch   int
	buffers []*buffer
	inputs  []*buffer
	output  *buffer
	dims    []int

	int16Layers int

	arenaSize, scratchSize, spareSize, wideSize, winogradChannels int
}

// step does one operation for some consecutive samples.
type step func(s *Stream, first, count int)

// Batch returns the number of samples that Run is fastest with.
func (p *Program) Batch() int { return p.batch }

// OutputDims returns the shape of one sample's output.
func (p *Program) OutputDims() []int { return p.dims }

// OutputSize returns the number of elements in one sample's output.
func (p *Program) OutputSize() int { return p.output.size }

// Stream is the memory in which one goroutine runs a program.
type Stream struct {
	program   *Program
	memory    [][]float32 // by buffer
	scratch   []float32   // holds the input of a product
	spare     []float32   // holds a few rows on their way there
	wide      []float64
	operands  [][]float64
	windows   simd.Windows[float32]
	winograd  *simd.Winograd
	sparse    simd.Sparse
	attention simd.Attention
}

// NewStream allocates all that Run needs.
func (p *Program) NewStream() *Stream {
	s := &Stream{
		program:  p,
		scratch:  simd.Aligned[float32](p.scratchSize),
		spare:    simd.Aligned[float32](p.spareSize),
		wide:     make([]float64, p.wideSize),
		winograd: simd.NewWinograd(p.winogradChannels),
	}
	arena := simd.Aligned[float32](p.arenaSize)
	for _, b := range p.buffers {
		memory := b.constant
		if !b.outside {
			memory = arena[b.start:][:b.room:b.room]
		}
		s.memory = append(s.memory, memory)
	}
	return s
}

// Run computes as many samples as output has room for. Each input holds its samples one after another,
// as float32 whatever its type in the model. A sample's result doesn't depend on the others.
func (s *Stream) Run(inputs [][]float32, output []float32) {
	p := s.program
	total := len(output) / max(p.output.size, 1)
	for done := 0; done < total; done += p.batch {
		count := min(p.batch, total-done)
		for i, b := range p.inputs {
			s.memory[b.id] = inputs[i][done*b.size : (done+count)*b.size]
		}
		s.memory[p.output.id] = output[done*p.output.size:]
		for sample := range count {
			for _, step := range p.steps[:p.single] {
				step(s, sample, 1)
			}
		}
		for _, step := range p.steps[p.single:] {
			step(s, 0, count)
		}
	}
}

// data returns the memory of a buffer from the start of one sample.
func (s *Stream) data(b *buffer, sample int) []float32 { return s.memory[b.id][sample*b.sampleStep:] }
