package transfer

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/rmtfeat/rmtfeat/internal/linalg"
	"github.com/rmtfeat/rmtfeat/internal/lists"
	"github.com/rmtfeat/rmtfeat/internal/parallel"
	"github.com/rmtfeat/rmtfeat/models"
)

// outerFolds is how many times the choice is repeated without some of the folds.
const outerFolds = 10

// recipes lists the mixtures to try: the network cut at each tap, and the whole with more weight on its last.
func recipes(taps int) (all []recipe) {
	for depth := 1; depth <= taps && taps > 1; depth++ {
		all = append(all, recipe{depth: depth})
	}
	for _, percent := range []int{50, 80} {
		if percent*(taps+1) > 200 {
			all = append(all, recipe{taps, percent})
		}
	}
	return all
}

// A chooser cross-validates every mixture on a pilot of the samples.
type chooser struct {
	unmixed  Samples
	pilot    []int
	probe    *kernelProbe
	mixtures []*Mixture
	trials   []trial // by mixture

	all      *selection   // made on the whole pilot
	outer    []*selection // each made without some of the folds
	training *selection   // made without a given test split; nil if there is none
}

// A selection is the best mixture so far, judged without some samples.
type selection struct {
	without []int   // places in the pilot
	folds   [][]int // that it is to score
	mixture int
	loss    float64
}

// pilotSize keeps the choice, whose cost grows with the cube of the pilot, cheap beside the probe itself.
func pilotSize(samples, classes int) int {
	return min(max(1000, samples/4, 4*classes), max(2000, 2*classes))
}

func newChooser(s Samples, taps []models.Tap, seed uint64) (*chooser, error) {
	if err := s.Validate(); err != nil {
		return nil, err
	}
	s = s.Scorable()
	k, n := present(s.counts())
	if k < 2 || len(taps) == 0 {
		return nil, ErrTooFew
	}
	c := &chooser{unmixed: s, pilot: s.splitter().Pilot(pilotSize(n, k), seed)}
	c.probe, c.all = newKernelProbe(s.Subset(c.pilot), seed), c.newSelection(nil)
	return c, checkTaps(taps, s.Rows)
}

func (c *chooser) newSelection(without []int) *selection {
	s := &selection{loss: math.Inf(1)}
	for _, i := range without {
		if place, found := slices.BinarySearch(c.pilot, i); found {
			s.without = append(s.without, place)
		}
	}
	slices.Sort(s.without)
	return s
}

// nest adds the selections that a probe with these options is scored with.
func (c *chooser) nest(o Options) {
	folds := c.unmixed.folds(o.Seed)
	for part := range slices.Chunk(folds, (len(folds)+outerFolds-1)/outerFolds) {
		s := c.newSelection(slices.Concat(part...))
		s.folds = part
		c.outer = append(c.outer, s)
	}
	if o.Test != nil {
		c.training = c.newSelection(slices.DeleteFunc(lists.Indices(len(o.Test)), func(i int) bool { return !o.Test[i] }))
	}
}

// run tries every mixture, and then the last tap alone. A mixture's kernel is a weighted sum of its last tap's and of
// those before, so each tap's is computed once.
func (c *chooser) run(ctx context.Context, taps []models.Tap) error {
	fitted := fitComponents(taps, c.unmixed.Rows)
	earlier, kernel := mat.NewSymDense(len(c.pilot), nil), mat.NewSymDense(len(c.pilot), nil)
	for i := range fitted {
		own := linalg.Gram(1, linalg.Centred[float32, float32]((&Mixture{Parts: fitted[i : i+1]}).Apply(c.probe.Rows), nil))
		if math.IsNaN(mat.Trace(own)) {
			return errNotFinite
		}
		for _, r := range slices.DeleteFunc(recipes(len(taps)), func(r recipe) bool { return r.depth != i+1 }) {
			sum := floats.ScaleTo(kernel.RawSymmetric().Data, r.share(0), earlier.RawSymmetric().Data)
			floats.AddScaled(sum, r.share(i), own.RawSymmetric().Data)
			if err := c.try(ctx, r.mixture(fitted), kernel); err != nil {
				return err
			}
		}
		floats.AddScaled(earlier.RawSymmetric().Data, float64(i+1), own.RawSymmetric().Data)
	}
	alone := lastAlone(taps)
	clipped, _ := alone.Mix(c.probe.Samples).ClipWild()
	kernel, err := unitKernel(clipped.Rows)
	if err != nil {
		return err
	}
	return c.try(ctx, alone, kernel)
}

// try offers a mixture to every selection. A tie goes to the later one.
func (c *chooser) try(ctx context.Context, m *Mixture, kernel *mat.SymDense) error {
	penalty := 0.3
	if len(c.trials) > 0 {
		penalty = c.trials[len(c.trials)-1].penalty
	}
	d, err := c.probe.tune(ctx, kernel, penalty)
	if err != nil {
		return err
	}
	c.mixtures, c.trials = append(c.mixtures, m), append(c.trials, d.trial)
	selections := append([]*selection{c.all, c.training}, c.outer...)
	return parallel.Try(ctx, len(selections), func(i int) error {
		s := selections[i]
		if s == nil {
			return nil
		}
		loss, _, err := c.probe.score(d, s.without)
		if loss <= s.loss {
			s.mixture, s.loss = len(c.mixtures)-1, loss
		}
		return err
	})
}

// eachChoice passes each mixture's folds to use, with the features and the penalty to score them with.
// t is tuned for the mixture that all the samples choose. A nil chooser leaves all the folds to t.
func (c *chooser) eachChoice(t *tuned, folds [][]int, use func(d *design, penalty float64, folds [][]int) error) error {
	if c == nil {
		return use(t.design, t.penalty, folds)
	}
	byMixture := make([][][]int, len(c.mixtures))
	for _, s := range c.outer {
		byMixture[s.mixture] = append(byMixture[s.mixture], s.folds...)
	}
	for m, folds := range byMixture {
		if len(folds) == 0 {
			continue
		}
		d, penalty := t.design, t.penalty
		if m != c.all.mixture {
			clipped, _ := c.mixtures[m].Mix(c.unmixed).ClipWild()
			d = newDesign(clipped, true)
			penalty *= c.trials[m].penalty / c.trials[c.all.mixture].penalty * d.meanSquare() / t.meanSquare()
		}
		if err := use(d, penalty, folds); err != nil {
			return err
		}
	}
	return nil
}

// forSplit returns the samples to score a given split with: s, unless its training part chooses another mixture.
func (c *chooser) forSplit(s Samples) Samples {
	if c != nil && c.training.mixture != c.all.mixture {
		s.Rows = c.mixtures[c.training.mixture].Apply(c.unmixed.Rows)
	}
	return s
}
