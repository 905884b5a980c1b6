package service

import (
	"fmt"
	"slices"

	"github.com/lockstep/lockstep/fuzz/internal/driver"
	"github.com/lockstep/lockstep/fuzz/service/internal/excerpt"
)

// outbox is the simulator's side of one direction of a connection. At most one segment
// is in flight, which keeps the bytes in order whatever the network does. A delayed
// segment stalls the stream, and a lost one resets the connection.
type outbox struct {
	number int
	name   string
	// written has the bytes of this step, and queued those of each earlier step that have yet to leave.
	written []byte
	queued  [][]byte
	// ending follows the queued bytes.
	ending ending
	// dialing means that the first segment, which opens the connection, has yet to leave.
	dialing bool
	// busy means that a segment is in flight, and over that none will follow.
	busy, over bool
	// wasSplit means that the queue begins with the second half of a write.
	wasSplit bool
}

type ending uint8

const (
	endNotYet ending = iota
	endClose
	endReset
)

func (c *conn) rank() (peer, opened int) { return c.peer.machine.number, c.number }
func (c *conn) content() string          { return string(c.remote) }

// register has the connection end if the process at this end dies.
func (c *conn) register() { c.node.channels = append(c.node.channels, c) }

func (c *conn) dial() {
	w := c.node.world
	w.channels++
	local := ephemeralAddress(c.machine, w.channels)
	c.update(func() { c.local, c.peer.remote = local, local })
	c.number, c.name, c.dialing = w.channels, fmt.Sprintf("connection %d", w.channels), true
	c.peer.number, c.peer.name = c.number, c.name
	c.register()
}

func (c *conn) endWith(how ending) {
	if c.ending == endNotYet {
		c.ending = how
	}
}

// orphan lets the bytes that have left the process arrive before the end.
func (c *conn) orphan() {
	if c.node.world.closesOnCrash {
		c.endWith(endClose)
	} else {
		c.endWith(endReset)
	}
	c.flush()
}

func (c *conn) flush() {
	if len(c.written) > 0 {
		c.queued, c.written = append(c.queued, c.written), nil
	}
	if c.busy || c.over {
		return
	}
	w, next := c.node.world, &segment{from: c}
	switch {
	case c.dialing:
		next.opens, c.dialing = true, false
	case len(c.queued) > 0:
		next.data = c.nextData()
	case c.ending == endClose:
		next.closes, c.over = true, true
	case c.ending == endReset:
		c.reset(connectionReset())
		return
	default:
		return
	}
	c.busy = true
	w.send(c.machine, c.peer.machine, next, driver.AtMostOnce)
}

// nextData takes the bytes of the next segment from the queue.
func (c *conn) nextData() []byte {
	data := c.queued[0]
	if w := c.node.world; w.reframesWrites && !w.healed.Load() {
		data = slices.Concat(c.queued...)
		if c.wasSplit = !c.wasSplit && len(data) > 1; c.wasSplit {
			c.queued = [][]byte{data[len(data)/2:]}
			return data[:len(data)/2]
		}
		c.queued = nil
		return data
	}
	c.queued = c.queued[1:]
	return data
}

// reset stops this direction, and has the other end find out.
func (c *conn) reset(err error) { c.resetAfter(nil, err) }

func (c *conn) resetAfter(last []byte, err error) {
	c.over, c.queued = true, nil
	far := c.peer
	if far.node == nil || far.machine.node != far.node {
		return
	}
	text := c.name + " is reset"
	if isRefusal(err) {
		text = c.name + " is refused"
	}
	if len(last) > 0 {
		text = fmt.Sprintf("%s, after %s", text, excerpt.Of(last))
	}
	far.node.world.notify(c.machine, far.machine, text, func() {
		far.over = true
		far.update(func() {
			if far.broken == nil {
				far.received.Write(last)
			}
		})
		far.fail(err)
	})
}

// segment is a part of a stream in flight.
type segment struct {
	from          *conn
	opens, closes bool
	data          []byte
}

func (s *segment) String() string {
	switch {
	case s.opens:
		return fmt.Sprintf("%s to %s", s.from.name, s.from.remote)
	case s.closes:
		return s.from.name + " is closed"
	default:
		return s.from.name + ": " + excerpt.Of(s.data)
	}
}

func (s *segment) arrive() {
	from, to := s.from, s.from.peer
	var refusal error
	switch {
	case s.opens:
		if !to.machine.node.accept(to) {
			refusal = connectionRefused()
		}
	case to.machine.node != to.node || !s.receive():
		refusal = connectionReset()
	}
	if refusal != nil {
		from.over = true
		to.reset(refusal)
	}
	from.busy = false
	from.flush()
}

// receive reports false if nobody will read the data.
func (s *segment) receive() (ok bool) {
	to := s.from.peer
	to.update(func() {
		if ok = !to.closed || s.closes; ok && to.broken == nil {
			to.received.Write(s.data)
			to.peerClosed = s.closes
		}
	})
	return ok
}

func (s *segment) lose() {
	from, to := s.from, s.from.peer
	w := from.node.world
	var last []byte
	if w.cutsOff && len(s.data) > 1 {
		w.cluster.Count("fault: message cut off")
		last = s.data[:len(s.data)/2]
	}
	from.resetAfter(last, connectionReset())
	if s.opens {
		to.reset(connectionRefused())
	} else {
		to.reset(connectionReset())
	}
}
