package locking_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/lockstep/lockstep/ref/internal/transcript"
	"github.com/lockstep/lockstep/ref/locking"
	"github.com/lockstep/lockstep/spec"
)

var (
	config = locking.Config{Sites: []spec.Node{"A", "B"}, Detector: locking.Timeouts{}}

	t1 = locking.Txn{Name: "t1", Age: 1, Home: "h"}
	t2 = locking.Txn{Name: "t2", Age: 2, Home: "h"}
	t3 = locking.Txn{Name: "t3", Age: 3, Home: "h"}
)

func request(txn locking.Txn, number int) locking.Request {
	return locking.Request{Txn: txn, Number: number, Site: "A"}
}

func acquire(txn locking.Txn, number int, mode spec.Mode) locking.Acquire {
	return locking.Acquire{Request: request(txn, number), Lock: "x", Mode: mode}
}

// siteAfter returns site A, which has had the messages, and an empty transcript.
func siteAfter(messages ...locking.Message) (*locking.Site, *transcript.Transcript) {
	site := locking.NewSite("A", config)
	for _, message := range messages {
		site.Receive("h", message, &transcript.Transcript{})
	}
	return site, &transcript.Transcript{}
}

func ExampleSite() {
	site, out := locking.NewSite("A", config), &transcript.Transcript{}
	site.Receive("h", acquire(t1, 1, spec.X), out)
	site.Receive("h", acquire(t2, 1, spec.S), out)
	fmt.Println(site.Edges())
	site.Receive("h", locking.Release{Txn: t1}, out)
	fmt.Println(strings.Join(out.Lines, "\n"))
	// Output:
	// [t2#1->t1#1]
	// grant t1 x X
	// to h: GRANTED t1#1
	// wait t2 x S
	// release t1
	// grant t2 x S
	// to h: GRANTED t2#1
	// to h: RELEASED t1
}

func TestARequestThatIsOutOfDateTakesNoLock(t *testing.T) {
	for name, c := range map[string]struct {
		overtaker locking.Message
		want      []string
	}{
		"released":  {locking.Release{Txn: t1}, nil},
		"purged":    {locking.Purge{Epoch: 1}, nil},
		"cancelled": {locking.Cancel{Request: request(t1, 1)}, []string{"to h: CANCELLED t1#1"}},
		"outrun":    {locking.Cancel{Request: request(t1, 2)}, nil},
	} {
		t.Run(name, func(t *testing.T) {
			site, out := siteAfter(c.overtaker)
			site.Receive("h", acquire(t1, 1, spec.X), out)
			out.Expect(t, c.want...)
		})
	}
}

func TestACancelThatComesTooLateLeavesTheLock(t *testing.T) {
	site, out := siteAfter(acquire(t1, 1, spec.X))
	site.Receive("h", locking.Cancel{Request: request(t1, 1)}, out)
	out.Expect(t, "to h: GRANTED t1#1")
}

func TestEdgesLeaveOutTheQueueOnlyWhereThatHidesNoCycle(t *testing.T) {
	for name, c := range map[string]struct {
		messages []locking.Message
		want     string
	}{
		"writers wait for the holder alone": {
			[]locking.Message{acquire(t1, 1, spec.X), acquire(t2, 1, spec.X), acquire(t3, 1, spec.X)},
			"[t2#1->t1#1 t3#1->t1#1]",
		},
		"a reader waits for the writer ahead": {
			[]locking.Message{acquire(t1, 1, spec.S), acquire(t2, 1, spec.X), acquire(t3, 1, spec.S)},
			"[t2#1->t1#1 t3#1->t2#1]",
		},
		"an upgrade waits for the writer ahead, even beside another reader": {
			[]locking.Message{acquire(t1, 1, spec.S), acquire(t2, 1, spec.S), acquire(t3, 1, spec.X), acquire(t2, 2, spec.X)},
			"[t2#2->t1#1 t2#2->t3#1 t3#1->t1#1 t3#1->t2#1]",
		},
	} {
		site, _ := siteAfter(c.messages...)
		if got := fmt.Sprint(site.Edges()); got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}

func TestAPreparedBranchKeepsItsLocksUntilFinish(t *testing.T) {
	site, out := siteAfter(acquire(t1, 1, spec.S), acquire(t1, 2, spec.X))
	locks, ok := site.Prepare(t1)
	if !ok {
		t.Fatal("t1 holds its lock, but can't prepare")
	}
	site.Receive("h", locking.Release{Txn: t1}, out)
	site.Receive("h", locking.Purge{Epoch: 1}, out)
	out.Expect(t, "to h: RELEASED t1", "to h: PURGED epoch 1")

	site = locking.NewSite("A", config)
	site.Start(1)
	site.Restore(t1, locks, out)
	late := acquire(t2, 1, spec.S)
	late.Epoch = 1
	site.Receive("h", late, out)
	out.Expect(t, "grant t1 x X", "wait t2 x S")
	site.Finish(t1, out)
	out.Expect(t, "release t1", "grant t2 x S", "to h: GRANTED t2#1")
}

func TestABranchThatACrashHasTouchedCannotPrepare(t *testing.T) {
	purged, out := siteAfter(acquire(t1, 1, spec.X), locking.Purge{Epoch: 1})
	restarted := locking.NewSite("A", config)
	restarted.Start(1)
	restarted.Receive("h", acquire(t1, 1, spec.X), out)
	out.Expect(t, "to h: RESTARTED epoch 1")
	for name, site := range map[string]*locking.Site{"home": purged, "site": restarted} {
		if _, ok := site.Prepare(t1); ok {
			t.Errorf("t1 prepares after a crash of its %s", name)
		}
	}
}
