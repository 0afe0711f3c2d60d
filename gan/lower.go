package gan

import (
	"cmp"
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/rmtfeat/rmtfeat/internal/linalg"
	"github.com/rmtfeat/rmtfeat/internal/lists"
)

// slopeStep is the distance between the two inputs of a slope. A longer step would average over the short, steep
// stretches of a ReLU network, and a shorter one would be lost in the rounding of float32.
const slopeStep = 1.0 / 128

// A slope is ‖G(z + d) − G(z)‖/‖d‖. It comes from two real inputs, so it is a lower bound however it was found.
type slope struct {
	network *network
	label   int
	z, d    []float32
	value   float64
}

func steeperFirst(a, b slope) int { return cmp.Compare(b.value, a.value) }

// steepest returns the largest slope that it finds. It takes the Jacobian at random points, which take the classes in
// turn, and then climbs from the steepest of them.
func (g *Generator) steepest(ctx context.Context, seed uint64) (float64, error) {
	// Each half of the search takes about this many runs, which are fewer for very large images.
	runs := min(max(200_000_000/lists.Product(g.networks[0].outputDims), 500), 4000)
	rng := rand.New(rand.NewPCG(seed, 1))
	classes := rng.Perm(max(len(g.Info.Classes), 1))
	starts := make([]slope, min(max(runs/g.Info.Latent, 1), 100))
	for i := range starts {
		n, label := g.maker(classes[i%len(classes)])
		var err error
		if starts[i], err = n.steepestAt(n.drawNoise(rng), label, rng); cmp.Or(err, ctx.Err()) != nil {
			return 0, cmp.Or(err, ctx.Err())
		}
	}
	slices.SortStableFunc(starts, steeperFirst)
	climbs := starts[:min(len(starts), 3)]
	var steepest float64
	for _, start := range climbs {
		top, err := start.climb(ctx, runs/len(climbs), rng)
		if err != nil {
			return 0, err
		}
		steepest = max(steepest, top.value)
	}
	return steepest, nil
}

// climb looks for a steeper slope in about so many runs. By turns it moves the point with the direction held,
// which takes two runs a try, and finds the steepest direction at the best point.
func (s slope) climb(ctx context.Context, runs int, rng *rand.Rand) (slope, error) {
	const batches, tries = 4, 16
	n := s.network
	for ; runs > 0; runs -= 2*batches*tries + len(s.z) {
		for range batches {
			points := make([][]float32, tries)
			for i := range points {
				// Turning towards fresh noise keeps the point as large as typical noise. The angles span several scales.
				sin, cos := math.Sincos(0.5 * math.Pow(0.1, rng.Float64()))
				points[i] = n.drawNoise(rng)
				for j, z := range s.z {
					points[i][j] = float32(cos)*z + float32(sin)*points[i][j]
				}
			}
			moved, err := n.steepestAlong(points, s.d, s.label)
			if err = cmp.Or(err, ctx.Err()); err != nil {
				return s, err
			}
			s = slices.MinFunc([]slope{s, moved}, steeperFirst)
		}
		turned, err := n.steepestAt(s.z, s.label, rng)
		if err != nil {
			return s, err
		}
		s = slices.MinFunc([]slope{s, turned}, steeperFirst)
	}
	return s, nil
}

// steepestAt returns the slope along the Jacobian's first singular vector, which it finds by finite differences.
func (n *network) steepestAt(z []float32, label int, rng *rand.Rand) (slope, error) {
	axes := rng.Perm(len(z))[:min(len(z), max(maxValues/lists.Product(n.outputDims), 1))]
	points := [][]float32{z}
	for _, axis := range axes {
		moved := slices.Clone(z)
		moved[axis] += slopeStep
		points = append(points, moved)
	}
	outputs, err := n.run(points, label)
	if err != nil {
		return slope{}, err
	}
	_, direction, err := linalg.TopEigen(linalg.Gram(1, linalg.Centred(outputs[1:], outputs[0])), 1, 0)
	if err != nil {
		return slope{}, err
	}
	d := make([]float32, len(z))
	for i, axis := range axes {
		d[axis] = float32(slopeStep * direction.At(i, 0))
	}
	return n.steepestAlong([][]float32{z}, d, label)
}

// steepestAlong returns the largest slope along d at any of the points.
func (n *network) steepestAlong(points [][]float32, d []float32, label int) (slope, error) {
	var inputs [][]float32
	for _, z := range points {
		moved := slices.Clone(z)
		for j := range moved {
			moved[j] += d[j]
		}
		inputs = append(inputs, z, moved)
	}
	outputs, err := n.run(inputs, label)
	if err != nil {
		return slope{}, err
	}
	const rounding = 1e-6 // of float32 outputs, relative to their norm
	distance := func(a, b []float32) float64 { return mat.Norm(linalg.Centred([][]float32{a}, b), 2) }
	slopes := make([]slope, len(points))
	for i, z := range points {
		change := distance(outputs[2*i+1], outputs[2*i]) - rounding*distance(outputs[2*i], nil)
		slopes[i] = slope{n, label, z, d, max(change, 0) / distance(inputs[2*i+1], z)}
	}
	return slices.MinFunc(slopes, steeperFirst), nil
}
