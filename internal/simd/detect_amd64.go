//go:build !noasm

package simd

import "golang.org/x/sys/cpu"

func detect() (sets []*kernelSet) {
	if !cpu.X86.HasAVX512VNNI { // without it, a product of pairs takes two instructions, as it does in float32
		avx512.tile16 = nil
	}
	if cpu.X86.HasAVX512F && cpu.X86.HasAVX512DQ && cpu.X86.HasAVX512BW {
		sets = append(sets, &avx512)
	}
	if cpu.X86.HasAVX2 && cpu.X86.HasFMA && cpu.X86.HasBMI1 {
		sets = append(sets, &avx2)
	}
	return sets
}
