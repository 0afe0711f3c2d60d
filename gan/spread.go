package gan

import (
	"cmp"
	"context"
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/rmtfeat/rmtfeat/internal/linalg"
	"github.com/rmtfeat/rmtfeat/internal/lists"
)

// maxValues limits the outputs that a measurement holds at once.
const maxValues = 1 << 24

// spread measures up to four classes.
func (g *Generator) spread(ctx context.Context, seed uint64) (Spread, error) {
	rng := rand.New(rand.NewPCG(seed, 2))
	classes := rng.Perm(max(len(g.Info.Classes), 1))
	var widest Spread
	for _, class := range classes[:min(len(classes), 4)] {
		n, label := g.maker(class)
		count := min(max(maxValues/lists.Product(n.outputDims), 16), 256)
		points := lists.Of(count, func(int) []float32 { return n.drawNoise(rng) })
		outputs, err := n.run(points, label)
		if err = cmp.Or(err, ctx.Err()); err != nil {
			return Spread{}, err
		}
		s, err := spreadOf(outputs)
		if err != nil {
			return Spread{}, err
		}
		widest = Spread{max(widest.Norm, s.Norm), max(widest.Direction, s.Direction), max(widest.Radius, s.Radius)}
	}
	return widest, nil
}

// spreadOf fits the mean and the principal axis to half of the rows, and measures the other half.
func spreadOf(rows [][]float32) (Spread, error) {
	half := len(rows) / 2
	mean := linalg.MeanRow(rows[:half])
	fit, test := linalg.Centred(rows[:half], mean), linalg.Centred(rows[half:], mean)
	_, weights, err := linalg.TopEigen(linalg.Gram(1, fit), 1, 0)
	if err != nil {
		return Spread{}, err
	}
	axis := linalg.Mul(weights.T(), fit).RawRowView(0)
	length := cmp.Or(floats.Norm(axis, 2), 1)
	norms, projections := make([]float64, len(rows)-half), make([]float64, len(rows)-half)
	for i := range norms {
		norms[i], projections[i] = floats.Norm(test.RawRowView(i), 2), floats.Dot(test.RawRowView(i), axis)/length
	}
	return Spread{stat.StdDev(norms, nil), stat.StdDev(projections, nil), floats.Norm(norms, 2) / math.Sqrt(float64(len(norms)))}, nil
}
