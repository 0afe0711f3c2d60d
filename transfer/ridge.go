package transfer

import (
	"context"
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/rmtfeat/rmtfeat/internal/linalg"
	"github.com/rmtfeat/rmtfeat/internal/parallel"
)

// ridge chooses the penalty λ. One eigendecomposition gives its held-out scores for every λ and every fold, under the
// class weights of all the samples. Those are balanced without a fold only if it takes the same share of every class,
// so the scores that are reported come from a [trainer].
//
// Row i of the targets Y is √w_i (onehot_i − 1/k). With Z = [AV, √w], whose last column carries the intercept,
// ZᵀZ is diagonal, and so the hat matrix is H = Z D Zᵀ with D = diag(1/(values + λ), 1/n).
type ridge struct {
	*spectrum
	k, n    int        // classes that have samples, and samples
	sizes   []int      // of the classes
	moments *mat.Dense // YᵀZ
}

func newRidge(ctx context.Context, s Samples) (*ridge, error) {
	k, n := present(s.counts())
	if k < 2 {
		return nil, ErrTooFew
	}
	sp, err := newSpectrum(ctx, newDesign(s, true))
	if err != nil {
		return nil, err
	}
	r := &ridge{spectrum: sp, k: k, n: n, sizes: s.counts(), moments: mat.NewDense(len(s.Classes), len(sp.values)+1, nil)}
	r.withoutIntercept(r.moments).Scale(float64(n)/float64(k), sp.projectedMeans())
	return r, nil
}

func (r *ridge) withoutIntercept(z *mat.Dense) *mat.Dense {
	return z.Slice(0, z.RawMatrix().Rows, 0, len(r.values)).(*mat.Dense)
}

// shrinkage returns the diagonal of D.
func (r *ridge) shrinkage(penalty float64) func(j int) float64 {
	return func(j int) float64 {
		if j == len(r.values) {
			return 1 / float64(r.n)
		}
		return 1 / (r.values[j] + penalty)
	}
}

// A batch is some whole folds, with their rows of Z.
type batch struct {
	folds   [][]int
	samples []int // the folds, end to end
	z       *mat.Dense
}

// newBatch deals small folds, whose blocks of H are cheap to invert, and takes enough for a few thousand samples.
func (r *ridge) newBatch(seed uint64) *batch {
	const batchRows, foldRows = 4 * blockRows, 20
	folds := r.splitter().Folds(min(r.splitter().MaxFolds(), max(maxFolds, r.n/foldRows)), seed)
	count := 0
	for size := 0; count < len(folds) && size < batchRows; count++ {
		size += len(folds[count])
	}
	b := &batch{folds: folds[:count], samples: slices.Concat(folds[:count]...)}
	b.z = mat.NewDense(len(b.samples), len(r.values)+1, nil)
	r.project(r.withoutIntercept(b.z), b.samples)
	for row, i := range b.samples {
		b.z.Set(row, len(r.values), math.Sqrt(r.weights[r.Labels[i]]))
	}
	return b
}

// heldOut returns each sample's class scores (x − x̄)ᵀβ from the probe that was trained without its fold.
// A class without samples scores −Inf.
func (r *ridge) heldOut(ctx context.Context, b *batch, penalty float64) (*mat.Dense, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	scores := mat.NewDense(len(b.samples), len(r.Classes), nil)
	weights := linalg.ScaleColumns(mat.DenseCopyOf(r.moments), r.shrinkage(penalty))
	linalg.AddMul(scores, 1, b.z, weights.T())
	starts := make([]int, len(b.folds)+1)
	for f, fold := range b.folds {
		starts[f+1] = starts[f] + len(fold)
	}
	errs := make([]error, len(b.folds))
	parallel.For(len(b.folds), func(f int) {
		errs[f] = r.leaveOut(b.folds[f], sliceRows(b.z, starts[f], starts[f+1]), sliceRows(scores, starts[f], starts[f+1]), weights, penalty)
	})
	return scores, errors.Join(errs...)
}

