// Rmtfeat chooses, explains and guards the features that a neural network makes of a folder of images.
//
// Run "rmtfeat demo" for a first report, and "rmtfeat --help" for the commands.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime/debug"
	"strings"
	"syscall"

	"github.com/spf13/cobra"
)

// The exit codes.
const (
	exitSuccess     = 0
	exitCheckFailed = 1
	exitError       = 2
)

// errCheckFailed ends a command with exitCheckFailed. The command has already said why.
var errCheckFailed = errors.New("the check failed")

func main() {
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(50) // The heap is a few large matrices, which cost nothing to scan.
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // A second Ctrl-C ends the process at once.
	os.Exit(run(ctx, rootCommand()))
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

// execute turns a panic into an error. GOTRACEBACK brings the stack trace back.
func execute(ctx context.Context, root *cobra.Command) (err error) {
	if os.Getenv("GOTRACEBACK") == "" {
		defer func() {
			if cause := recover(); cause != nil {
				err = fmt.Errorf("internal error: %v\nThis is a bug: please report it, with the output under GOTRACEBACK=all", cause)
			}
		}()
	}
	return root.ExecuteContext(ctx)
}
