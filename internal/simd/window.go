package simd

type windowKernel func(c, a, weights, bias *float32, rows, taps *int, numRows, numTaps, weightsRow, cRow, last int, lo, hi float32)

// Slide sets m rows of c, each of n channels, to the weighted sums of their windows, a channel at a time:
// a depthwise convolution. There is a row of weights for each tap; with none it takes the maximum.
// The finish must have a bias, from which the sum or the maximum starts, and no addend.
func Slide(m, n int, c Rows[float32], a *Windows[float32], weights Rows[float32], finish Finish[float32]) {
	taps := a.Taps.bytes
	if Vectorised(n) {
		kernel := active.windowSum
		if weights.Data == nil {
			kernel = active.windowMax
		}
		kernel(c.first(m, n), a.first(m, n-1), weights.first(len(taps), n), &finish.Bias[:n][0], &a.Starts.bytes[0], &taps[0],
			m, len(taps), 4*weights.Step, 4*c.Step, 4*(n-Lanes()), finish.Lo, finish.Hi)
		return
	}
	for i, start := range a.Starts.bytes[:m] {
		row := c.Data[i*c.Step:][:n]
		copy(row, finish.Bias)
		for t, tap := range taps {
			for j, x := range a.Data[(start+tap)/4:][:n] {
				if weights.Data == nil {
					row[j] = max(row[j], x)
				} else {
					row[j] += x * weights.Data[t*weights.Step+j]
				}
			}
		}
		for j, sum := range row {
			row[j] = min(max(sum, finish.Lo), finish.Hi)
		}
	}
}
