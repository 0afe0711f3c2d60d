//go:build !noasm

package simd

func detect() []*kernelSet { return []*kernelSet{&neon} }
