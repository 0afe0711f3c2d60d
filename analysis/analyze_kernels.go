package analysis

import (
	"cmp"
	"context"
	"errors"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/rmtfeat/rmtfeat/cluster"
	"github.com/rmtfeat/rmtfeat/internal/linalg"
	"github.com/rmtfeat/rmtfeat/rmt"
)

// tableKernels are the rows of the kernel table, beside the chosen kernel.
var tableKernels = []string{"gaussian", "gaussian:0.7", "gaussian:2", "laplacian", "matern", "polynomial", "sigmoid", "linear"}

// A kernelTrial is one kernel in one rotation.
type kernelTrial struct {
	spectrum    spectrumPair
	taylor      *rmt.Taylor // nil outside the theory
	taylorError float64
	unpredicted error // why there is no predicted spectrum

	observed, chance float64
	predicted, twins []float64 // the accuracy of each draw
}

// kernels predicts the spectrum and the clustering accuracy of the chosen kernel, and ranks it among others.
func (a *analyzer) kernels(ctx context.Context) error {
	trials, err := eachRotation(ctx, a, func(r *rotation) (*kernelTrial, error) { return a.tryKernel(r, a.kernel, true) })
	if a.omit("taylor", err) {
		a.omit("clustering.held_out", err)
		return err
	}
	a.omit("taylor", a.taylor(trials))
	if len(a.split.counts) < 2 {
		err = errors.New("an accuracy needs two classes with eight images or more")
		a.omit("clustering.held_out", err)
		return err
	}
	chosen := newKernelRow(a.kernel, trials)
	chosen.Chosen = true
	if clustering := a.result.Clustering; clustering != nil {
		clustering.HeldOut = &HeldOut{
			Counts: a.split.counts, KernelAccuracy: chosen.KernelAccuracy,
			Chance: meanOf(trials, func(t *kernelTrial) float64 { return t.chance }),
		}
		a.omit("clustering.held_out.predicted", unpredicted(trials))
	}
	rows, err := a.otherKernels(ctx)
	if err != nil {
		return err
	}
	rows = append([]KernelRow{chosen}, rows...)
	slices.SortStableFunc(rows, func(x, y KernelRow) int {
		return cmp.Compare(*cmp.Or(y.Predicted, new(-1.0)), *cmp.Or(x.Predicted, new(-1.0)))
	})
	a.result.Kernels = &KernelTable{Rows: rows}
	return nil
}

func (a *analyzer) otherKernels(ctx context.Context) (rows []KernelRow, err error) {
	for _, spec := range tableKernels {
		kernel, err := cluster.ParseKernel(spec, a.x.tau)
		if err != nil {
			return nil, err
		}
		if kernel.Name == a.kernel.Name {
			continue
		}
		trials, err := eachRotation(ctx, a, func(r *rotation) (*kernelTrial, error) { return a.tryKernel(r, kernel, false) })
		if !a.omit("kernels."+kernel.Name, err) {
			rows = append(rows, newKernelRow(kernel, trials))
		}
	}
	return rows, nil
}

// tryKernel predicts, then observes. The chosen kernel gets more draws, its spikes observed, and the twins.
// All kernels get the same random numbers, so that their differences are less noisy than they are.
func (a *analyzer) tryKernel(r *rotation, kernel cluster.Kernel, chosen bool) (*kernelTrial, error) {
	k, labels := len(a.split.counts), a.split.labels
	t, dims, draws := &kernelTrial{}, k-1, max(1, min(3, 60/k))
	if chosen {
		dims, draws = k+10, max(3, min(8, 120/k))
	}
	if t.taylor, t.unpredicted = kernel.Taylor(r.mixture); t.unpredicted == nil {
		t.spectrum.predicted, t.unpredicted = t.taylor.Spectrum()
	}
	if t.unpredicted == nil && k > 1 {
		t.predicted, t.unpredicted = cluster.Predict(t.spectrum.predicted, k, draws, r.seed)
	}

	matrix := a.centredKernel(kernel, r.held)
	embedding, clusters, err := clusterMatrix(matrix, dims, k, r.seed)
	if err != nil {
		return nil, err
	}
	t.spectrum.values, t.spectrum.vectors = embedding.Values, embedding.Vectors
	t.observed, t.chance = cluster.Score(labels, clusters).Accuracy, chanceAccuracy(labels, clusters, r.seed)
	if t.taylor != nil {
		if t.taylorError, err = distanceFrom(t.taylor.Matrix(r.held.gram, labels), matrix); err != nil {
			return nil, err
		}
		t.taylorError /= embedding.Values[0]
	}
	if chosen && k > 1 {
		for _, twin := range r.twins {
			if _, clusters, err = clusterMatrix(a.centredKernel(kernel, twin), k-1, k, r.seed); err != nil {
				return nil, err
			}
			t.twins = append(t.twins, cluster.Score(labels, clusters).Accuracy)
		}
	}
	return t, nil
}

func (a *analyzer) centredKernel(kernel cluster.Kernel, s sample) *mat.SymDense {
	matrix := kernel.FromGram(s.gram, a.set.Dimension)
	cluster.Centre(matrix)
	return matrix
}

func clusterMatrix(pkp *mat.SymDense, dims, k int, seed uint64) (*cluster.Embedding, []int, error) {
	embedding, err := cluster.EmbedMatrix(pkp, dims, seed)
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
	cluster.Centre(linear)
	linear.ScaleSym(-1, linear)
	linear.AddSym(linear, pkp)
	return linalg.Norm(linear)
}

// chanceAccuracy is the accuracy with the classes shuffled. The best matching puts it above 1/k.
func chanceAccuracy(classes, clusters []int, seed uint64) float64 {
	shuffled, rng := slices.Clone(classes), rand.New(rand.NewPCG(seed, 0xc4a9ce))
	shuffles, sum := max(1, min(5, 10_000/len(classes))), 0.0
	for range shuffles {
		rng.Shuffle(len(shuffled), func(i, j int) { shuffled[i], shuffled[j] = shuffled[j], shuffled[i] })
		sum += cluster.Score(shuffled, clusters).Accuracy
	}
	return sum / float64(shuffles)
}

// unpredicted returns the first reason for which a rotation has no prediction.
func unpredicted(trials []*kernelTrial) (err error) {
	for _, t := range trials {
		err = cmp.Or(err, t.unpredicted)
	}
	return err
}

func newKernelRow(kernel cluster.Kernel, trials []*kernelTrial) KernelRow {
	row := KernelRow{Kernel: kernel.Name}
	row.Observed, row.ObservedSpread = spreadOf(trials, func(t *kernelTrial) float64 { return t.observed })
	var predicted, twins []float64
	for _, t := range trials {
		predicted, twins = append(predicted, t.predicted...), append(twins, t.twins...)
	}
	if twins != nil {
		row.Gaussian, row.GaussianSpread = new(stat.Mean(twins, nil)), new(stat.StdDev(twins, nil))
	}
	if err := unpredicted(trials); err != nil {
		row.Reason = asSentence(err)
	} else {
		row.Predicted, row.PredictedSpread = new(stat.Mean(predicted, nil)), new(stat.StdDev(predicted, nil))
	}
	if expanded(trials) {
		row.TaylorError = new(meanOf(trials, func(t *kernelTrial) float64 { return t.taylorError }))
	}
	return row
}

// expanded reports whether every rotation has a Taylor expansion.
func expanded(trials []*kernelTrial) bool {
	return !slices.ContainsFunc(trials, func(t *kernelTrial) bool { return t.taylor == nil })
}
