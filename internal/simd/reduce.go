package simd

import "math"

type reductionKernel func(result, x, y *float32, numBlocks int, start float32)

// Reducer folds rows into numbers. Each goroutine needs its own.
type Reducer struct {
	lanes [16]float32
}

// fold runs a kernel on the whole blocks of x, and returns its lanes and the number of elements that it took.
func (r *Reducer) fold(kernel reductionKernel, x, y []float32, start float32) (lanes []float32, taken int) {
	block := 4 * Lanes()
	if kernel == nil || len(x) < block {
		return nil, 0
	}
	kernel(&r.lanes[0], &x[0], &y[:len(x)][0], len(x)/block, start)
	return r.lanes[:Lanes()], len(x) / block * block
}

func total(values []float32) (sum float32) {
	for _, v := range values {
		sum += v
	}
	return sum
}

// Sum returns Σ x.
func (r *Reducer) Sum(x []float32) float32 {
	lanes, taken := r.fold(active.sum32, x, x, 0)
	return total(lanes) + total(x[taken:])
}

// Dot returns Σ x·y.
func (r *Reducer) Dot(x, y []float32) float32 {
	lanes, taken := r.fold(active.dot32, x, y, 0)
	sum := total(lanes)
	for i := taken; i < len(x); i++ {
		sum += x[i] * y[i]
	}
	return sum
}

// Max returns the largest element that isn't NaN.
func (r *Reducer) Max(x []float32) float32 {
	largest := float32(math.Inf(-1))
	lanes, taken := r.fold(active.max32, x, x, largest)
	for _, values := range [2][]float32{lanes, x[taken:]} {
		for _, v := range values {
			if v > largest {
				largest = v
			}
		}
	}
	return largest
}
