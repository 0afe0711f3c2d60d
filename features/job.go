package features

import (
	"context"
	"errors"
	"fmt"
	"image"
	"runtime"
	"sync/atomic"
	"time"

	"github.com/rmtfeat/rmtfeat/internal/npz"
	"github.com/rmtfeat/rmtfeat/models"
)

// job is one model's share of an extraction.
type job struct {
	model    *models.Model
	cache    *modelCache
	set      Set // A row for each item.
	computed atomic.Int64
	spent    atomic.Int64 // The nanoseconds that the cores spent on the computed items.
	err      atomic.Pointer[error]
}

func newJob(model *models.Model, n int, cache Cache) *job {
	p := model.Info.Dimension
	j := &job{model: model, cache: cache.forModel(model)}
	if 4*int64(n)*int64(p) > npz.MaxBytes {
		j.fail(fmt.Errorf("%d images of %d features are %w of %d GiB", n, p, ErrTooLarge, npz.MaxBytes>>30))
		return j
	}
	j.set = Set{Dimension: p, Values: make([]float32, n*p)}
	return j
}

func (j *job) fail(err error) {
	err = fmt.Errorf("%s: %w", j.model.Info.Name, err)
	j.err.CompareAndSwap(nil, &err)
}

func (j *job) failure() error {
	if err := j.err.Load(); err != nil {
		return *err
	}
	return nil
}

// finish adds the job's values for these items to the columns.
func (j *job) finish(set Set, rows, original []int) *Set {
	for _, i := range rows {
		if original[i] != i {
			copy(j.set.Row(i), j.set.Row(original[i]))
		}
	}
	j.set.keepValues(rows)
	set.Name, set.Model, set.Computed = j.model.Info.Name, j.model.Info, int(j.computed.Load())
	set.Dimension, set.Values = j.set.Dimension, j.set.Values
	if j.model.GivesTaps() {
		set.Taps = j.model.Taps
	}
	if seconds := time.Duration(j.spent.Load()).Seconds(); seconds > 0 {
		set.ImagesPerSecond = float64(set.Computed*runtime.GOMAXPROCS(0)) / seconds
	}
	return &set
}

// worker is one core's stream of one model. It starts at the first image that isn't cached.
type worker struct {
	*extraction
	job     *job
	stream  *models.Stream
	pending []int // The items of the batch so far.
	spent   time.Duration
}

func (w *worker) add(ctx context.Context, i int, img image.Image) {
	if w.stream == nil {
		stream, err := w.job.model.NewStream()
		if err != nil {
			w.job.fail(err)
			return
		}
		w.stream = stream
	}
	start := time.Now()
	full := w.stream.Add(img)
	w.pending = append(w.pending, i)
	w.spent += time.Since(start)
	if full {
		w.run(ctx)
	}
}

// run computes the batch and caches it at once, so that a killed run loses no more than a batch a core.
func (w *worker) run(ctx context.Context) {
	if len(w.pending) == 0 || w.job.failure() != nil {
		return
	}
	start := time.Now()
	vectors, err := w.stream.Run()
	if err != nil {
		w.job.fail(err)
		return
	}
	w.job.spent.Add(int64(w.spent + time.Since(start)))
	for b, i := range w.pending {
		if !finite(vectors[b]) {
			w.job.fail(fmt.Errorf("the features of %s hold %w", w.items[i].Path, ErrNotFinite))
			return
		}
		copy(w.job.set.Row(i), vectors[b])
		w.store(ctx, i)
	}
	w.job.computed.Add(int64(len(w.pending)))
	w.pending, w.spent = w.pending[:0], 0
}

// store caches item i. A cache that can't be written costs one warning.
func (w *worker) store(ctx context.Context, i int) {
	if w.job.cache == nil {
		return
	}
	e := w.entry(w.job, i)
	if err := w.job.cache.store(w.digests[i], e); err == nil {
		w.meter.add(ctx, e.size())
	} else if w.options.Warn != nil {
		w.warnOnce.Do(func() {
			w.options.Warn(fmt.Sprintf("features aren't being cached in %s (%v); set RMTFEAT_CACHE to a writable folder with room", w.options.Cache, innermost(err)))
		})
	}
}

// innermost drops the long names of cache entries from an error.
func innermost(err error) error {
	for errors.Unwrap(err) != nil {
		err = errors.Unwrap(err)
	}
	return err
}
