package service

import (
	"context"
	"fmt"
	"strconv"
	"time"

	"github.com/lockstep/lockstep/spec"
)

// These are shared by the workloads.
const (
	auditName spec.Node = "audit"
	// maxClients and maxOperations bound a run of the usual length.
	maxClients    = 3
	maxOperations = 3
	// pauseAfterError keeps a client from using up its operations on a server that is down.
	pauseAfterError = 100 * time.Millisecond
)

func clientName(index int) spec.Node { return spec.Node("client" + strconv.Itoa(index+1)) }

// drawPlans draws the operations of minClients or more clients. It draws them in the
// order in which they are done, so that a shorter run is the start of a longer one.
func drawPlans[Op any](c *Cluster, minClients, maxLength int, draw func() Op) [][]Op {
	plans := make([][]Op, minClients+c.Draw(maxClients))
	for i := range (len(plans) + c.Draw(maxOperations)) * min(c.Length(), maxLength) {
		plans[i%len(plans)] = append(plans[i%len(plans)], draw())
	}
	return plans
}

// consult is Record, but waits for the call. It is for clients, which hold no mutex meanwhile.
func (n *Node) consult(note func()) {
	done := make(chan struct{})
	n.Record(func() {
		note()
		n.world.consulted = append(n.world.consulted, done)
	})
	select {
	case <-done:
	case <-n.ctx.Done():
	}
}

// pause reports false if ctx ends first.
func pause(ctx context.Context, span time.Duration) bool {
	select {
	case <-time.After(span):
		return true
	case <-ctx.Done():
		return false
	}
}

// backoff is a series of growing pauses.
type backoff struct {
	next, longest time.Duration
}

// newBackoff spaces an audit's attempts so that the sixth comes after the ProgressTimeout.
func newBackoff(n *Node) backoff {
	timeout := n.world.cluster.ProgressTimeout
	return backoff{next: timeout / 256, longest: timeout * 3 / 4}
}

func (b *backoff) wait(ctx context.Context) bool {
	span := b.next
	b.next = min(4*b.next, b.longest)
	return pause(ctx, span)
}

// retry repeats an audit's attempt until it succeeds, or the service has had its time to recover.
func retry(ctx context.Context, n *Node, what string, attempt func() error) error {
	began, retries := time.Now(), newBackoff(n)
	for {
		err := attempt()
		if err == nil {
			return nil
		}
		// An attempt that ends is progress of a kind, so this error comes before the run stalls.
		n.Record(func() {})
		if time.Since(began) > n.world.cluster.ProgressTimeout || !retries.wait(ctx) {
			return fmt.Errorf("with all faults healed, %s still fails after %v: %w", what, n.world.cluster.ProgressTimeout, err)
		}
	}
}

func outcomeOf(committed bool, err error) spec.Outcome {
	switch {
	case err != nil:
		return spec.Unknown
	case committed:
		return spec.Commit
	default:
		return spec.Abort
	}
}

func withError(text string, err error) string {
	if err != nil {
		return fmt.Sprintf("%s (%v)", text, err)
	}
	return text
}
