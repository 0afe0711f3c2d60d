package models

import (
	"context"
	"image"
	"math/rand/v2"
	"slices"
	"time"
)

// Milliseconds measures how long the network takes for one image on one core, without decoding and resizing.
// It is the fastest of the runs that fit into a fifth of a second, and of three at least.
// A median would swing with whatever else keeps the processor busy.
func (m *Model) Milliseconds(ctx context.Context) (float64, error) {
	const (
		minRuns, maxRuns = 3, 101
		duration         = 200 * time.Millisecond
	)
	stream, err := m.NewStream()
	if err != nil {
		return 0, err
	}
	noise, random := image.NewGray(image.Rect(0, 0, m.Info.Width, m.Info.Height)), rand.New(rand.NewPCG(0, 0))
	for i := range noise.Pix { // A blank picture would be faster than a real one, since the engine skips zeros.
		noise.Pix[i] = uint8(random.Uint32())
	}
	var times []time.Duration
	for spent := time.Duration(0); len(times) <= minRuns || spent < duration && len(times) <= maxRuns; {
		if err := ctx.Err(); err != nil {
			return 0, err
		}
		stream.Add(noise)
		start := time.Now()
		if _, err := stream.Run(); err != nil {
			return 0, err
		}
		times = append(times, time.Since(start))
		spent += times[len(times)-1]
	}
	return slices.Min(times).Seconds() * 1000, nil
}
