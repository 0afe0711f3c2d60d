package simd

import "golang.org/x/sys/unix"

// preferHugePages spares large buffers most of their page faults and TLB misses. It is only advice.
func preferHugePages(pages []byte) { _ = unix.Madvise(pages, unix.MADV_HUGEPAGE) }
