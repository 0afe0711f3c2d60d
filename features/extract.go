package features

import (
	"context"
	"fmt"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/rmtfeat/rmtfeat/datasets"
	"github.com/rmtfeat/rmtfeat/internal/lists"
	"github.com/rmtfeat/rmtfeat/internal/parallel"
	"github.com/rmtfeat/rmtfeat/models"
)

// Options say how to extract. The zero value uses no cache and takes every image.
type Options struct {
	Cache Cache
	// Shard limits the work to one part of the images. The result is then good only for [Set.Write].
	Shard Shard
	// Progress, if set, is called after each image, by one goroutine at a time.
	Progress func(stage string, done, total int)
	// Warn, if set, hears of trouble that doesn't change the result, such as a cache that can't be written.
	Warn func(message string)
}

// Result is what became of one model: its features, or why there are none.
type Result struct {
	Set *Set
	Err error
}

// Extract runs each model on the images of source, on all cores, decoding each image at most once.
//
// Unreadable files are skipped, identical ones count once, and near copies share a group. All sets
// have the same rows. A fault of one model is in its result; the error is for faults of the data.
func Extract(ctx context.Context, source *datasets.Source, backbones []*models.Model, options Options) ([]Result, error) {
	if err := options.Shard.check(); err != nil {
		return nil, err
	}
	x, err := newExtraction(options.Shard.of(source.Items), backbones, options)
	if err != nil {
		return nil, err
	}
	parallel.For(runtime.GOMAXPROCS(0), func(int) { x.work(ctx) })
	x.meter.record(ctx)
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	results := lists.Map(x.jobs, func(j *job) Result { return Result{Err: j.failure()} })
	if !x.alive() {
		return results, nil
	}
	columns, unreadable, rows := x.columns(source)
	x.claimed, x.digests, x.sketches, x.polarSketches, x.problems = nil, nil, nil, nil, nil // The search for copies reuses their memory.
	if options.Shard.Count == 0 {
		kept, err := columns.resolveCopies(ctx, unreadable)
		if err != nil {
			return nil, err
		}
		rows = lists.Pick(rows, kept)
	}
	for m, job := range x.jobs {
		if results[m].Err != nil {
			continue
		}
		set := job.finish(*columns, rows, x.original)
		if options.Shard.Count > 0 {
			set.shard = &shardRecord{options.Shard, job.model.Key(), listingDigest(source), unreadable}
		} else if err := set.checkVaried(); err != nil {
			results[m].Err = fmt.Errorf("%s: %w", set.Name, err)
			continue
		}
		results[m].Set = set
	}
	return results, nil
}

// extraction is the state that the cores share. Each item's entries are written by the core that took it.
type extraction struct {
	options Options
	items   []datasets.Item
	jobs    []*job

	digests       []datasets.Digest
	sketches      []sketch
	polarSketches []polarSketch
	problems      []error // Why an item is unreadable.
	original      []int   // The item with the same bytes that was worked on, often the item itself.

	meter    cacheMeter
	next     atomic.Int64
	warnOnce sync.Once
	report   func() // Counts an item as done.

	mutex   sync.Mutex
	claimed map[datasets.Digest]int
}

func newExtraction(items []datasets.Item, backbones []*models.Model, options Options) (*extraction, error) {
	n, dimensions := len(items), 0
	for _, model := range backbones {
		dimensions += model.Info.Dimension
	}
	if err := checkMemory(n, dimensions); err != nil {
		return nil, err
	}
	limit, err := CacheLimit()
	if err != nil && options.Cache != "" {
		return nil, err
	}
	x := &extraction{
		options: options, items: items, meter: cacheMeter{cache: options.Cache, limit: limit},
		report:  parallel.Counter(options.Progress, "Extracting features", n),
		digests: make([]datasets.Digest, n), sketches: make([]sketch, n), polarSketches: make([]polarSketch, n),
		problems: make([]error, n), original: make([]int, n), claimed: make(map[datasets.Digest]int, n),
	}
	x.jobs = lists.Map(backbones, func(model *models.Model) *job { return newJob(model, n, options.Cache) })
	return x, nil
}

// entry points to all that the cache keeps of item i for a job.
func (x *extraction) entry(j *job, i int) entry {
	return entry{j.set.Row(i), &x.sketches[i], &x.polarSketches[i]}
}

func (x *extraction) alive() bool {
	return slices.ContainsFunc(x.jobs, func(j *job) bool { return j.failure() == nil })
}

// work is one core's loop: it takes images until none are left, then runs its unfilled batches.
func (x *extraction) work(ctx context.Context) {
	workers := lists.Map(x.jobs, func(j *job) worker { return worker{extraction: x, job: j} })
	for ctx.Err() == nil && x.alive() {
		i := int(x.next.Add(1)) - 1
		if i >= len(x.items) {
			for m := range workers {
				workers[m].run(ctx)
			}
			return
		}
		x.problems[i] = x.visit(ctx, i, workers)
		x.report()
	}
}

// visit gives item i to each model that doesn't have it cached.
func (x *extraction) visit(ctx context.Context, i int, workers []worker) error {
	x.original[i] = i
	content, err := x.items[i].Read()
	if err != nil {
		return err
	}
	x.digests[i] = content.Digest
	if x.original[i] = x.claim(i); x.original[i] != i {
		return nil
	}
	picture, sketched := content.Pictures(), false
	for m, job := range x.jobs {
		if job.failure() != nil || job.cache.load(content.Digest, x.entry(job, i)) {
			continue
		}
		if !sketched {
			img, err := picture(shrunkSide)
			if err != nil {
				return err
			}
			x.sketches[i], x.polarSketches[i] = sketchesOf(img)
			sketched = true
		}
		img, err := picture(job.model.ResizedSide())
		if err != nil {
			return err
		}
		workers[m].add(ctx, i, img)
	}
	return nil
}

func (x *extraction) claim(i int) int {
	x.mutex.Lock()
	defer x.mutex.Unlock()
	if first, ok := x.claimed[x.digests[i]]; ok {
		return first
	}
	x.claimed[x.digests[i]] = i
	return i
}

// columns returns a set without values of the items that could be read, the others, and the former's indices.
func (x *extraction) columns(source *datasets.Source) (set *Set, unreadable []datasets.Skip, rows []int) {
	set = &Set{Skipped: slices.Clip(source.Skipped), Notes: slices.Clip(source.Notes), BitDepth: source.BitDepth}
	rows = make([]int, 0, len(x.items))
	for i, item := range x.items {
		if err := x.problems[x.original[i]]; err != nil {
			unreadable = append(unreadable, datasets.SkipFor(item.Path, err))
		} else {
			rows = append(rows, i)
		}
	}
	originals := lists.Pick(x.original, rows)
	set.Digests, set.sketches, set.polarSketches = lists.Pick(x.digests, rows), lists.Pick(x.sketches, originals), lists.Pick(x.polarSketches, originals)
	readable := &datasets.Source{Classes: source.Classes, Items: lists.Pick(x.items, rows)}
	set.Paths = lists.Map(readable.Items, func(it datasets.Item) string { return it.Path })
	set.describe(readable)
	if set.Splits == nil && slices.ContainsFunc(source.Items, func(it datasets.Item) bool { return it.Split != "" }) {
		set.Splits = make([]string, len(rows)) // Every shard has the column if any does.
	}
	return set, unreadable, rows
}
