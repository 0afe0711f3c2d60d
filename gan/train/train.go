// Package train fits a small class-conditional generator whose Lipschitz constant is bounded by construction.
//
// The generator is three dense layers, each scaled to a fixed spectral norm. It is trained as the decoder of a
// conditional variational autoencoder: unlike a contest with a discriminator, that can't oscillate or drop a
// class, and it converges in minutes on a CPU. The price is smooth images with little texture.
package train

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"time"

	"github.com/rmtfeat/rmtfeat/datasets"
	"github.com/rmtfeat/rmtfeat/gan"
	"github.com/rmtfeat/rmtfeat/models"
)

// Defaults and limits of [Options].
const (
	DefaultSteps = 10_000
	MinSize      = 8
	MaxSize      = 64
)

const (
	learningRate    = 0.003
	checkpointEvery = 20 * time.Second
)

// Options tune [Train]. The zero value is a good default.
type Options struct {
	Size      int     // side in pixels; by default that of the images, up to 32
	Steps     int     // batches of 128 images
	Lipschitz float64 // bound on the generator's constant; by default 2√(values in an image)
	Seed      uint64

	// Checkpoint is a file that keeps the state while training runs and when it is cancelled. If it exists,
	// training resumes from it, and ends with the result of a run that was never stopped. The caller removes it.
	Checkpoint string

	Progress func(stage string, done, total int)
}

// Result is a trained generator.
type Result struct {
	ONNX      []byte // the file, which [gan.Open] reads without options
	Shape     gan.Shape
	Lipschitz float64
	Images    int // used for training
	Skipped   []datasets.Skip
	ResumedAt int     // the checkpoint's step, or 0
	Error     float64 // root mean square error of reconstructed pixels at the end, on a scale of 0 to 1
}

// Train fits a generator to the images. Without labels they form one class.
// The same images and options give the same file, on any number of cores.
func Train(ctx context.Context, source *datasets.Source, options Options) (*Result, error) {
	if err := options.validate(); err != nil {
		return nil, err
	}
	if options.Progress == nil {
		options.Progress = func(string, int, int) {}
	}
	data, err := readImages(ctx, source, options)
	if err != nil {
		return nil, err
	}
	options.Steps = cmp.Or(options.Steps, DefaultSteps)
	options.Lipschitz = cmp.Or(options.Lipschitz, math.Round(2*math.Sqrt(float64(data.shape.Size()))))
	s, err := resume(data, options)
	if err != nil {
		return nil, err
	}
	result := &Result{Shape: data.shape, Lipschitz: options.Lipschitz, Images: data.count, Skipped: data.skipped, ResumedAt: s.Step}
	if err := s.run(ctx, data, options); err != nil {
		return nil, err
	}
	model, err := s.Network.export(data.shape)
	if err != nil {
		return nil, err
	}
	if len(data.names) > 1 {
		names, _ := json.Marshal(data.names) // Strings always encode.
		model.Metadata[gan.ClassesKey] = string(names)
	}
	result.ONNX, result.Error = model.Marshal(), math.Sqrt(s.SquaredError)/2
	return result, nil
}

func (o Options) validate() error {
	switch {
	case o.Size != 0 && (o.Size < MinSize || o.Size > MaxSize):
		return &models.OptionError{Option: "Size", Problem: fmt.Sprintf("this small generator takes %d to %d pixels, not %d", MinSize, MaxSize, o.Size)}
	case o.Steps < 0:
		return &models.OptionError{Option: "Steps", Problem: fmt.Sprintf("the number of steps must be positive, not %d", o.Steps)}
	case !(o.Lipschitz >= 0) || math.IsInf(o.Lipschitz, 0):
		return &models.OptionError{Option: "Lipschitz", Problem: fmt.Sprintf("the Lipschitz constant must be positive, not %v", o.Lipschitz)}
	}
	return nil
}

// run takes the steps that remain.
func (s *state) run(ctx context.Context, data *images, options Options) error {
	objective, err := newObjective(s.Network)
	if err != nil {
		return err
	}
	defer objective.machine.Close()
	var saved time.Time // The first save comes at once, so that a path that can't be written costs nothing.
	for s.Step < options.Steps {
		if ctx.Err() != nil {
			return errors.Join(s.save(options.Checkpoint), ctx.Err())
		}
		if time.Since(saved) > checkpointEvery {
			if err := s.save(options.Checkpoint); err != nil {
				return err
			}
			saved = time.Now()
		}
		s.Step++
		rng := rand.New(rand.NewPCG(options.Seed, uint64(s.Step)))
		data.draw(objective.images, objective.labels, rng)
		fillNormal(objective.noise, 1, rng)
		for _, l := range s.Network.Decoder {
			l.iterate()
		}
		squaredError, err := objective.descend(rate(s.Step, options.Steps), s.Step)
		if err != nil {
			return err
		}
		s.SquaredError += (squaredError - s.SquaredError) / float64(min(s.Step, 50))
		options.Progress("Training", s.Step, options.Steps)
	}
	return nil
}

// rate rises over the first steps, then falls to zero.
func rate(step, steps int) float64 {
	return learningRate * min(float64(step)/30, 1) * (1 - float64(step-1)/float64(steps))
}
