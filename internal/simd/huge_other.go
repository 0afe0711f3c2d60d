//go:build !linux

package simd

func preferHugePages([]byte) {}
