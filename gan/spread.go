package gan

import (
	"cmp"
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/rmtfeat/rmtfeat/internal/linalg"
)

// maxValues limits the outputs that a measurement holds at once.
const maxValues = 1 << 24

// steepest returns the largest slope that it finds at a few points, which take the classes in turn.
func (g *Generator) steepest(ctx context.Context, seed uint64) (float64, error) {
	const runs = 1000
	rng := rand.New(rand.NewPCG(seed, 1))
	classes := rng.Perm(max(len(g.Info.Classes), 1))
	var steepest float64
	for point := range min(max(runs/g.Info.Latent, 1), 100) {
		n, label := g.maker(classes[point%len(classes)])
		slope, err := n.slopeAt(n.drawNoise(rng), label, rng)
		if err = cmp.Or(err, ctx.Err()); err != nil {
			return 0, err
		}
		steepest = max(steepest, slope)
	}
	return steepest, nil
}

// slopeAt finds the Jacobian's first singular vector by finite differences, and returns the ratio of distances
// between two real inputs along it: a lower bound however rough the differences are.
func (n *network) slopeAt(z []float32, label int, rng *rand.Rand) (float64, error) {
	const step = 1.0 / 32
	axes := rng.Perm(len(z))[:min(len(z), max(maxValues/product(n.outputDims), 1))]
	points := [][]float32{z}
	for _, axis := range axes {
		moved := slices.Clone(z)
		moved[axis] += step
		points = append(points, moved)
	}
	outputs, err := n.run(points, label)
	if err != nil {
		return 0, err
	}
	_, direction, err := linalg.TopEigen(linalg.Gram(1, linalg.Centred(outputs[1:], outputs[0])), 1, 0)
	if err != nil {
		return 0, err
	}
	moved := slices.Clone(z)
	for i, axis := range axes {
		moved[axis] += float32(step * direction.At(i, 0))
	}
	other, err := n.run([][]float32{moved}, label)
	if err != nil {
		return 0, err
	}
	const rounding = 1e-6 // of float32 outputs, relative to their norm
	change := mat.Norm(linalg.Centred(other, outputs[0]), 2) - rounding*mat.Norm(linalg.Centred(other, []float32(nil)), 2)
	return max(change, 0) / mat.Norm(linalg.Centred([][]float32{moved}, z), 2), nil
}

// spread measures up to four classes.
func (g *Generator) spread(ctx context.Context, seed uint64) (Spread, error) {
	rng := rand.New(rand.NewPCG(seed, 2))
	classes := rng.Perm(max(len(g.Info.Classes), 1))
	var widest Spread
	for _, class := range classes[:min(len(classes), 4)] {
		n, label := g.maker(class)
		points := make([][]float32, min(max(maxValues/product(n.outputDims), 16), 256))
		for i := range points {
			points[i] = n.drawNoise(rng)
		}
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
	mean := make([]float32, len(rows[0]))
	for _, row := range rows[:half] {
		for j, v := range row {
			mean[j] += v / float32(half)
		}
	}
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
