package fuzz

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"runtime/debug"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/lockstep/lockstep/spec"
)

// Go can't interrupt a goroutine, so runs are played on one of their own while the caller
// watches. A goroutine that is stuck is left behind, with its Run. A new Run then plays the
// same script up to the call that never returned, to get the story and the schedule.

const (
	// defaultHangTimeout is far below the minute after which `go test -fuzz` kills a worker.
	defaultHangTimeout = 5 * time.Second
	// The watcher counts ticks rather than time, so that a suspended process is not taken for hung.
	watchTick = 100 * time.Millisecond
	// ticksAfterInterrupt is how long a call may take once the context has ended.
	ticksAfterInterrupt = 5
	// maxEffects stops a handler that loops over its effects before it uses up the memory.
	maxEffects = 1 << 20
	// maxStackLines is how much of a stack a report shows.
	maxStackLines = 40
)

var (
	errInterrupted = errors.New("interrupted inside a handler")
	errOutOfTime   = errors.New("the run was stopped, since its time was up")
	errStopped     = errors.New("the run was stopped before a call that hangs")
)

// watchdog is what a run shares with the goroutine that watches it.
type watchdog struct {
	hangTimeout time.Duration
	// playing is the script of the run under way, or nil while nothing is watched.
	playing atomic.Pointer[script]
	// calls counts the run's calls of the system's code. Setup is call 0.
	calls atomic.Int64
	// givenUp tells a handler that returns after all that nobody is waiting any more.
	givenUp atomic.Bool
	// outOfTime is set when the time of a campaign, or of one input of Go's, is up. It ends a run that is interruptible,
	// since a long run of a slow system can take seconds.
	outOfTime     atomic.Bool
	interruptible bool
	// stopAtCall, if not 0, ends the run just before that call.
	stopAtCall int64
	// stacks is what a driver has to show of goroutines that have leaked or are stuck.
	stacks string
}

func (w *watchdog) beginWatching(s script) {
	w.calls.Store(0)
	w.playing.Store(&s)
}

func (w *watchdog) endWatching() { w.playing.Store(nil) }

// unwatched does work of the simulator's own that may rightly take long.
func (w *watchdog) unwatched(work func()) {
	defer w.playing.Store(w.playing.Swap(nil))
	work()
}

// playUnlessOutOfTime returns errOutOfTime for a run that has been stopped.
func (r *Run) playUnlessOutOfTime(s script) (spec.Verdict, error) {
	r.interruptible = true
	defer func() { r.interruptible = false }()
	return r.play(s)
}

// beginCall comes before each call of a handler, and before the checks at the end.
func (r *Run) beginCall() {
	if r.calls.Add(1) == r.stopAtCall || r.givenUp.Load() {
		r.Abandon(errStopped)
	}
	if r.interruptible && r.outOfTime.Load() && !r.hasFailed() {
		r.Abandon(errOutOfTime)
	}
}

func (r *Run) abandonEndlessHandler() {
	hang := &hangError{system: r.system, call: r.calls.Load(), how: "after a million effects", stack: trimStack(string(debug.Stack()))}
	if playing := r.playing.Load(); playing != nil {
		hang.script = *playing
	}
	r.Abandon(hang)
}

// hangError says that a call of the system's code never returned.
type hangError struct {
	system string
	script script
	call   int64
	// how completes the words "has not returned".
	how, stack string
}

func (h *hangError) Error() string {
	return fmt.Sprintf("%s hangs: this call has not returned %s:\n%s", h.system, h.how, h.stack)
}

