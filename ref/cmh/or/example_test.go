package or_test

import (
	"fmt"
	"time"

	"github.com/lockstep/lockstep/ref/cmh"
	"github.com/lockstep/lockstep/ref/cmh/or"
	"github.com/lockstep/lockstep/spec"
)

// channel is the one from a site to itself. It leaves the timers to its user.
type channel struct {
	or.Effects
	queue []or.Message
}

func (*channel) SetTimer(cmh.Process, time.Duration) {}
func (c *channel) Send(_ spec.Node, m or.Message)    { c.queue = append(c.queue, m) }

func Example() {
	site, out := or.NewSite(time.Second), &channel{}
	initiate := func(p cmh.Process) {
		for site.Timeout(p, out); len(out.queue) > 0; out.queue = out.queue[1:] {
			site.Receive("A", out.queue[0], out)
		}
		fmt.Println(p, "is deadlocked:", site.Deadlocked(p))
	}
	t1, t2, t3 := cmh.Process{Name: "T1", Site: "A"}, cmh.Process{Name: "T2", Site: "A"}, cmh.Process{Name: "T3", Site: "A"}

	// T1 and T2 are on a cycle, but T3 runs and may yet write to T2.
	site.Receive("A", cmh.Wait{Process: t1, For: []cmh.Process{t2}}, out)
	site.Receive("A", cmh.Wait{Process: t2, For: []cmh.Process{t1, t3}}, out)
	initiate(t1)

	site.Receive("A", cmh.Wait{Process: t3, For: []cmh.Process{t1}}, out)
	initiate(t3)
	// Output:
	// T1 is deadlocked: false
	// T3 is deadlocked: true
}
