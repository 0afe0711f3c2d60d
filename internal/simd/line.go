package simd

// lineKernel computes tiles of lineTile outputs. Each tile has two masks, of the inputs and of the outputs that exist.
type lineKernel func(c, a, weights, bias *float32, masks *uint64,
	start, numTiles, windowRows, aStep, aRow, aTile, cStep, cTile, weightsStep, last int, lo, hi float32)

// LineWindow is how a window without dilation moves along a line of an image.
type LineWindow struct {
	Width, Stride int
	Maximum       bool // in place of a weighted sum
}

// Line does the work of Slide for one line of output. It is faster and needs no padded copy of the image,
// but exists only for common windows.
type Line struct {
	LineWindow
	kernel                            lineKernel
	masks                             []uint64
	channels, inputs, outputs, before int
}

// NewLine returns nil if the window has no kernel. The line of inputs has so many pixels of padding before it.
func NewLine(w LineWindow, channels, inputs, outputs, before int) *Line {
	l := &Line{w, active.lines[w], nil, channels, inputs, outputs, before}
	if l.kernel == nil || !Vectorised(channels) {
		return nil
	}
	between := func(from, to int) uint64 { return (1<<min(max(to, 0), 32) - 1) &^ (1<<min(max(from, 0), 32) - 1) }
	for x := 0; x < outputs; x += active.lineTile {
		left := x*w.Stride - before
		l.masks = append(l.masks, between(-left, inputs-left), between(0, outputs-x))
	}
	return l
}

// Slide sets a line of c from some lines of a, one or more, which lie under as many rows of the window.
// The weights start with the first of those rows, and they and the finish are as for the function Slide.
func (l *Line) Slide(c, a Rows[float32], lines int, weights Rows[float32], finish *Finish[float32]) {
	n, tile := l.channels, active.lineTile
	l.kernel(c.first(l.outputs, n), a.first(lines*l.inputs, n), weights.first(lines*l.Width, n), &finish.Bias[:n][0], &l.masks[0],
		-4*l.before*a.Step, len(l.masks)/2, lines, 4*a.Step, 4*l.inputs*a.Step, 4*tile*l.Stride*a.Step,
		4*c.Step, 4*tile*c.Step, 4*weights.Step, 4*(n-Lanes()), finish.Lo, finish.Hi)
}
