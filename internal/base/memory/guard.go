package memory

import (
	"context"
	"errors"
	"fmt"
	"math"
	"runtime"
	"time"

	"github.com/dustin/go-humanize"
)

// ErrExceeded says that a search has reached its limit of memory.
var ErrExceeded = errors.New("out of memory")

// DefaultLimit suits a search that lives in the Go heap. A third of all memory
// leaves room for garbage, and for a large slice to be copied as it grows.
func DefaultLimit() uint64 { return Total() / 3 }

// Guard holds a search to a limit. It is safe for concurrent use.
type Guard struct {
	limit, heapAtStart int64
}

// NewGuard returns a guard that lets the heap grow by limit bytes from now on.
func NewGuard(limit uint64) Guard {
	return Guard{limit: int64(min(limit, math.MaxInt)), heapAtStart: Heap()}
}

// Left is how many more bytes the limit allows. Garbage counts as used.
func (g Guard) Left() int64 { return g.limit - max(0, Heap()-g.heapAtStart) }

// Check fails if the live heap and so many bytes outside it pass the limit.
//
// Garbage does not count, so it collects before it fails. If that leaves less than a
// tenth of the limit free it fails too, since the search would do little but collect.
func (g Guard) Check(outsideHeap int64) error {
	if g.Left() >= outsideHeap {
		return nil
	}
	runtime.GC()
	if g.Left()-outsideHeap >= g.limit/10 {
		return nil
	}
	return g.Exceeded()
}

// Exceeded is the error that Check returns. It wraps [ErrExceeded].
func (g Guard) Exceeded() error {
	return fmt.Errorf("%w (the limit is %s)", ErrExceeded, humanize.Bytes(uint64(g.limit)))
}

const pollPeriod = 10 * time.Millisecond

// WithLimit returns a context that ends, with [ErrExceeded] as its cause, when the
// whole heap passes the limit. The caller must call stop.
func WithLimit(ctx context.Context, limit uint64) (limited context.Context, stop func()) {
	ctx, cancel := context.WithCancelCause(ctx)
	guard := Guard{limit: int64(min(limit, math.MaxInt))}
	go func() {
		for poll := time.Tick(pollPeriod); ; {
			select {
			case <-ctx.Done():
				return
			case <-poll:
				if err := guard.Check(0); err != nil {
					cancel(err)
				}
			}
		}
	}()
	return ctx, func() { cancel(nil) }
}
