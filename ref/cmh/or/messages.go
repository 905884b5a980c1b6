// Package or is the OR-model algorithm of Chandy, Misra and Haas (1983): a process
// waits for a message from any one of a set. A cycle is then not enough. A process
// is deadlocked if all that it can reach wait too, and no message that would wake
// one of them is on its way.
//
// Channels must lose nothing, repeat nothing and keep their order, the one from a
// site to itself included. tla/deadlock/CMHOr.tla is this package's spec.
package or

import (
	"fmt"

	"github.com/lockstep/lockstep/ref"
	"github.com/lockstep/lockstep/ref/cmh"
)

// Message is a [Letter], [Query] or [Reply] from a channel, or a [cmh.Wait] or
// [Post] from a process of this site.
type Message = fmt.Stringer

// Effects are those of a site. Each waiting process has a timer.
type Effects = ref.Effects[Message, ref.None, cmh.Process]

// Letter is a message of the processes' own, which is what they wait for.
type Letter struct{ From, To cmh.Process }

// Post is how a running process has its site send a letter.
type Post Letter

// Query asks whether To is stuck, on behalf of an initiator's numbered round.
type Query struct {
	Initiator cmh.Process
	Round     int
	From, To  cmh.Process
}

// Reply says that From is blocked, and so is everyone it queried. There is no negative
// answer: a running process stays silent.
type Reply Query

func (m Letter) String() string { return fmt.Sprintf("LETTER (%v, %v)", m.From, m.To) }
func (m Post) String() string   { return fmt.Sprintf("%v POSTS TO %v", m.From, m.To) }

func (m Query) String() string {
	return fmt.Sprintf("QUERY (%v, %d, %v, %v)", m.Initiator, m.Round, m.From, m.To)
}

func (m Reply) String() string {
	return fmt.Sprintf("REPLY (%v, %d, %v, %v)", m.Initiator, m.Round, m.From, m.To)
}
