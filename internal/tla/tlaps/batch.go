package tlaps

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/lockstep/lockstep/internal/tla/specs"
	"github.com/lockstep/lockstep/spec"
)

// maxAtOnce bounds the memory of a batch, since TLAPS can take a gigabyte for one module.
const maxAtOnce = 4

// Batch is some modules that are being proved. TLAPS spends most of its time on
// one core, reading and translating, so several modules are checked at once.
type Batch struct {
	jobs    map[string]*job
	cancel  context.CancelFunc
	workers sync.WaitGroup
	// finished counts the modules that are done, and proved the obligations.
	finished, proved atomic.Int64
}

type job struct {
	proof Proof
	// done is closed when report and err are set.
	done   chan struct{}
	report Report
	err    error
}

// Start begins to prove the modules and all that they use, each once. With
// keepFresh, a module whose record is fresh and valid is not proved again.
func (r Runner) Start(ctx context.Context, suite specs.Suite, proofs []Proof, keepFresh bool) (*Batch, error) {
	b := &Batch{jobs: map[string]*job{}}
	for _, p := range proofs {
		for _, name := range append([]string{p.Name}, p.Uses...) {
			if b.jobs[name] != nil {
				continue
			}
			module, err := ReadProof(suite, name)
			if err != nil {
				return nil, err
			}
			b.jobs[name] = &job{proof: module, done: make(chan struct{})}
		}
	}
	queue := make(chan *job, len(b.jobs))
	for _, j := range slices.SortedFunc(maps.Values(b.jobs), longestFirst) {
		queue <- j
	}
	close(queue)
	ctx, b.cancel = context.WithCancel(ctx)
	r.onProved = func() { b.proved.Add(1) }
	for range min(runtime.GOMAXPROCS(0), maxAtOnce) {
		b.workers.Go(func() {
			for j := range queue {
				j.report, j.err = r.proveOrKeep(ctx, j.proof, keepFresh)
				b.finished.Add(1)
				close(j.done)
			}
		})
	}
	return b, nil
}

func (r Runner) proveOrKeep(ctx context.Context, p Proof, keepFresh bool) (Report, error) {
	if keepFresh {
		if report, err := p.Recorded(); err == nil && report.Verdict == spec.Valid {
			return report, nil
		}
	}
	return r.Prove(ctx, p)
}

// longestFirst counts the modules that each uses, since TLAPS reads them all again.
func longestFirst(a, b *job) int {
	return cmp.Or(cmp.Compare(len(b.proof.Uses), len(a.proof.Uses)), cmp.Compare(a.proof.Name, b.proof.Name))
}

// Wait returns the outcome for one module of the batch, whatever becomes of those that it uses.
func (b *Batch) Wait(p Proof) (Report, error) {
	j := b.jobs[p.Name]
	if j == nil || !maps.Equal(j.proof.Sources, p.Sources) {
		return Report{Proof: p, Problem: "it or one of its modules has changed since TLAPS was started"}, nil
	}
	<-j.done
	return j.report, j.err
}

// Progress says how far the batch has got.
func (b *Batch) Progress() string {
	return fmt.Sprintf("%d of %d modules, %d obligations", b.finished.Load(), len(b.jobs), b.proved.Load())
}

// Stop ends what is still running, and waits for that.
func (b *Batch) Stop() {
	b.cancel()
	b.workers.Wait()
}
