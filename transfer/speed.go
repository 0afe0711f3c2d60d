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
// Each core runs copies of the picture for a tenth of a second and at least two batches, and its fastest batch counts,
// since the first touches new memory and any may be held up by another program.
func MeasureSpeed(ctx context.Context, m *models.Model, picture image.Image) float64 {
	const minBatches, minTime = 2, 100 * time.Millisecond
	speeds := make([]float64, runtime.GOMAXPROCS(0))
	err := parallel.Try(ctx, len(speeds), func(core int) error {
		stream, err := m.NewStream()
		if err != nil {
			return err
		}
		for batch, began := 0, time.Now(); ctx.Err() == nil && (batch < minBatches || time.Since(began) < minTime); batch++ {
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
