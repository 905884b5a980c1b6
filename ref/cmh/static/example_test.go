package static_test

import (
	"fmt"
	"time"

	"github.com/lockstep/lockstep/ref/cmh"
	"github.com/lockstep/lockstep/ref/cmh/static"
	"github.com/lockstep/lockstep/spec"
)

// network delivers at once, and leaves the timers to its user.
type network struct {
	static.Effects
	sites map[spec.Node]*static.Site
}

func (network) SetTimer(cmh.Process, time.Duration) {}

func (n network) Send(to spec.Node, m static.Message) {
	fmt.Println(m, "to", to)
	n.sites[to].Receive("", m, n)
}

func Example() {
	a, b := static.NewSite(time.Second), static.NewSite(time.Second)
	out := network{sites: map[spec.Node]*static.Site{"A": a, "B": b}}
	t1, t2, t3 := cmh.Process{Name: "T1", Site: "A"}, cmh.Process{Name: "T2", Site: "B"}, cmh.Process{Name: "T3", Site: "B"}
	a.Receive("A", cmh.Wait{Process: t1, For: []cmh.Process{t2, t2}}, out)
	b.Receive("B", cmh.Wait{Process: t2, For: []cmh.Process{t3}}, out)
	b.Receive("B", cmh.Wait{Process: t3, For: []cmh.Process{t1}}, out)

	a.Timeout(t1, out)
	fmt.Println("T1 is deadlocked:", a.Deadlocked(t1))
	// Output:
	// PROBE (T1, T1, T2) to B
	// PROBE (T1, T3, T1) to A
	// T1 is deadlocked: true
}

// A probe need not be addressed to the initiator to come home.
func Example_throughItsOwnSite() {
	a, b := static.NewSite(time.Second), static.NewSite(time.Second)
	out := network{sites: map[spec.Node]*static.Site{"A": a, "B": b}}
	t1, t2, t3 := cmh.Process{Name: "T1", Site: "A"}, cmh.Process{Name: "T2", Site: "B"}, cmh.Process{Name: "T3", Site: "A"}
	a.Receive("A", cmh.Wait{Process: t1, For: []cmh.Process{t2}}, out)
	b.Receive("B", cmh.Wait{Process: t2, For: []cmh.Process{t3}}, out)
	a.Receive("A", cmh.Wait{Process: t3, For: []cmh.Process{t1}}, out)

	a.Timeout(t1, out)
	fmt.Println("T1 is deadlocked:", a.Deadlocked(t1))
	// Output:
	// PROBE (T1, T1, T2) to B
	// PROBE (T1, T2, T3) to A
	// T1 is deadlocked: true
}
