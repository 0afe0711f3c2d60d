package engine

import (
	"cmp"
	"slices"
)

// buffer is the memory of one tensor and of its views.
type buffer struct {
	id, size int  // size is one sample's, in elements
	outside  bool // it is a constant or the caller's, not part of the arena
	constant []float32

	readers     int  // uses that are still to be planned
	shared      bool // several values are written into it
	first, last int  // the steps that touch it

	start, room, sampleStep int
}

// place gives each buffer its part of the arena: the lowest that is free for all of its life.
func (p *Program) place() {
	const line = 16 // elements
	var inside, live []*buffer
	for _, b := range p.buffers {
		if b.outside {
			continue
		}
		if b.room = b.size; b.last >= p.single {
			b.room, b.sampleStep = p.batch*b.size, b.size
			if b.first < p.single { // it collects samples while the early steps run again and again
				b.first = 0
			}
		}
		inside = append(inside, b)
	}
	slices.SortStableFunc(inside, func(a, b *buffer) int { return cmp.Compare(a.first, b.first) })
	for _, b := range inside {
		live = slices.DeleteFunc(live, func(other *buffer) bool { return other.last < b.first })
		at := 0
		for ; at < len(live) && b.start+b.room > live[at].start; at++ {
			b.start = ceilDiv(live[at].start+live[at].room, line) * line
		}
		live = slices.Insert(live, at, b)
		p.arenaSize = max(p.arenaSize, b.start+b.room)
	}
	bytes := 4*(p.arenaSize+p.scratchSize+p.spareSize) + 8*p.wideSize
	require(bytes <= MaxMemory, "the model's tensors need %d MiB, over the limit of %d; use a smaller image size", bytes>>20, MaxMemory>>20)
}
