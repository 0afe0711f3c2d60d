//go:build !unix

package simd

import "pgregory.net/rapid"

func guarded[T Float](_ *rapid.T, n int) []T { return make([]T, n) }
