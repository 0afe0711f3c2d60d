package cluster

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/rmtfeat/rmtfeat/internal/collect"
	"github.com/rmtfeat/rmtfeat/internal/linalg"
	"github.com/rmtfeat/rmtfeat/rmt"
)

// ErrOneClass means that the held-out samples have no classes to score clusters against.
var ErrOneClass = errors.New("an accuracy needs two classes with eight images or more")

const (
	// taylorLimit is the largest ‖K − K̃‖/‖K‖ at which a prediction is trusted to rank kernels.
	taylorLimit = 0.5
	// Up to this ‖K − K̃‖/‖K‖ the prediction is as close as the twin on the tuning sets, and past it the twin is closer.
	leadLimit = 0.25
	// These many twins are drawn in each fold. The Gaussian one is only there to show what the other adds.
	twinDraws, gaussianDraws = 3, 1
	// A kernel must be predicted to gain this much, and more than one sample's spread, to be worth a change.
	minKernelGain = 0.01
)

// UsualKernels lists the kernels and bandwidths that are worth setting beside any other.
func UsualKernels() []string {
	return []string{"gaussian", "gaussian:0.7", "gaussian:2", "laplacian", "matern", "polynomial", "sigmoid", "linear"}
}

// A trial is one kernel in one fold.
type trial struct {
	spectrum      rmt.SpectrumPair
	taylor        *rmt.Taylor // nil outside the theory
	taylorError   float64
	predictionErr error // why there is no predicted spectrum

	observed, chance           float64
	predicted, gaussian, twins []float64 // the accuracy of each draw
}

// CompareKernels predicts the spectrum and the clustering accuracy of a kernel on held-out samples, observes them,
// and ranks the kernel among the others. Those are names for [ParseKernel], and are fitted to meanDistance.
func CompareKernels(ctx context.Context, h *rmt.HoldOut, kernel Kernel, others []string, meanDistance float64) KernelComparison {
	trials, err := rmt.EachFold(ctx, h, func(f *rmt.Fold) (*trial, error) { return tryKernel(h, f, kernel, true) })
	if err != nil {
		return KernelComparison{TaylorErr: err, HeldOutErr: err, TableErr: err}
	}
	var c KernelComparison
	c.Taylor, c.TaylorErr = compareTaylor(h, kernel, trials, meanDistance)
	if len(h.Counts) < 2 {
		c.HeldOutErr, c.TableErr = ErrOneClass, ErrOneClass
		return c
	}
	chosen := newKernelRow(kernel, trials)
	chosen.Chosen = true
	c.HeldOut = &HeldOut{
		Counts: h.Counts, KernelAccuracy: chosen.KernelAccuracy, Lead: ByTheory, PredictionErr: chosen.PredictionErr,
		Chance: collect.Mean(trials, func(t *trial) float64 { return t.chance }),
	}
	if chosen.Predicted == nil || *chosen.TaylorError > leadLimit {
		c.HeldOut.Lead = ByTwin
	}
	if c.Table, c.TableErr = newKernelTable(ctx, h, chosen, others, meanDistance); c.TableErr == nil {
		c.Table.Recommended = c.Table.recommend(chosen, c.HeldOut.Chance, len(h.Labels))
	}
	return c
}

func newKernelTable(ctx context.Context, h *rmt.HoldOut, chosen KernelRow, others []string, meanDistance float64) (*KernelTable, error) {
	table := &KernelTable{Rows: []KernelRow{chosen}, Failed: map[string]error{}}
	for _, spec := range others {
		kernel, err := ParseKernel(spec, meanDistance)
		if err != nil {
			return nil, err
		}
		if kernel.Name == chosen.Kernel {
			continue
		}
		trials, err := rmt.EachFold(ctx, h, func(f *rmt.Fold) (*trial, error) { return tryKernel(h, f, kernel, false) })
		if err != nil {
			table.Failed[kernel.Name] = err
			continue
		}
		table.Rows = append(table.Rows, newKernelRow(kernel, trials))
	}
	slices.SortStableFunc(table.Rows, func(x, y KernelRow) int {
		return cmp.Compare(*cmp.Or(y.Predicted, new(-1.0)), *cmp.Or(x.Predicted, new(-1.0)))
	})
	return table, nil
}

// Trusted reports whether the row has a prediction whose linearisation is within 50% of the kernel.
func (row KernelRow) Trusted() bool { return row.Predicted != nil && *row.TaylorError <= taylorLimit }

// recommend returns the kernel of the best trusted prediction, but keeps the chosen one unless that is clearly better.
// It returns "" where none is trusted or beats chance on n samples.
func (t *KernelTable) recommend(chosen KernelRow, chance float64, n int) string {
	index := slices.IndexFunc(t.Rows, KernelRow.Trusted)
	if index < 0 || AtChance(*t.Rows[index].Predicted, chance, n) {
		return ""
	}
	best := t.Rows[index]
	if chosen.Predicted != nil && *best.Predicted-*chosen.Predicted <= max(minKernelGain, *best.PredictedSpread) {
		return chosen.Kernel
	}
	return best.Kernel
}

// predictionDraws returns how many draws a fold's prediction averages. With many classes a draw costs more
// and varies less.
func predictionDraws(k int, chosen bool) int {
	if chosen {
		return max(3, min(8, 120/k))
	}
	return max(1, min(3, 24/k))
}

