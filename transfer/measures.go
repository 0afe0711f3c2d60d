package transfer

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/rmtfeat/rmtfeat/internal/linalg"
	"github.com/rmtfeat/rmtfeat/internal/neighbors"
	"github.com/rmtfeat/rmtfeat/internal/parallel"
)

// Measures are the usual scores of features, for comparison with the probe. Higher is better, except for Exponent.
type Measures struct {
	LogME  *float64 `json:"logme,omitempty"` // these three need labels
	HScore *float64 `json:"hscore,omitempty"`
	KNN    *float64 `json:"knn,omitempty"` // a balanced accuracy

	RankMe   float64  `json:"rankme"`             // the effective rank of the uncentred features
	Exponent *float64 `json:"exponent,omitempty"` // α in λ_j ∝ j^−α, for the covariance's eigenvalues; needs three of them
}

// Measure computes the measures. Without labels, which s says by having no classes, it computes those that need none.
// Its time grows with the square of the number of samples.
func Measure(ctx context.Context, s Samples) (Measures, error) {
	return untilDone(ctx, func() (Measures, error) { return measure(ctx, s) })
}

func measure(ctx context.Context, s Samples) (Measures, error) {
	labelled := len(s.Classes) > 0
	if !labelled {
		s.Classes, s.Labels = []string{""}, make([]int, len(s.Rows))
	}
	if err := s.Validate(); err != nil {
		return Measures{}, err
	}
	if _, n := present(s.counts()); n < 2 {
		return Measures{}, ErrTooFew
	}
	s, _ = s.ClipWild()
	central, err := newSpectrum(ctx, newDesign(s, false))
	if err != nil {
		return Measures{}, err
	}
	raw, err := newSpectrum(ctx, central.uncentred())
	if err != nil {
		return Measures{}, err
	}
	m := Measures{RankMe: linalg.EffectiveRank(raw.values), Exponent: exponent(central.values)}
	if !labelled {
		return m, nil
	}
	knn, err := nearestNeighbours(ctx, s.Subset(central.labelled))
	m.LogME, m.HScore, m.KNN = new(logME(raw)), new(hScore(central)), &knn
	return m, err
}

// uncentred returns the design of the samples as they are.
func (d *design) uncentred() *design {
	raw := *d
	raw.mean, raw.means = make([]float64, len(d.mean)), mat.DenseCopyOf(d.means)
	for a := range d.Classes {
		floats.Add(raw.means.RawRowView(a), d.mean)
	}
	return &raw
}

// exponent fits log λ_j to log j, with weights 1/j, over the larger half of the eigenvalues:
// the smaller half falls off for lack of samples.
func exponent(values []float64) *float64 {
	if len(values) < 3 {
		return nil
	}
	var x, y, weights []float64
	for j, value := range values[:max(3, len(values)/2)] {
		x, y, weights = append(x, math.Log(float64(j+1))), append(y, math.Log(value)), append(weights, 1/float64(j+1))
	}
	_, slope := stat.LinearRegression(x, y, weights, false)
	return new(-slope)
}

// logME is the mean over classes of the largest log evidence, per sample, of Bayesian linear regression on the
// class's indicator (You et al. 2021). MacKay's iteration finds the ratio t of the two precisions, α/β.
func logME(raw *spectrum) float64 {
	counts := raw.counts()
	k, samples := present(counts)
	n := float64(samples)
	projected := raw.projectedMeans()
	evidence := make([]float64, len(counts))
	parallel.For(len(counts), func(a int) {
		if counts[a] == 0 {
			return
		}
		count, t := float64(counts[a]), stat.Mean(raw.values, nil)
		for range 200 {
			// The squared norms of the weights and of the residual, and the number of parameters in use.
			weights, residual, used := 0.0, count, 0.0
			for j, m := range projected.RawRowView(a) {
				value := raw.values[j]
				weight := count * m / (value + t)
				weights, residual, used = weights+weight*weight, residual-weight*weight*(value+2*t), used+value/(value+t)
			}
			residual = max(residual, 1e-12*count)
			next := min(max(used*residual/(weights*(n-used)), 1e-10*raw.values[0]), 1e10*raw.values[0])
			if math.IsNaN(next) || math.Abs(next-t) < 1e-4*t {
				break
			}
			t = next
		}
		var fitted, logDet float64
		for j, m := range projected.RawRowView(a) {
			fitted, logDet = fitted+count*count*m*m/(raw.values[j]+t), logDet+math.Log1p(raw.values[j]/t)
		}
		evidence[a] = -(math.Log(2*math.Pi*math.E*max(count-fitted, 1e-12*count)/n) + logDet/n) / 2
	})
	return floats.Sum(evidence) / float64(k)
}

// hScore is tr(Σ_α⁻¹ (1−α) Σ_between), where Σ_α is Ledoit and Wolf's shrunk covariance (Ibrahim et al. 2022).
func hScore(central *spectrum) float64 {
	n, p := float64(len(central.labelled)), float64(len(central.mean))
	var fourth float64 // the mean of ‖x − x̄‖⁴
	for _, i := range central.labelled {
		var square float64
		for j, x := range central.Rows[i] {
			square += (float64(x) - central.mean[j]) * (float64(x) - central.mean[j])
		}
		fourth += square * square / n
	}
	level, squares := floats.Sum(central.values)/(n*p), floats.Dot(central.values, central.values)/(n*n)
	var alpha float64
	if distance := squares - p*level*level; distance > 1e-12*squares {
		alpha = min(1, max(0, (fourth-squares)/n/distance))
	}
	var score float64
	projected := central.projectedMeans()
	for a, count := range central.counts() {
		for j, m := range projected.RawRowView(a) {
			score += float64(count) / (n - 1) * (1 - alpha) * m * m / ((1-alpha)*central.values[j]/n + alpha*level)
		}
	}
	return score
}

// nearestNeighbours is the balanced accuracy of a vote among the five nearest samples of other groups,
// by the cosine of the centred features. A tie goes to the class of the nearer sample.
func nearestNeighbours(ctx context.Context, s Samples) (float64, error) {
	const voters = 5
	search := neighbors.Search{K: voters, Cosine: true, Skip: func(i, j int) bool { return s.group(i) == s.group(j) }}
	nearest, err := search.Nearest(ctx, s.Rows, s.Rows)
	if err != nil {
		return 0, err
	}
	predicted := slices.Repeat([]int{-1}, len(s.Rows))
	for i := range predicted {
		votes, most := map[int]float64{}, 0.0
		for place, neighbour := range nearest[i] {
			a := s.Labels[neighbour.Index]
			if votes[a] += 1 + math.Ldexp(1, -place-1); votes[a] > most {
				predicted[i], most = a, votes[a]
			}
		}
	}
	return s.BalancedMean(hits(s.Labels, predicted)).Mean, nil
}