// leaveOut turns a fold's fitted values into its held-out scores, in place. weights is (DZᵀY)ᵀ.
func (r *ridge) leaveOut(fold []int, z, fitted, weights *mat.Dense, penalty float64) error {
	residuals := mat.NewDense(len(fold), len(r.Classes), nil)
	for row, i := range fold {
		root, e := math.Sqrt(r.weights[r.Labels[i]]), residuals.RawRowView(row)
		floats.ScaleTo(e, -1, fitted.RawRowView(row))
		floats.AddConst(-root/float64(r.k), e)
		e[r.Labels[i]] += root
	}
	shrinkage := r.shrinkage(penalty)
	residuals, err := inflate(linalg.ScaleColumns(mat.DenseCopyOf(z), func(j int) float64 { return math.Sqrt(shrinkage(j)) }), residuals)
	if err != nil {
		return err
	}
	// Scores count from the prediction at x̄, or a class would lose just for having been held out.
	// Without the fold, the weights are less by D Zᵀ times its held-out residuals.
	centre, origin := r.centreWithout(fold, z), make([]float64, len(r.Classes))
	for a := range origin {
		origin[a] = floats.Dot(centre, weights.RawRowView(a))
	}
	for j := range centre {
		centre[j] *= shrinkage(j)
	}
	for row := range fold {
		floats.AddScaled(origin, -floats.Dot(centre, z.RawRowView(row)), residuals.RawRowView(row))
	}
	for row, i := range fold {
		scores, root := fitted.RawRowView(row), math.Sqrt(r.weights[r.Labels[i]])
		for a, e := range residuals.RawRowView(row) {
			scores[a] = -1/float64(r.k) - e/root - origin[a]
			if r.weights[a] == 0 {
				scores[a] = math.Inf(-1)
			}
		}
		scores[r.Labels[i]]++
	}
	return nil
}

// centreWithout returns x̄, the mean of the class means of the samples outside a fold, as a row of Z of weight 1.
func (r *ridge) centreWithout(fold []int, z *mat.Dense) []float64 {
	left := slices.Clone(r.sizes)
	for _, i := range fold {
		left[r.Labels[i]]--
	}
	centre := make([]float64, len(r.values)+1)
	for row, i := range fold {
		if a := r.Labels[i]; left[a] > 0 {
			floats.AddScaled(centre, 1/float64(r.n*left[a]), r.moments.RawRowView(a))
			floats.AddScaled(centre, -1/float64(r.k*left[a])/math.Sqrt(r.weights[a]), z.RawRowView(row))
		}
	}
	centre[len(r.values)] = 1
	return centre
}

// inflate returns (I − GGᵀ)⁻¹E, the block formula for held-out residuals when GGᵀ is the fold's block of H.
func inflate(g, e *mat.Dense) (*mat.Dense, error) {
	if rows, columns := g.Dims(); rows <= columns {
		factor, err := linalg.NewCholesky(linalg.Gram(-1, g), 1)
		if err != nil {
			return nil, err
		}
		return factor.Solve(e), nil
	}
	// A large group makes a tall fold: (I − GGᵀ)⁻¹ = I + G (I − GᵀG)⁻¹ Gᵀ.
	factor, err := linalg.NewCholesky(linalg.Gram(-1, g.T()), 1)
	if err != nil {
		return nil, err
	}
	linalg.AddMul(e, 1, g, factor.Solve(linalg.Mul(g.T(), e)))
	return e, nil
}

// A fit relates held-out scores to the centred one-hot labels. Each term is a weighted mean over samples.
type fit struct {
	cross, square, total float64 // score·label, ‖score‖² and ‖label‖²
}

func (r *ridge) newFit(b *batch, scores *mat.Dense) fit {
	var cross, square, weight float64
	for row, i := range b.samples {
		w := r.weights[r.Labels[i]]
		weight += w
		cross += w * scores.At(row, r.Labels[i])
		for a, score := range scores.RawRowView(row) {
			if r.weights[a] > 0 {
				square += w * score * score
			}
		}
	}
	return fit{cross / weight, square / weight, 1 - 1/float64(r.k)}
}

// explained is the share R² of the labels' variance that the scores explain, at their best common scale.
// Accuracy doesn't depend on that scale, so the choice of penalty shouldn't either.
func (f fit) explained() float64 {
	if f.cross <= 0 {
		return 0
	}
	return min(1, f.cross*f.cross/(f.square*f.total))
}

// tune returns the penalty whose held-out scores explain the most of the batch's labels.
func (r *ridge) tune(ctx context.Context, b *batch) (penalty float64, _ fit, err error) {
	// Penalties are tr(AᵀA)/n times 2^step. The search halves its stride around the best step so far.
	const lowest, highest = -18, 12
	unit := floats.Sum(r.values) / float64(r.n)
	fits := map[int]fit{}
	at := func(step int) float64 {
		if _, known := fits[step]; !known && err == nil {
			var scores *mat.Dense
			if scores, err = r.heldOut(ctx, b, math.Ldexp(unit, step)); err == nil {
				fits[step] = r.newFit(b, scores)
			}
		}
		return fits[step].explained()
	}
	best := 0
	for stride := 4; stride >= 1; stride /= 2 {
		for _, move := range []int{stride, -stride} {
			for next := best + move; lowest <= next && next <= highest && at(next) > at(best)+1e-6; next += move {
				best = next
			}
		}
	}
	return math.Ldexp(unit, best), fits[best], err
}
