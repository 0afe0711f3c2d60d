//go:build unix

package simd

import (
	"os"
	"unsafe"

	"golang.org/x/sys/unix"
	"pgregory.net/rapid"
)

// guarded returns n elements that end where a page begins that can't be touched.
func guarded[T Float](t *rapid.T, n int) []T {
	page, size := os.Getpagesize(), n*sizeOf[T]()
	end := ceilDiv(size, page) * page
	memory, err := unix.Mmap(-1, 0, end+page, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_ANON|unix.MAP_PRIVATE)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = unix.Munmap(memory) })
	if err := unix.Mprotect(memory[end:], unix.PROT_NONE); err != nil {
		t.Fatal(err)
	}
	return unsafe.Slice((*T)(unsafe.Pointer(&memory[end-size])), n)
}
