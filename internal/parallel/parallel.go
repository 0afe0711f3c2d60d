// Package parallel spreads independent pieces of work over the cores.
package parallel

import (
	"runtime"
	"sync"
	"sync/atomic"
)

// For calls do(i) for each i in [0, n), on up to GOMAXPROCS goroutines.
// A caller whose pieces don't depend on the number of cores gets the same result on any machine.
// A panic in any piece is raised again on the caller's goroutine, where it can be recovered.
func For(n int, do func(i int)) {
	var next atomic.Int64
	var failure atomic.Pointer[any]
	work := func() {
		defer func() {
			if cause := recover(); cause != nil {
				next.Store(int64(n))
				failure.CompareAndSwap(nil, &cause)
			}
		}()
		for i := int(next.Add(1)) - 1; i < n; i = int(next.Add(1)) - 1 {
			do(i)
		}
	}
	var others sync.WaitGroup
	for range min(n, runtime.GOMAXPROCS(0)) - 1 {
		others.Go(work)
	}
	work()
	others.Wait()
	if cause := failure.Load(); cause != nil {
		panic(*cause)
	}
}
