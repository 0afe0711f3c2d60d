package transfer

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/rmtfeat/rmtfeat/models"
)

// MaxMeasured is the most images that a [Race] takes a candidate's [Measures] on.
const MaxMeasured = 5000

// A Supply gives the features of the first size images for each of the candidates, all of the same images.
// Each call asks for more images and no other candidates than the last. A candidate that breaks gets an error.
type Supply func(candidates []int, size int) ([]Samples, []error)

// A Race ranks candidates on more and more images, and drops those that have clearly lost.
// The order is by held-out loss, which is steadier than the count of hits, or with a TargetN by the accuracy there.
// The images must come in an order such as [Samples.Order] gives. With fewer than two classes nothing is ranked:
// the candidates are only measured, and keep their order.
type Race struct {
	Options
	Candidates int
	Images     int
	Classes    int
	// Exhaustive scores every candidate on every image.
	Exhaustive bool
	// Finish scores those that are not dropped on every image, and not only until the forecasts are precise.
	Finish bool
	// Measure takes every candidate's [Measures] in the first round.
	Measure bool

	// Taps, if set, has for each candidate the taps to choose among, or nil if its rows are to be scored as they are.
	Taps [][]models.Tap
	// Costs, if set, are by candidate. One that is much cheaper than the leader is dropped only if it is less accurate too.
	Costs []Cost
}

// A Standing is how a candidate did in a [Race].
type Standing struct {
	Candidate int
	Probe     *Probe // on the most images that it was run on; nil after an error or without labels
	Dropped   bool
	Err       error
	Mixture   *Mixture // that was chosen among its Taps

	Wildness   Wildness // of the most images that it was run on
	Measures   Measures
	MeasuredOn int // images

	rounds []*Probe
	goal   int
}

// Compare returns s less t, on the most images that both were run on. Neither may have an error.
func (s Standing) Compare(t Standing) Difference {
	shorter := s
	if len(t.rounds) < len(s.rounds) {
		shorter = t
	}
	round := len(shorter.rounds) - 1
	return s.rounds[round].compare(t.rounds[round], shorter.goal)
}

// Expected returns the candidate's accuracy at TargetN or, without one, at all the images.
func (s Standing) Expected() Point { return s.Probe.estimateAt(s.goal).Point }

// sizes returns the images of each round. They double, from the fewest that can forecast the goal.
func (r Race) sizes() []int {
	const smallest, perClass = 250, 8
	if r.Classes < 2 {
		return []int{min(r.Images, MaxMeasured)}
	}
	size := max(smallest, perClass*r.Classes, max(r.Images, r.TargetN)*21/20/Horizon) // some may be skipped
	var sizes []int
	if !r.Exhaustive && r.Candidates > 1 && 4*size <= r.Images {
		for ; 3*size <= 2*r.Images; size *= 2 {
			sizes = append(sizes, size)
		}
	}
	return append(sizes, r.Images)
}

// Run returns every candidate's standing, best first and broken ones last. It fails only if ctx ends.
func (r Race) Run(ctx context.Context, supply Supply) ([]Standing, error) {
	standings := make([]Standing, r.Candidates)
	for i := range standings {
		standings[i].Candidate = i
	}
	sizes := r.sizes()
	for _, size := range sizes {
		// The round before left the standings sorted, so those still running come first.
		running := standings[:countRunning(standings)]
		if len(running) == 0 || r.settled(running) {
			break
		}
		r.round(ctx, supply, running, size)
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		r.sort(standings)
		for i, s := range standings[:countRunning(standings)] {
			standings[i].Dropped = size < slices.Max(sizes) && (standings[0].beats(s, len(sizes)-1) || r.outclasses(standings[0], s, len(sizes)-1))
		}
		slices.SortStableFunc(standings, func(s, t Standing) int { return cmp.Compare(s.state(), t.state()) })
	}
	return standings, nil
}

// clearly returns the standard errors by which a lead is clear. The risk of a 95% interval is shared among the looks,
// the rounds in which a candidate can be dropped (Bonferroni's correction).
func clearly(looks int) float64 { return distuv.UnitNormal.Quantile(1 - 0.025/float64(looks)) }

// outclasses says whether the leader's loss is clearly the lower, and the other has nothing to offer instead: neither
// a better forecast, nor about the same one for much less. Losses part on far fewer images than accuracies do.
func (r Race) outclasses(leader, other Standing, looks int) bool {
	const aboutTheSame = 0.01
	if leader.Probe.grouped {
		return false
	}
	lead := leader.Compare(other).Difference
	if r.Costs != nil {
		if saving, _ := r.Costs[other.Candidate].saving(r.Costs[leader.Candidate]); saving >= muchCheaper {
			lead -= aboutTheSame
		}
	}
	gap := leader.Probe.scored.BalancedMean(floats.SubTo(make([]float64, len(other.Probe.Losses)), other.Probe.Losses, leader.Probe.Losses))
	// An estimate's imagined draw is made for hits of 0 or 1, and would swamp the differences of small losses.
	return lead >= 0 && gap.Mean > clearly(looks)*math.Sqrt(gap.Variance-gap.priorVariance)
}

