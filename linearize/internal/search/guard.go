package search

import (
	"cmp"
	"context"
	"sync"
	"sync/atomic"

	"github.com/lockstep/lockstep/internal/base/memory"
)

// Guard stops work that has run out of time or memory. It is safe for concurrent use.
type Guard struct {
	ctx   context.Context
	ticks atomic.Uint32
	err   atomic.Pointer[error]

	limit uint64
	// heap is made at the first look, which a tiny check never reaches.
	heap      memory.Guard
	firstLook sync.Once
}

// The steps of work between two looks at the context, and at the heap.
const contextPeriod, memoryPeriod = 64, 1024

// NewGuard lets the heap grow by limit bytes, or by the default limit if that is zero.
func NewGuard(ctx context.Context, limit int64) *Guard {
	g := &Guard{ctx: ctx, limit: uint64(limit)}
	g.checkContext()
	return g
}

// Stopped is called for each step of work. Once true, it stays true.
func (g *Guard) Stopped() bool {
	if ticks := g.ticks.Add(1); ticks%contextPeriod == 0 {
		g.checkContext()
		if ticks%memoryPeriod == 0 {
			g.checkMemory()
		}
	}
	return g.err.Load() != nil
}

// Err says why work has stopped, or is nil.
func (g *Guard) Err() error {
	if err := g.err.Load(); err != nil {
		return *err
	}
	return nil
}

func (g *Guard) stop(err error) { g.err.CompareAndSwap(nil, &err) }

func (g *Guard) checkContext() {
	if g.ctx.Err() != nil {
		g.stop(context.Cause(g.ctx))
	}
}

func (g *Guard) checkMemory() {
	g.firstLook.Do(func() { g.heap = memory.NewGuard(cmp.Or(g.limit, memory.DefaultLimit())) })
	if g.Err() != nil {
		return
	}
	if err := g.heap.Check(0); err != nil {
		g.stop(err)
	}
}
