package resample

// levels rounds a colour value, clamps it to 0..255 and normalises it, in one look-up.
// It is wide enough for any overshoot of a filter and of the conversion from YCbCr.
type levels [2048]float32

const levelZero = 896

func (l *levels) set(mean, deviation float64) {
	for i := range l {
		l[i] = float32((float64(min(max(i-levelZero, 0), 255)) - mean) / deviation)
	}
}

// at takes a value to which levelZero + 0.5 was added.
func (l *levels) at(shifted float32) float32 { return l[int32(shifted)&int32(len(l)-1)] }

// store writes one row of pixels, given as Y, Cb and Cr or as red, green and blue.
func (r *Resizer) store(dst []float32, channelStride, stride int, components [3][]float32, ycc bool) {
	const shift = levelZero + 0.5
	first := components[0]
	second, third := components[1][:len(first)], components[2][:len(first)]
	toRed, toGreen, toBlue := &r.levels[0], &r.levels[1], &r.levels[2]
	if r.format.Grey {
		for i, red := range first {
			dst[i*stride] = toRed.at(0.299*red + 0.587*second[i] + 0.114*third[i] + shift)
		}
		return
	}
	reach := (len(first)-1)*stride + 1
	channel := func(colour int) []float32 { return dst[r.format.Channel(colour)*channelStride:][:reach] }
	red, green, blue := channel(0), channel(1), channel(2)
	if !ycc {
		for i, v := range first {
			red[i*stride], green[i*stride], blue[i*stride] = toRed.at(v+shift), toGreen.at(second[i]+shift), toBlue.at(third[i]+shift)
		}
		return
	}
	for i, y := range first { // JFIF's conversion
		y, cb, cr := y+shift, second[i]-128, third[i]-128
		red[i*stride] = toRed.at(y + 1.402*cr)
		green[i*stride] = toGreen.at(y - 0.344136*cb - 0.714136*cr)
		blue[i*stride] = toBlue.at(y + 1.772*cb)
	}
}
