package models

import (
	"image"
	"slices"

	"github.com/rmtfeat/rmtfeat/internal/resample"
)

// Stream is one core's share of a model. It is not safe for concurrent use.
type Stream struct {
	model   *Model
	resizer *resample.Resizer
	run     runner

	inputs, outputs []float32
	added           int
}

// NewStream compiles the model, once, and returns a stream with its own memory.
func (m *Model) NewStream() (*Stream, error) {
	p, err := m.net.compile()
	if err != nil {
		return nil, err
	}
	in := m.net.input
	images := p.tensors * in.batch
	return &Stream{
		model: m, resizer: resample.New(m.pre.format(in), filters[m.pre.filter]), run: p.newRunner(),
		inputs: make([]float32, images*in.imageSize()), outputs: make([]float32, images*m.net.dimension),
	}, nil
}

// Add resizes an upright, opaque image into the next batch, and keeps no reference to it.
// It reports whether the batch is now full, and must be run before the next Add.
func (s *Stream) Add(img image.Image) (full bool) {
	in := s.model.net.input
	slot := s.inputs[s.added*in.imageSize():][:in.imageSize()]
	s.resizer.Draw(slot, img, s.model.pre.place(img.Bounds().Size(), in))
	if in.bytes {
		s.roundToBytes(slot)
	}
	s.added++
	return s.added*in.imageSize() == len(s.inputs)
}

// roundToBytes gives the pixels that View shows, where a cast to uint8 would cut off the fraction.
func (s *Stream) roundToBytes(values []float32) {
	for i, v := range values {
		values[i] = float32(toByte(float64(v) + s.model.background[i%3])) // Only RGB triples have a background.
	}
}

// Run returns a vector for each image added since the last Run. They are valid until the next Run.
func (s *Stream) Run() ([][]float32, error) {
	in, dimension, added := s.model.net.input, s.model.net.dimension, s.added
	if s.added = 0; added == 0 {
		return nil, nil
	}
	whole := (added + in.batch - 1) / in.batch * in.batch // A fixed batch is filled with whatever was there.
	if err := s.run(s.inputs[:whole*in.imageSize()], s.outputs[:whole*dimension]); err != nil {
		return nil, err
	}
	return slices.Collect(slices.Chunk(s.outputs[:added*dimension], dimension)), nil
}
