// Rmtfeat chooses, explains and guards the features that a neural network makes of a folder of images.
//
// Run "rmtfeat demo" for a first report, and "rmtfeat --help" for the commands.
package main

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"os/signal"
	"runtime/debug"
	"strings"
	"syscall"
	"time"

	"github.com/KimMachineGun/automemlimit/memlimit"
	"github.com/spf13/cobra"

	"github.com/rmtfeat/rmtfeat/internal/atomicfile"
	"github.com/rmtfeat/rmtfeat/internal/memory"
	"github.com/rmtfeat/rmtfeat/internal/parallel"
)

// The exit codes.
const (
	exitSuccess     = 0
	exitCheckFailed = 1
	exitError       = 2
)

// errCheckFailed ends a command with exitCheckFailed. The command has already said why.
var errCheckFailed = errors.New("the check failed")

// gracePeriod is how long a command has to stop by itself after a signal. Some steps, such as an
// eigendecomposition, can't be interrupted.
const gracePeriod = time.Second

// heapFloor keeps a small heap from being collected after every other image. It is never touched, so it takes no memory.
var heapFloor []byte //nolint:unused // Only the collector reads it.

func main() {
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(20) // The heap is a few large matrices, which cost nothing to scan.
		heapFloor = make([]byte, 48<<20)
	}
	if limit, err := memlimit.FromCgroup(); err == nil && limit < math.MaxInt64 {
		memory.Limit = int64(limit)
		_, _ = memlimit.Set() // The collector then works harder near the limit. GOMEMLIMIT overrides it.
	}
	os.Exit(run(interruptible(), rootCommand()))
}

// interruptible returns a context that a signal cancels. The process then ends, with nothing half
// written, after the grace period or at a second signal.
func interruptible() context.Context {
	ctx, cancel := context.WithCancel(context.Background())
	signals := make(chan os.Signal, 2)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	go func() {
		<-signals
		cancel()
		select {
		case <-signals:
		case <-time.After(gracePeriod):
		}
		atomicfile.Abandon(func() {
			status.notef("rmtfeat: interrupted")
			os.Exit(exitError)
		})
	}()
	return ctx
}

// run executes the command line, prints what went wrong, if anything, and returns the exit code.
func run(ctx context.Context, root *cobra.Command) int {
	err := execute(ctx, root)
	status.endProgress()
	switch {
	case err == nil:
		return exitSuccess
	case errors.Is(err, errCheckFailed):
		return exitCheckFailed
	case errors.Is(err, context.Canceled):
		err = errors.New("interrupted")
	}
	prefix := "rmtfeat: "
	for line := range strings.SplitSeq(strings.TrimSpace(explain(err)), "\n") {
		printf(root.ErrOrStderr(), "%s%s\n", prefix, strings.ReplaceAll(line, "\t", "  "))
		prefix = ""
	}
	return exitError
}

// execute turns a panic into an error, which keeps its stack.
func execute(ctx context.Context, root *cobra.Command) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("internal error: %s\nThis is a bug in rmtfeat: please report it, with the lines above", parallel.Recovered(cause).Error())
		}
	}()
	return root.ExecuteContext(ctx)
}
