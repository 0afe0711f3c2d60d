package transfer

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/rmtfeat/rmtfeat/internal/lists"
)

// MaxUnlabelled is the most unlabelled samples that a [Pool] learns from. It takes a random sample of more.
const MaxUnlabelled = 10_000

// The settings of self-training. They were chosen on the tuning sets, where accuracy is flat around each; bench/select measures them.
const (
	graphNeighbors  = 10
	rowsPerNeighbor = 20
	smoothingSteps  = 4
	neighborsShare  = 0.6 // of a smoothed row
	teacherPenalty  = 0.5 // in units of [Probe.Penalty]
	studentPenalty  = 2
	softLabelWidth  = 0.3 // the temperature of the soft labels, over the mean margin
)

// A Pool learns from unlabelled samples as well as labelled ones, by self-training:
//
//  1. The centred unit rows U are smoothed over the graph G of nearest neighbours, by F ← (1 − α)U + αGF.
//  2. A probe on the smoothed rows of the labelled samples, the teacher, gives each other sample a soft label.
//  3. A probe on the plain rows of all samples, the student, is trained on those and on the given labels.
//
// The student is an ordinary [Classifier], and needs no neighbours to label a new image.
// Both penalties are fixed, so a class may have a single label.
type Pool struct {
	samples  Samples // the labelled ones, and then one of each group without a label
	given    []int   // the index of each in the samples that were given
	total    int     // how many those were
	labelled int
	smoothed [][]float32
}

// NewPool takes samples of which some have the label -1. It returns [ErrTooFew] unless two classes have a label.
func NewPool(ctx context.Context, s Samples, seed uint64) (*Pool, error) {
	if err := s.Validate(); err != nil {
		return nil, err
	}
	classes, labelled := present(s.counts())
	if classes < 2 {
		return nil, ErrTooFew
	}
	p := &Pool{given: slices.Concat(s.labelledIndices(), s.unlabelledSample(seed)), total: len(s.Rows), labelled: labelled}
	p.samples, _ = s.Subset(p.given).ClipWild()
	var err error
	p.smoothed, err = smoothOverNeighbors(ctx, p.samples.Rows)
	return p, err
}

func (s Samples) labelledIndices() []int {
	return slices.DeleteFunc(lists.Indices(len(s.Labels)), func(i int) bool { return s.Labels[i] < 0 })
}

// unlabelledSample draws one sample from each group that has no label, so that copies neither crowd out
// a sample's other neighbours nor count many times.
func (s Samples) unlabelledSample(seed uint64) (sample []int) {
	taken := map[int]bool{}
	for _, i := range s.labelledIndices() {
		taken[s.group(i)] = true
	}
	for _, i := range rand.New(rand.NewPCG(seed, 0)).Perm(len(s.Labels)) {
		if !taken[s.group(i)] && len(sample) < MaxUnlabelled {
			taken[s.group(i)] = true
			sample = append(sample, i)
		}
	}
	return sample
}

// Train returns the student.
func (p *Pool) Train(ctx context.Context) (*Classifier, error) {
	return untilDone(ctx, func() (*Classifier, error) { return p.train(ctx, lists.Indices(p.labelled)) })
}

// train uses the labels of these samples alone.
func (p *Pool) train(ctx context.Context, known []int) (*Classifier, error) {
	classes, given := oneHot(lists.Pick(p.samples.Labels, known))
	if len(classes) < 2 {
		return nil, ErrTooFew
	}
	teacher, err := fitSoftLabels(ctx, lists.Pick(p.smoothed, known), given, classes, teacherPenalty)
	if err != nil {
		return nil, err
	}
	labels, err := teacher.Scores(p.smoothed)
	if err != nil {
		return nil, err
	}
	soften(labels)
	for row, i := range known {
		labels[i] = given[row]
	}
	return fitSoftLabels(ctx, p.samples.Rows, labels, classes, studentPenalty)
}

// HeldOut returns what [Probe.Predicted] and [Probe.Scores] hold, for the student. Each labelled sample is scored with
// its fold's labels hidden and its row left in the pool, as an unlabelled sample's is.
func (p *Pool) HeldOut(ctx context.Context, seed uint64) (predicted []int, scores [][]float32, err error) {
	predicted, scores = slices.Repeat([]int{-1}, p.total), make([][]float32, p.total)
	scorable := p.samples.Subset(lists.Indices(p.labelled)).Scorable().splitter()
	for _, fold := range scorable.Folds(min(scorable.MaxFolds(), minFolds), seed) {
		known := slices.DeleteFunc(lists.Indices(p.labelled), func(i int) bool { return slices.Contains(fold, i) })
		student, err := untilDone(ctx, func() (*Classifier, error) { return p.train(ctx, known) })
		if err != nil {
			return nil, nil, err
		}
		err = student.score(lists.Pick(p.samples.Rows, fold), func(row int, own []float64) {
			i := p.given[fold[row]]
			predicted[i] = student.Classes[floats.MaxIdx(own)]
			scores[i] = slices.Repeat([]float32{float32(math.Inf(-1))}, len(p.samples.Classes))
			for column, a := range student.Classes {
				scores[i][a] = float32(own[column])
			}
		})
		if err != nil {
			return nil, nil, err
		}
	}
	return predicted, scores, nil
}

// scoreSplit scores the labelled test samples with a student that had none of their labels.
func (p *Pool) scoreSplit(ctx context.Context, test []bool) (*Score, error) {
	labelled := p.samples.Subset(lists.Indices(p.labelled))
	return scoreSplitBy(labelled, lists.Pick(test, p.given[:p.labelled]), func(known []int) (*Classifier, error) { return p.train(ctx, known) })
}

// Margins trains a [Pool]'s student. It returns each sample's class under that, and its lead over the next best class.
func Margins(ctx context.Context, s Samples, seed uint64) (predicted []int, margins []float64, err error) {
	pool, err := NewPool(ctx, s, seed)
	if err != nil {
		return nil, nil, err
	}
	student, err := pool.Train(ctx)
	if err != nil {
		return nil, nil, err
	}
	predicted, margins = make([]int, len(s.Rows)), make([]float64, len(s.Rows))
	return predicted, margins, student.score(s.Rows, func(i int, scores []float64) {
		predicted[i], margins[i] = student.Classes[floats.MaxIdx(scores)], topMargin(scores)
	})
}

func topMargin(scores []float64) float64 {
	best, second := math.Inf(-1), math.Inf(-1)
	for _, score := range scores {
		best, second = max(best, score), max(second, min(best, score))
	}
	return best - second
}
