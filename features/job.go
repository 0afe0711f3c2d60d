package features

import (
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
	shelf    *shelf
	set      Set       // A row for each item.
	seconds  []float32 // One core's time for each item.
	computed atomic.Int64
	err      atomic.Pointer[error]
}

func newJob(model *models.Model, n int, cache Cache) *job {
	p := model.Info.Dimension
	j := &job{model: model, shelf: cache.shelf(model), seconds: make([]float32, n)}
	if 4*int64(n)*int64(p) > npz.MaxBytes {
		j.fail(fmt.Errorf("%d images of %d features are over the limit of %d GiB; use --max-per-class", n, p, npz.MaxBytes>>30))
		return j
	}
	j.set = Set{Dimension: p, Values: make([]float32, n*p)}
	return j
}

func (j *job) entry(i int, s *sketch) entry { return entry{j.set.Row(i), s, &j.seconds[i]} }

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
	var seconds float64
	for _, i := range rows {
		if original[i] != i {
			copy(j.set.Row(i), j.set.Row(original[i]))
		}
		seconds += float64(j.seconds[original[i]])
	}
	j.set.keepValues(rows)
	set.Name, set.Model, set.Computed = j.model.Info.Name, j.model.Info, int(j.computed.Load())
	set.Dimension, set.Values = j.set.Dimension, j.set.Values
	if seconds > 0 {
		set.ImagesPerSecond = float64(len(rows)*runtime.GOMAXPROCS(0)) / seconds
	}
	return &set
}

// lane is one core's stream of one model. It starts at the first image that isn't cached.
type lane struct {
	*extraction
	job     *job
	stream  *models.Stream
	pending []int // The items of the batch so far.
	spent   time.Duration
}

func (l *lane) add(i int, img image.Image) {
	if l.stream == nil {
		stream, err := l.job.model.NewStream()
		if err != nil {
			l.job.fail(err)
			return
		}
		l.stream = stream
	}
	start := time.Now()
	full := l.stream.Add(img)
	l.pending, l.spent = append(l.pending, i), l.spent+time.Since(start)
	if full {
		l.run()
	}
}

// run computes the batch and caches it at once, so that a killed run loses no more than a batch a core.
func (l *lane) run() {
	if len(l.pending) == 0 || l.job.failure() != nil {
		return
	}
	start := time.Now()
	vectors, err := l.stream.Run()
	if err != nil {
		l.job.fail(err)
		return
	}
	each := (l.spent + time.Since(start)).Seconds() / float64(len(l.pending))
	for b, i := range l.pending {
		if !finite(vectors[b]) {
			l.job.fail(fmt.Errorf("the features of %s hold NaN or infinity; check the weights and --preprocess, or try an earlier --layer", l.items[i].Path))
			return
		}
		copy(l.job.set.Row(i), vectors[b])
		l.job.seconds[i] = float32(each)
		if err := l.job.shelf.store(l.digests[i], l.job.entry(i, &l.sketches[i])); err != nil && l.options.Warn != nil {
			l.warnOnce.Do(func() {
				l.options.Warn(fmt.Sprintf("features aren't being cached in %s (%v); set RMTFEAT_CACHE to a writable folder with room", l.options.Cache, innermost(err)))
			})
		}
	}
	l.job.computed.Add(int64(len(l.pending)))
	l.pending, l.spent = l.pending[:0], 0
}

// innermost drops the long names of cache entries from an error.
func innermost(err error) error {
	for errors.Unwrap(err) != nil {
		err = errors.Unwrap(err)
	}
	return err
}
