// Package parallel spreads independent pieces of work over the cores.
package parallel

import (
	"cmp"
	"context"
	"fmt"
	"runtime"
	"runtime/debug"
	"sync"
	"sync/atomic"
)

// For calls do(i) for each i in [0, n), on up to GOMAXPROCS goroutines.
// A caller whose pieces don't depend on the number of cores gets the same result on any machine.
// A panic in any piece is raised again on the caller's goroutine, as a [*PanicError].
func For(n int, do func(i int)) {
	var next atomic.Int64
	var failure atomic.Pointer[PanicError]
	work := func() {
		defer func() {
			if cause := recover(); cause != nil {
				next.Store(int64(n))
				failure.CompareAndSwap(nil, Recovered(cause))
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
		panic(cause)
	}
}

// Try is [For] for pieces that can fail. No piece starts after one has failed or the context has ended,
// and the first such error is returned. It is not errgroup, whose panics can't reach the caller.
func Try(ctx context.Context, n int, do func(i int) error) error {
	work, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	For(n, func(i int) {
		if work.Err() != nil {
			return
		}
		if err := do(i); err != nil {
			fail(err)
		}
	})
	return cmp.Or(ctx.Err(), context.Cause(work))
}

// A PanicError is a panic together with the stack of the goroutine on which it began.
type PanicError struct {
	Value any
	Stack []byte
}

// Recovered records what recover returned. The deferred function must call it, while the stack is still there.
func Recovered(cause any) *PanicError {
	if earlier, ok := cause.(*PanicError); ok {
		return earlier
	}
	return &PanicError{cause, debug.Stack()}
}

func (p *PanicError) Error() string { return fmt.Sprintf("%v\n\n%s", p.Value, p.Stack) }

// Unwrap returns the value of the panic if that is an error.
func (p *PanicError) Unwrap() error {
	err, _ := p.Value.(error)
	return err
}

// Counter returns a function that any goroutine calls when it has finished one of so many pieces. That passes the
// count to progress, one call at a time. Progress may be nil.
func Counter(progress func(stage string, done, total int), stage string, total int) func() {
	var mutex sync.Mutex
	done := 0
	return func() {
		mutex.Lock()
		defer mutex.Unlock()
		if done++; progress != nil {
			progress(stage, done, total)
		}
	}
}
