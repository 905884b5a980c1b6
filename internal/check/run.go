package check

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"runtime"
	"sync"
	"sync/atomic"

	"github.com/dustin/go-humanize"

	"github.com/lockstep/lockstep/internal/base/memory"
	"github.com/lockstep/lockstep/internal/base/terminal"
	"github.com/lockstep/lockstep/linearize"
)

// smallFile is the size up to which files are checked side by side.
const smallFile = 1 << 20

var errOutOfTime = errors.New("out of time")

// Run checks histories. Its Status may be asked from another goroutine.
type Run struct {
	Options
	// machine is held alone by a check that may need all the memory.
	machine sync.RWMutex
	latest  atomic.Pointer[job]
	// severalFiles says that each history may turn out to be a part of another's run.
	severalFiles bool
}

// job is one input being checked.
type job struct {
	*input
	// checking says that a client history has been read, and progress counts.
	checking atomic.Bool
	progress linearize.Progress
}

func (r *Run) start(in *input) *job {
	j := &job{input: in}
	r.latest.Store(j)
	return j
}

// Status says how far the latest check has come.
func (r *Run) Status() string {
	j := r.latest.Load()
	switch {
	case j == nil:
		return ""
	case j.checking.Load():
		return fmt.Sprintf("%s of %s operations checked  %s",
			terminal.Count(j.progress.Done.Load()), terminal.Count(j.progress.Total.Load()), j.path)
	case j.regular:
		return fmt.Sprintf("%s of %s read  %s", humanize.Bytes(uint64(j.read.Load())), humanize.Bytes(uint64(j.size)), j.path)
	default:
		return fmt.Sprintf("%s read  %s", humanize.Bytes(uint64(j.read.Load())), j.path)
	}
}

// Each judges every file as a history of its own, and yields the results in order.
func (r *Run) Each(ctx context.Context, paths []string) iter.Seq[*Result] {
	r.severalFiles = len(paths) > 1
	return refuseSeparateLogs(r.eachAlone(ctx, paths))
}

func (r *Run) eachAlone(ctx context.Context, paths []string) iter.Seq[*Result] {
	return func(yield func(*Result) bool) {
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		// The one being waited for is running too.
		pending := make(chan chan *Result, runtime.GOMAXPROCS(0)-1)
		go func() {
			defer close(pending)
			for _, path := range paths {
				result := make(chan *Result, 1)
				pending <- result
				go func() { result <- r.file(ctx, newInput(path), len(paths) > 1) }()
			}
		}()
		wanted := true
		for result := range pending {
			if wanted = wanted && yield(<-result); !wanted {
				cancel()
			}
		}
	}
}

// file tries a small file beside others, and again alone if their memory may
// be what left it undecided.
func (r *Run) file(ctx context.Context, in *input, share bool) *Result {
	if share && in.regular && in.size <= smallFile {
		r.machine.RLock()
		result, limit := r.judge(ctx, in)
		r.machine.RUnlock()
		if result.Reason == "" || errors.Is(limit, errOutOfTime) {
			return result
		}
	}
	r.machine.Lock()
	defer r.machine.Unlock()
	result, _ := r.judge(ctx, in)
	return result
}

// judge also returns the limit that was met, if any.
func (r *Run) judge(ctx context.Context, in *input) (*Result, error) {
	result := &Result{File: in.path, Violations: []Violation{}}
	limited, stop := r.limit(ctx)
	defer stop()
	if limited.Err() != nil {
		result.stopped(limited, limited.Err())
		return result, limited.Err()
	}
	j := r.start(in)
	text, closeText := in.open(limited)
	defer closeText()
	if head, err := headOf(text); err != nil {
		result.stopped(limited, err)
	} else {
		r.judgeByKind(limited, j, head, text, result)
	}
	return result, context.Cause(limited)
}

// limit returns a context that ends when time or memory runs out.
func (o Options) limit(ctx context.Context) (context.Context, func()) {
	stopClock, stopGuard := func() {}, func() {}
	ctx, cancel := context.WithCancel(ctx)
	if o.Timeout > 0 {
		ctx, stopClock = context.WithTimeoutCause(ctx, o.Timeout, fmt.Errorf("%w (the limit is %v)", errOutOfTime, o.Timeout))
	}
	if o.Memory > 0 {
		ctx, stopGuard = memory.WithLimit(ctx, o.Memory)
	}
	return ctx, func() {
		stopGuard()
		stopClock()
		cancel()
	}
}
