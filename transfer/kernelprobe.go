package transfer

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/rmtfeat/rmtfeat/internal/linalg"
)

// A kernelProbe scores the probe on held-out folds from the samples' inner products alone. It needs no
// eigendecomposition and no refit, so many kernels are cheap to compare. Like a [ridge], it keeps the class weights of
// all the samples in every fold.
type kernelProbe struct {
	Samples // Each has a label.
	folds   [][]int
	classes int       // that have samples
	weights []float64 // by sample; they sum to 1, and to the same in every class
}

// A trial is the held-out result of one kernel at one penalty.
type trial struct {
	penalty float64 // λ, over the mean squared norm of a sample
	loss    float64
	hits    []float64 // by sample
}

// A dual is the probe of all the samples. With M = K + λW⁻¹, B is M⁻¹ − M⁻¹11ᵀM⁻¹/(1ᵀM⁻¹1), which leaves the intercept
// free, and α = BY for the one-hot labels Y.
type dual struct {
	trial
	b, alpha *mat.Dense
}

func newKernelProbe(s Samples, seed uint64) *kernelProbe {
	counts := s.counts()
	p := &kernelProbe{Samples: s, folds: s.splitter().Folds(min(s.splitter().MaxFolds(), maxFolds), seed)}
	p.classes, _ = present(counts)
	for _, a := range s.Labels {
		p.weights = append(p.weights, 1/float64(p.classes*counts[a]))
	}
	return p
}

// tune walks from a first penalty to the one with the least loss. The kernel's diagonal must be 1 on average.
func (p *kernelProbe) tune(ctx context.Context, kernel *mat.SymDense, start float64) (*dual, error) {
	const stride, lowest, highest, enough = 3, 1e-5, 1e3, 1e-4
	best, err := p.solve(ctx, kernel, start)
	if err != nil {
		return nil, err
	}
	for _, factor := range []float64{stride, 1. / stride} {
		for lowest <= best.penalty*factor && best.penalty*factor <= highest {
			next, err := p.solve(ctx, kernel, best.penalty*factor)
			if err != nil {
				return nil, err
			}
			if next.loss > best.loss-enough {
				break
			}
			best = next
		}
		if best.penalty != start {
			break
		}
	}
	return best, nil
}

func (p *kernelProbe) solve(ctx context.Context, kernel *mat.SymDense, penalty float64) (*dual, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	n := len(p.Labels)
	system := mat.NewSymDense(n, nil)
	system.CopySym(kernel)
	for i, w := range p.weights {
		system.SetSym(i, i, system.At(i, i)+penalty/(w*float64(n)))
	}
	factor, err := linalg.NewCholesky(system, 0)
	if err != nil {
		return nil, err
	}
	d := &dual{trial: trial{penalty: penalty}, b: linalg.Full(factor.Inverse()), alpha: mat.NewDense(n, len(p.Classes), nil)}
	sums := make([]float64, n)
	for i := range sums {
		sums[i] = floats.Sum(d.b.RawRowView(i))
	}
	total := floats.Sum(sums)
	for i := range n {
		b, alpha := d.b.RawRowView(i), d.alpha.RawRowView(i)
		floats.AddScaled(b, -sums[i]/total, sums)
		for j, x := range b {
			alpha[p.Labels[j]] += x
		}
	}
	d.loss, d.hits, err = p.score(d, nil)
	return d, err
}

// score cross-validates as if the samples o, which ascend, had never been there. The held-out residuals of a fold f
// are B_ff⁻¹α_f, and without o, B is less by B_·o B_oo⁻¹ B_o· and α by B_·o B_oo⁻¹ α_o.
func (p *kernelProbe) score(d *dual, without []int) (loss float64, hits []float64, err error) {
	n := len(p.Labels)
	if len(without) == n {
		return 1, nil, nil
	}
	alpha, removed := d.alpha, (*mat.Dense)(nil) // B is less by removed·removedᵀ.
	if len(without) > 0 {
		factor, err := linalg.NewCholesky(block(d.b, without), 0)
		if err != nil {
			return 0, nil, err
		}
		removed, alpha = factor.Whiten(linalg.PickRows(d.b, without).T()), mat.DenseCopyOf(alpha)
		linalg.AddMul(alpha, -1, removed, factor.Whiten(linalg.PickRows(d.alpha, without).T()).T())
	}
	hits = make([]float64, n)
	var cross, square, weight float64
	for _, fold := range p.folds {
		fold = slices.DeleteFunc(slices.Clone(fold), func(i int) bool { _, found := slices.BinarySearch(without, i); return found })
		if len(fold) == 0 || len(fold)+len(without) == n {
			continue
		}
		b := block(d.b, fold)
		if removed != nil {
			linalg.AddGram(b, -1, linalg.PickRows(removed, fold))
		}
		factor, err := linalg.NewCholesky(b, 0)
		if err != nil {
			return 0, nil, err
		}
		// Scores count from the mean label of those left to train on, or a class would lose for having been held out.
		residuals, origin := factor.Solve(linalg.PickRows(alpha, fold)), p.meanLabelWithout(slices.Concat(fold, without))
		for row, i := range fold {
			scores := residuals.RawRowView(row)
			floats.Add(scores, origin)
			floats.Scale(-1, scores)
			scores[p.Labels[i]]++
			cross += p.weights[i] * scores[p.Labels[i]]
			square += p.weights[i] * floats.Dot(scores, scores)
			weight += p.weights[i]
			if floats.MaxIdx(scores) == p.Labels[i] {
				hits[i] = 1
			}
		}
	}
	if square <= 1e-20*weight { // Constant features leave only rounding error, whose scale the loss would ignore.
		return 1, hits, nil
	}
	return 1 - fit{cross / weight, square / weight, 1 - 1/float64(p.classes)}.explained(), hits, nil
}

func (p *kernelProbe) meanLabelWithout(samples []int) []float64 {
	mean := make([]float64, len(p.Classes))
	for _, a := range p.Labels {
		mean[a] = 1 / float64(p.classes)
	}
	for _, i := range samples {
		mean[p.Labels[i]] -= p.weights[i]
	}
	floats.Scale(1/floats.Sum(mean), mean)
	return mean
}

// block returns the rows and columns of a symmetric matrix at these indices.
func block(a *mat.Dense, at []int) *mat.SymDense {
	picked := mat.NewSymDense(len(at), nil)
	picked.SubsetSym(linalg.Sym(a), at)
	return picked
}

// unitKernel returns the inner products of the centred rows, scaled to a mean of 1 on the diagonal.
func unitKernel(rows [][]float32) (*mat.SymDense, error) {
	x := linalg.Centred[float32, float32](rows, nil)
	linalg.CentreRows(x, nil)
	kernel := linalg.Gram(1, x)
	trace := mat.Trace(kernel)
	if math.IsNaN(trace) || math.IsInf(trace, 0) {
		return nil, errNotFinite
	} else if trace > 0 {
		kernel.ScaleSym(float64(len(rows))/trace, kernel)
	}
	return kernel, nil
}
