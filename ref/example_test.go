package ref_test

import (
	"fmt"
	"time"

	"github.com/lockstep/lockstep/ref"
	"github.com/lockstep/lockstep/spec"
)

type effects = ref.Effects[string, int, ref.None]

// counter hands out numbers, and never the same one twice: each is forced to
// the log before it is sent.
type counter struct{ last int }

func (c *counter) Recover(log []int, _ effects) {
	if len(log) > 0 {
		c.last = log[len(log)-1]
	}
}

func (c *counter) Receive(from spec.Node, _ string, out effects) {
	c.last++
	out.Force(c.last)
	out.Send(from, fmt.Sprint("number ", c.last))
}

func (*counter) Timeout(ref.None, effects) {}

// driver keeps the log in memory, and prints the messages.
type driver struct{ log []int }

func (d *driver) Force(record int)                { d.Append(record) }
func (d *driver) Append(record int)               { d.log = append(d.log, record) }
func (*driver) Send(to spec.Node, message string) { fmt.Printf("to %s: %s\n", to, message) }
func (*driver) SetTimer(ref.None, time.Duration)  {}
func (*driver) CancelTimer(ref.None)              {}
func (*driver) Emit(spec.Event)                   {}

// A crash is a new node with the old log.
func ExampleNode() {
	out := new(driver)
	for _, client := range []spec.Node{"alice", "bob"} {
		var node ref.Node[string, int, ref.None] = new(counter)
		node.Recover(out.log, out)
		node.Receive(client, "next", out)
	}
	// Output:
	// to alice: number 1
	// to bob: number 2
}
