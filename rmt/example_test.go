package rmt_test

import (
	"context"
	"fmt"
	"log"

	"gonum.org/v1/gonum/mat"

	"github.com/rmtfeat/rmtfeat/rmt"
)

// Two classes at ±μ, with ‖μ‖ = 2 and white noise, in 100 dimensions: what will 300 samples show?
func Example() {
	const p = 100
	means, white := mat.NewDense(2, p, nil), mat.NewSymDense(p, nil)
	means.SetCol(0, []float64{2, -2})
	for i := range p {
		white.SetSym(i, i, 1)
	}
	mixture, err := rmt.NewMixture(means, []*mat.SymDense{white, white}, []int{150, 150})
	if err != nil {
		log.Fatal(err)
	}
	resolvents, err := mixture.Resolvents(context.Background(), 1)
	if err != nil {
		log.Fatal(err)
	}
	spectrum, err := mixture.Spectrum()
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("δ(1) = %.2f\n", resolvents[0].Delta)
	fmt.Printf("the bulk ends at %.1f\n", spectrum.Edge)
	fmt.Printf("a spike at %.1f, with alignment %.2f\n", spectrum.Spikes[0].Value, spectrum.Spikes[0].Alignment)
	// Output:
	// δ(1) = [0.30 0.30]
	// the bulk ends at 7.4
	// a spike at 16.2, with alignment 0.78
}
