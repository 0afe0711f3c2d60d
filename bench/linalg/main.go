// Command linalg prints the seconds that one operation of internal/linalg takes. bench/linalg.py runs it.
package main

import (
	"flag"
	"fmt"
	"log"
	"math/rand/v2"
	"slices"
	"time"

	"gonum.org/v1/gonum/mat"

	"github.com/rmtfeat/rmtfeat/internal/linalg"
)

func main() {
	name := flag.String("operation", "product", "product, cholesky, eigenvectors or eigenvalues")
	n := flag.Int("order", 512, "the order of the matrix")
	flag.Parse()

	x, rng := mat.NewDense(*n, *n, nil), rand.New(rand.NewPCG(0, 0))
	x.Apply(func(int, int, float64) float64 { return rng.NormFloat64() }, x)
	y, a := mat.DenseCopyOf(x), linalg.Gram(1, x)
	operation, ok := map[string]func() error{
		"product":      func() error { linalg.Mul(x, y); return nil },
		"cholesky":     func() error { _, err := linalg.NewCholesky(a, 1); return err },
		"eigenvectors": func() error { _, _, err := linalg.Eigen(a); return err },
		"eigenvalues":  func() error { _, err := linalg.Eigenvalues(a); return err },
	}[*name]
	if !ok {
		log.Fatalf("unknown operation %q", *name)
	}
	var times []float64
	for start := time.Now(); time.Since(start) < time.Second/2; {
		before := time.Now()
		if err := operation(); err != nil {
			log.Fatal(err)
		}
		times = append(times, time.Since(before).Seconds())
	}
	slices.Sort(times)
	fmt.Println(times[(len(times)-1)/2])
}
