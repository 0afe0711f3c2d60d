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
	var err error
	operation, ok := map[string]func(){
		"product":      func() { linalg.Mul(x, y) },
		"cholesky":     func() { _, err = linalg.NewCholesky(a, 1) },
		"eigenvectors": func() { _, _, err = linalg.Eigen(a) },
		"eigenvalues":  func() { _, err = linalg.Eigenvalues(a) },
	}[*name]
	if !ok {
		log.Fatalf("unknown operation %q", *name)
	}
	var times []float64
	for start := time.Now(); time.Since(start) < time.Second/2; {
		before := time.Now()
		if operation(); err != nil {
			log.Fatal(err)
		}
		times = append(times, time.Since(before).Seconds())
	}
	slices.Sort(times)
	fmt.Println(times[(len(times)-1)/2])
}