// watch runs work on a new goroutine. If it returns a *hangError or errInterrupted,
// that goroutine may still be running, and r must not be used again.
func (r *Run) watch(ctx context.Context, work func() error) error {
	if r.hangTimeout < 0 {
		return work()
	}
	header, done := make(chan string, 1), make(chan error, 1)
	go func() {
		err := errors.New(r.system + " has ended the simulator's goroutine, as t.Fatal does: use Violate or Abandon")
		defer func() { done <- err }()
		header <- goroutineHeader()
		err = work()
	}()
	goroutine := sync.OnceValue(func() string { return <-header })
	ticker := time.NewTicker(watchTick)
	defer ticker.Stop()
	var playing *script
	var call int64
	for stalled := 0; ; stalled++ {
		select {
		case err := <-done:
			return err
		case <-ticker.C:
		}
		switch nowPlaying, nowCall := r.playing.Load(), r.calls.Load(); {
		case nowPlaying == nil || nowPlaying != playing || nowCall != call:
			playing, call, stalled = nowPlaying, nowCall, 0
		case time.Duration(stalled)*watchTick >= r.hangTimeout:
			stack := r.stackOf(goroutine())
			// A call that has returned meanwhile has left no stack to show, and is no hang.
			if r.playing.Load() != playing || r.calls.Load() != call {
				continue
			}
			r.givenUp.Store(true)
			return &hangError{r.system, *playing, call, fmt.Sprint("within ", r.hangTimeout), stack}
		case ctx.Err() != nil && stalled >= ticksAfterInterrupt:
			r.givenUp.Store(true)
			return errInterrupted
		}
	}
}

// goroutineHeader returns how the stack of the calling goroutine begins, such as "goroutine 7 [".
func goroutineHeader() string {
	var start [32]byte
	header, _, _ := strings.Cut(string(start[:runtime.Stack(start[:], false)]), "[")
	return header + "["
}

func (r *Run) stackOf(header string) string {
	if r.driver != nil {
		return r.driver.Stacks()
	}
	all := make([]byte, 16<<20)
	for stack := range strings.SplitSeq(string(all[:runtime.Stack(all, true)]), "\n\n") {
		if strings.HasPrefix(stack, header) {
			return trimStack(stack)
		}
	}
	return ""
}

// trimStack leaves out the simulator's frames below a handler.
func trimStack(stack string) string {
	var kept []string
	for line := range strings.Lines(stack) {
		if strings.Contains(line, "/internal/base/host.(*Host") || len(kept) == maxStackLines {
			break
		}
		kept = append(kept, line)
	}
	return strings.Join(kept, "")
}

// report plays the run that hung up to the call that never returned. A hang
// outside any node, as in Setup, says nothing about the protocol and stays an error.
func (h *hangError) report(ctx context.Context, target Target) (Report, error) {
	if h.call == 0 {
		return Report{}, h
	}
	reports := make(chan Report, 1)
	err := withOpenTarget(ctx, target, func(r *Run) error {
		r.stopAtCall = h.call
		if _, err := r.playRecorded(h.script); !errors.Is(err, errStopped) || r.current.node == none {
			return h
		}
		r.violations = nil
		if node := r.nodes[r.current.node]; node.hidden {
			r.Violate(Hang, "a goroutine that a timer woke has not blocked again %s", h.how)
		} else {
			r.Violate(Hang, "%s has not returned from %s %s", node.name, r.currentInput(), h.how)
		}
		report := r.report(spec.Invalid)
		report.Stack = h.stack
		reports <- report
		return nil
	})
	if err != nil {
		return Report{}, h
	}
	return <-reports, nil
}

// currentInput describes what the current node is about to be given, from the story's last line.
func (r *Run) currentInput() string {
	if r.current.do == restart {
		return "its start"
	}
	line := r.story[len(r.story)-1]
	if r.current.do == timeout {
		return fmt.Sprintf("the timer [%s]", line.Text)
	}
	return fmt.Sprintf("the message [%s] from %s", line.Text, line.Peer)
}

// withOpenTarget opens a target for as long as work takes, and watches it.
func withOpenTarget(ctx context.Context, target Target, work func(r *Run) error) error {
	r, err := target.open()
	if err != nil {
		return err
	}
	err = r.watch(ctx, func() error { return work(r) })
	return errors.Join(err, r.close())
}

// reportOn is withOpenTarget for work that makes a report. It reports a hang too.
func reportOn(ctx context.Context, target Target, work func(r *Run) (Report, error)) (Report, error) {
	reports := make(chan Report, 1)
	err := withOpenTarget(ctx, target, func(r *Run) error {
		report, err := work(r)
		reports <- report
		return err
	})
	if stuck, ok := errors.AsType[*hangError](err); ok {
		return stuck.report(ctx, target)
	}
	select {
	case report := <-reports:
		return report, err
	default:
		return Report{}, err
	}
}
