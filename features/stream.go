package features

import (
	"context"
	"fmt"
	"runtime"
	"sync/atomic"

	"github.com/rmtfeat/rmtfeat/datasets"
	"github.com/rmtfeat/rmtfeat/internal/parallel"
	"github.com/rmtfeat/rmtfeat/models"
)

// chunkPerCore is how many images for each core are run before their vectors are handed on.
const chunkPerCore = 128

// Stream runs a model on all cores and passes each readable image's vector to use, in order and from the caller's
// goroutine. A vector is valid only during that call. Unlike [Extract] it keeps no vectors, caches nothing and passes
// copies too. It returns the unreadable images, or an [*UnreadableError] once they are too many. Progress may be nil.
func Stream(ctx context.Context, source *datasets.Source, model *models.Model, progress func(stage string, done, total int),
	use func(item int, digest datasets.Digest, vector []float32) error,
) (unreadable []datasets.Skip, err error) {
	total := len(source.Items)
	streams := make([]*models.Stream, min(runtime.GOMAXPROCS(0), total))
	for core := range streams {
		if streams[core], err = model.NewStream(); err != nil {
			return nil, err
		}
	}
	report := parallel.Counter(progress, "Running the model", total)
	part := &chunk{side: model.ResizedSide(), slots: make([]slot, chunkPerCore*len(streams)), report: report}
	for start := 0; start < total; start += len(part.slots) {
		part.items = source.Items[start:min(total, start+len(part.slots))]
		part.next.Store(0)
		if err := parallel.Try(ctx, len(streams), func(core int) error { return part.work(ctx, streams[core]) }); err != nil {
			return nil, err
		}
		for i, item := range part.items {
			if s := part.slots[i]; s.problem != nil {
				unreadable = append(unreadable, datasets.SkipFor(item.Path, s.problem))
			} else if !finite(s.vector) {
				return nil, fmt.Errorf("%s: its output for %s holds %w", model.Info.Name, item.Path, ErrNotFinite)
			} else if err := use(start+i, s.digest, s.vector); err != nil {
				return nil, err
			}
		}
		if float64(len(unreadable)) > maxUnreadable*float64(total) {
			return nil, &UnreadableError{unreadable, total}
		}
	}
	return unreadable, nil
}

// A chunk is some consecutive images that the cores share.
type chunk struct {
	items  []datasets.Item
	slots  []slot // Each is written by the core that took its item.
	side   int    // That the model resizes pictures to.
	next   atomic.Int64
	report func()
}

type slot struct {
	digest  datasets.Digest
	vector  []float32
	problem error
}

// work is one core's loop: it takes images until none are left, then runs its unfilled batch.
func (part *chunk) work(ctx context.Context, stream *models.Stream) error {
	var pending []*slot
	run := func() error {
		vectors, err := stream.Run()
		for b, vector := range vectors {
			pending[b].vector = append(pending[b].vector[:0], vector...)
		}
		pending = pending[:0]
		return err
	}
	for ctx.Err() == nil {
		i := int(part.next.Add(1)) - 1
		if i >= len(part.items) {
			return run()
		}
		s := &part.slots[i]
		digest, full, err := addItem(stream, part.items[i], part.side)
		if s.digest, s.problem = digest, err; err == nil {
			pending = append(pending, s)
		}
		if full {
			if err := run(); err != nil {
				return err
			}
		}
		part.report()
	}
	return ctx.Err()
}

func addItem(stream *models.Stream, item datasets.Item, side int) (digest datasets.Digest, full bool, err error) {
	content, err := item.Read()
	if err != nil {
		return digest, false, err
	}
	picture, err := content.Pictures()(side)
	if err != nil {
		return digest, false, err
	}
	return content.Digest, stream.Add(picture), nil
}
