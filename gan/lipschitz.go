package gan

import (
	"context"
	"fmt"
	"math"
	"strconv"
)

// Lipschitz brackets the smallest L with ‖G(z) − G(z′)‖ ≤ L‖z − z′‖ for all noise z, z′ and every label,
// in Euclidean norms and the output's own units.
type Lipschitz struct {
	Lower float64  `json:"lower"` // the largest ratio that was measured between two inputs
	Upper *float64 `json:"upper"` // certified, and rounded up to four digits; nil where there is no bound
	// NoBound names the node that leaves Upper nil, and says why.
	NoBound string `json:"no_bound,omitempty"`
	// Layers builds Upper up. With a file for each class it is for the one with the largest bound.
	Layers []Layer `json:"layers"`
	Spread Spread  `json:"spread"`
}

// Layer is a node between the noise and the output. Those that only rearrange values are left out.
type Layer struct {
	Node     string   `json:"node"`
	Op       string   `json:"op"`
	Constant *float64 `json:"constant"` // of the node alone; nil if it has none
	Bound    *float64 `json:"bound"`    // from the noise to the node's output; nil if there is none
	Method   string   `json:"method"`   // how Constant was found, or why there is none
}

// Spread is the concentration that was observed: the standard deviations, within a class, of two 1-Lipschitz
// functions of the output. With Gaussian noise neither can exceed L. Each is the largest over a few classes.
type Spread struct {
	Norm      float64 `json:"norm"`      // of an image's distance from its class's mean
	Direction float64 `json:"direction"` // of its projection on the class's first principal axis
	Radius    float64 `json:"radius"`    // for scale: the root mean square of that distance
}

// Lipschitz certifies an upper bound from the weights, and measures a lower one at seeded points.
func (g *Generator) Lipschitz(ctx context.Context, seed uint64) (*Lipschitz, error) {
	result := &Lipschitz{}
	worst := -1.0
	for _, n := range g.networks {
		c, err := certify(ctx, n)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", n.name, err)
		}
		if bound := c.bounds[n.model.Outputs[0].Name]; bound > worst {
			worst, result.Layers, result.NoBound = bound, c.layers, c.noBound
		}
	}
	result.Upper = finite(roundUp(worst))
	var err error
	if result.Lower, err = g.steepest(ctx, seed); err != nil {
		return nil, err
	}
	if result.Spread, err = g.spread(ctx, seed); err != nil {
		return nil, err
	}
	return result, nil
}

// roundUp keeps a bound true when it is printed with four digits.
func roundUp(x float64) float64 {
	if x == 0 || math.IsInf(x, 1) {
		return x
	}
	unit := math.Pow10(int(math.Floor(math.Log10(x))) - 3)
	rounded, _ := strconv.ParseFloat(fmt.Sprintf("%.4g", math.Ceil(x/unit)*unit), 64)
	return rounded
}