// tryKernel predicts, then observes. The chosen kernel gets more draws, its spikes observed, and the twins.
// All kernels get the same random numbers, so that their differences are less noisy than they are.
func tryKernel(h *rmt.HoldOut, f *rmt.Fold, kernel Kernel, chosen bool) (*trial, error) {
	t, k := &trial{}, len(h.Counts)
	if t.taylor, t.predictionErr = kernel.Taylor(f.Mixture); t.predictionErr == nil {
		t.spectrum.Predicted, t.predictionErr = t.taylor.Spectrum()
	}
	if t.predictionErr == nil && k > 1 {
		t.predicted, t.predictionErr = Predict(t.spectrum.Predicted, k, predictionDraws(k, chosen), f.Seed)
	}

	dims := k - 1
	if chosen {
		dims = k + rmt.ExtraSpikes
	}
	matrix := kernel.centred(f.Gram, h.Dimension)
	embedding, clusters, err := clusterMatrix(matrix, dims, k, f.Seed)
	if err != nil {
		return nil, err
	}
	t.spectrum.Values, t.spectrum.Vectors = embedding.Values, embedding.Vectors
	t.observed, t.chance = Score(h.Labels, clusters).Accuracy, chanceAccuracy(h.Labels, clusters, f.Seed)
	if t.taylor != nil {
		if t.taylorError, err = distanceFrom(t.taylor.Matrix(f.Gram, h.Labels), matrix); err != nil {
			return nil, err
		}
		t.taylorError /= embedding.Values[0]
	}
	if chosen && k > 1 {
		err = t.clusterTwins(h, f, kernel)
	}
	return t, err
}

// clusterTwins runs the real algorithm on the Gaussian twins, and on those with the scales and the spikes' directions.
func (t *trial) clusterTwins(h *rmt.HoldOut, f *rmt.Fold, kernel Kernel) (err error) {
	accuracies := func(m *rmt.Mixture, draws, leading int) ([]float64, error) {
		twins, err := m.Twins(draws, leading, f.Seed)
		if err != nil {
			return nil, err
		}
		return kernel.Accuracies(twins, h.Labels, h.Dimension, f.Seed)
	}
	if t.gaussian, err = accuracies(f.Gaussian, gaussianDraws, 0); err != nil {
		return err
	}
	t.twins, err = accuracies(f.Mixture, twinDraws, len(h.Counts)+rmt.ExtraSpikes)
	return err
}

// Accuracies clusters each of some samples that share their labels, as held-out samples are clustered.
// They lie in p dimensions, though they may be given in fewer coordinates.
func (k Kernel) Accuracies(samples []*mat.Dense, labels []int, p int, seed uint64) ([]float64, error) {
	classes, accuracies := slices.Max(labels)+1, make([]float64, len(samples))
	for i, x := range samples {
		_, clusters, err := clusterMatrix(k.centred(linalg.Gram(1/float64(p), x), p), classes-1, classes, seed)
		if err != nil {
			return nil, err
		}
		accuracies[i] = Score(labels, clusters).Accuracy
	}
	return accuracies, nil
}

// centred returns PKP from the Gram matrix.
func (k Kernel) centred(gram *mat.SymDense, p int) *mat.SymDense {
	matrix := k.FromGram(gram, p)
	Centre(matrix)
	return matrix
}

func clusterMatrix(pkp *mat.SymDense, dims, k int, seed uint64) (*Embedding, []int, error) {
	embedding, err := EmbedMatrix(pkp, dims, seed)
	if err != nil {
		return nil, nil, err
	}
	partition, err := embedding.Cluster(k, seed)
	if err != nil {
		return nil, nil, err
	}
	return embedding, partition.Labels, nil
}

// distanceFrom returns ‖P·linear·P − pkp‖, and overwrites linear.
func distanceFrom(linear, pkp *mat.SymDense) (float64, error) {
	Centre(linear)
	linear.ScaleSym(-1, linear)
	linear.AddSym(linear, pkp)
	return linalg.Norm(linear)
}

// firstPredictionErr returns the first reason for which a fold has no prediction.
func firstPredictionErr(trials []*trial) (err error) {
	for _, t := range trials {
		err = cmp.Or(err, t.predictionErr)
	}
	return err
}

// allExpanded reports whether every fold has a Taylor expansion.
func allExpanded(trials []*trial) bool {
	return !slices.ContainsFunc(trials, func(t *trial) bool { return t.taylor == nil })
}

func newKernelRow(kernel Kernel, trials []*trial) KernelRow {
	pool := func(draws func(*trial) []float64) (mean, spread *float64) {
		var all []float64
		for _, t := range trials {
			all = append(all, draws(t)...)
		}
		if all == nil {
			return nil, nil
		}
		return new(stat.Mean(all, nil)), new(stat.StdDev(all, nil))
	}
	row := KernelRow{Kernel: kernel.Name, PredictionErr: firstPredictionErr(trials)}
	row.Observed, row.ObservedSpread = collect.MeanStdDev(trials, func(t *trial) float64 { return t.observed })
	row.Gaussian, row.GaussianSpread = pool(func(t *trial) []float64 { return t.gaussian })
	row.Twin, row.TwinSpread = pool(func(t *trial) []float64 { return t.twins })
	if row.PredictionErr == nil {
		row.Predicted, row.PredictedSpread = pool(func(t *trial) []float64 { return t.predicted })
	}
	if allExpanded(trials) {
		row.TaylorError = new(collect.Mean(trials, func(t *trial) float64 { return t.taylorError }))
	}
	return row
}
