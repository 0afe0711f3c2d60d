// Package memory refuses work that can't fit a container's memory, before the kernel kills the process for it.
package memory

import "fmt"

// Limit is the most bytes that the process may hold, or 0 for no limit. The command sets it once, as it starts.
var Limit int64

// A LimitError says that some work needs more memory than there is.
type LimitError struct {
	What          string
	Needed, Limit int64
}

func (e *LimitError) Error() string {
	return fmt.Sprintf("%s would take at least %d MB of memory, and this container is limited to %d MB", e.What, e.Needed/1e6, e.Limit/1e6)
}

// Check returns a [*LimitError] if the bytes exceed the limit. Callers give a lower bound, so that nothing that fits is refused.
func Check(bytes int64, what string) error {
	if Limit > 0 && bytes > Limit {
		return &LimitError{what, bytes, Limit}
	}
	return nil
}