// beats says whether s is so far ahead of t in accuracy that t can stop.
func (s Standing) beats(t Standing, looks int) bool {
	z := clearly(looks)
	ahead := func(d Difference) bool { return d.Difference > z*d.stdErr }
	// A forecast takes further images to be of new groups. More images of the same groups may add nothing, so there
	// the lead must hold without them too.
	return ahead(s.Compare(t)) && (!s.Probe.grouped || ahead(s.Probe.compare(t.Probe, 0)))
}

// state is 0 for a candidate that is running, 1 for one that was dropped and 2 for a broken one.
func (s Standing) state() int {
	switch {
	case s.Err != nil:
		return 2
	case s.Dropped:
		return 1
	}
	return 0
}

func countRunning(standings []Standing) int {
	return len(slices.DeleteFunc(slices.Clone(standings), func(s Standing) bool { return s.state() > 0 }))
}

// settled says whether the candidates that are still running need no more images: the leader's forecast is precise,
// and little can be gained by finding out that another is better.
func (r Race) settled(running []Standing) bool {
	const (
		precise = 0.04  // the width of the leader's interval
		little  = 0.004 // the accuracy that another is expected to have over the leader, counting less as 0
	)
	leader := running[0]
	if leader.Probe == nil || r.Finish || r.TargetAccuracy > 0 || leader.Probe.grouped {
		return false
	}
	if expected := leader.Expected(); expected.N != leader.goal || expected.Interval[1]-expected.Interval[0] > precise {
		return false
	}
	return !slices.ContainsFunc(running[1:], func(other Standing) bool {
		lead := leader.Compare(other)
		z := lead.Difference / lead.stdErr
		return lead.stdErr*(distuv.UnitNormal.Prob(z)-z*distuv.UnitNormal.CDF(-z)) > little
	})
}

func (r Race) round(ctx context.Context, supply Supply, running []Standing, size int) {
	candidates := make([]int, len(running))
	for i, s := range running {
		candidates[i] = s.Candidate
	}
	samples, errs := supply(candidates, size)
	options := r.Options
	if size < r.Images {
		options.TargetN = cmp.Or(r.TargetN, r.Images)
	}
	for i := range running {
		s := &running[i]
		s.Probe, s.Err, s.goal = nil, errs[i], options.TargetN
		if s.Err == nil {
			s.Err = r.score(ctx, s, samples[i], options)
		}
	}
}

func (r Race) score(ctx context.Context, s *Standing, samples Samples, options Options) (err error) {
	var taps []models.Tap
	if r.Taps != nil {
		taps = r.Taps[s.Candidate]
	}
	switch {
	case r.Classes < 2:
		if samples = (Samples{Rows: samples.Rows, Names: samples.Names}); taps != nil {
			s.Mixture = lastAlone(taps)
			samples = s.Mixture.Mix(samples)
		}
		_, s.Wildness = samples.ClipWild()
	case taps != nil:
		s.Probe, err = CrossValidateLayers(ctx, samples, taps, options)
	default:
		s.Probe, err = CrossValidate(ctx, samples, options)
	}
	if err != nil {
		return err
	}
	if s.Probe != nil {
		s.rounds, s.Wildness = append(s.rounds, s.Probe), s.Probe.Wildness
		if taps != nil {
			s.Mixture = s.Probe.Layers.Mixture
		}
	}
	if r.Measure && s.MeasuredOn == 0 {
		return r.measure(ctx, s, samples)
	}
	return nil
}

func (r Race) measure(ctx context.Context, s *Standing, samples Samples) (err error) {
	if len(samples.Rows) > MaxMeasured {
		samples = samples.Subset(samples.splitter().Pilot(MaxMeasured, r.Seed))
	}
	if s.Probe != nil && s.Mixture != nil {
		samples = s.Mixture.Mix(samples)
	}
	s.Measures, err = Measure(ctx, samples)
	s.MeasuredOn = len(samples.Rows)
	return err
}

// sort puts the best first. One that is clearly more accurate than the best by loss takes its place.
func (r Race) sort(standings []Standing) {
	slices.SortStableFunc(standings, func(s, t Standing) int {
		if s.Err != nil || t.Err != nil || s.Probe == nil {
			return cmp.Compare(s.state(), t.state())
		}
		byTarget := 0
		if r.TargetN > 0 {
			// Within a tenth of a point, which is what a person is shown, the loss is the better guide.
			byTarget = cmp.Compare(math.Round(1000*t.Expected().Accuracy), math.Round(1000*s.Expected().Accuracy))
		}
		return cmp.Or(cmp.Compare(len(t.rounds), len(s.rounds)), byTarget, cmp.Compare(s.Probe.Loss, t.Probe.Loss))
	})
	for i, s := range standings[:countRunning(standings)] {
		if s.Probe != nil && s.beats(standings[0], 1) {
			copy(standings[1:i+1], standings[:i])
			standings[0] = s
		}
	}
}
