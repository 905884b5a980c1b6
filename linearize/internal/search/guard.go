package search

import (
	"context"
	"fmt"
	"runtime"
	"sync/atomic"

	"github.com/dustin/go-humanize"

	"github.com/lockstep/lockstep/internal/base/memory"
)

// Guard stops work that has run out of time or memory. It is safe for concurrent use.
type Guard struct {
	ctx      context.Context
	limit    int64
	ticks    atomic.Uint32
	baseline atomic.Int64 // taken at the first look, which a tiny check never reaches
	err      atomic.Pointer[error]
}

// NewGuard lets the heap grow by limit bytes. Zero means a third of all memory,
// which leaves room for a large slice to be copied as it grows.
func NewGuard(ctx context.Context, limit int64) *Guard {
	g := &Guard{ctx: ctx, limit: limit}
	g.checkContext()
	return g
}

// Stopped is called for each step of work. Once true, it stays true.
func (g *Guard) Stopped() bool {
	if ticks := g.ticks.Add(1); ticks%64 == 0 {
		g.checkContext()
		if ticks%1024 == 0 {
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
	limit, heap := g.limit, memory.Heap()
	if limit == 0 {
		limit = int64(memory.Total() / 3)
	}
	if g.baseline.CompareAndSwap(0, heap) || heap-g.baseline.Load() <= limit || g.Err() != nil {
		return
	}
	// Stopping a little short of the limit avoids collecting over and over just below it.
	if runtime.GC(); memory.Heap()-g.baseline.Load() > limit/4*3 {
		g.stop(fmt.Errorf("out of memory (the limit is %s)", humanize.Bytes(uint64(limit))))
	}
}
