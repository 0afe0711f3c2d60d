package transfer

import (
	"context"
	"image"
	"runtime"
	"time"

	"gonum.org/v1/gonum/floats"

	"github.com/rmtfeat/rmtfeat/internal/parallel"
	"github.com/rmtfeat/rmtfeat/models"
)

// MeasureSpeed returns how many images a second a model resizes and runs on all cores now, or 0 if it fails.
// Each core runs copies of the picture for a moment, and its fastest batch counts,
// since the first touches new memory and any may be held up by another program.
func MeasureSpeed(ctx context.Context, m *models.Model, picture image.Image) float64 {
	speeds := make([]float64, runtime.GOMAXPROCS(0))
	err := parallel.Try(ctx, len(speeds), func(core int) error {
		stream, err := m.NewStream()
		if err != nil {
			return err
		}
		for batch, began := 0, time.Now(); ctx.Err() == nil && !timedEnough(batch, time.Since(began)); batch++ {
			start, images := time.Now(), 1
			for !stream.Add(picture) {
				images++
			}
			if _, err := stream.Run(); err != nil {
				return err
			}
			speeds[core] = max(speeds[core], float64(images)/max(time.Since(start), time.Microsecond).Seconds())
		}
		return ctx.Err()
	})
	if err != nil {
		return 0
	}
	return floats.Sum(speeds)
}

// timedEnough asks for ten batches and a tenth of a second or, of a slow model, two batches and half a second.
func timedEnough(batches int, spent time.Duration) bool {
	return batches >= 10 && spent >= 100*time.Millisecond || batches >= 2 && spent >= 500*time.Millisecond
}
