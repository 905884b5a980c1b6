package service

import (
	"bytes"
	"context"
	"io"
	"net"
	"os"
	"sync"
	"syscall"
	"time"
)

// window is how many bytes a writer may be ahead of its reader before it blocks.
const window = 4 << 20

// conn is one end of a TCP connection, as its process sees it.
type conn struct {
	// node is nil at the server's end until the connection has arrived.
	node          *Node
	machine       *machine
	peer          *conn
	local, remote address
	outbox

	// changed is shared by both ends, and its lock guards the rest.
	changed     *sync.Cond
	established bool
	received    bytes.Buffer
	// unread counts the bytes that this end has written and the other has not read.
	unread                  int
	peerClosed              bool
	closed, closedForWrites bool
	// broken is what every call returns after a reset.
	broken                      error
	readDeadline, writeDeadline deadline
}

var _ net.Conn = (*conn)(nil)

func newConnection(from *Node, to *machine, remote address) *conn {
	changed := sync.NewCond(new(sync.Mutex))
	near := &conn{machine: from.machine, remote: remote, changed: changed}
	near.peer = &conn{machine: to, local: remote, peer: near, changed: changed}
	near.belongTo(from)
	return near
}

// newResponseStream returns the server's end of a connection that is open from the start.
func newResponseStream(server *Node, x *exchange) *conn {
	c := newConnection(server, x.caller.machine, ephemeralAddress(x.caller.machine, x.number))
	c.peer.belongTo(x.caller)
	c.number, c.peer.number = x.number, x.number
	c.name = "body for " + x.title()
	c.peer.name = c.name
	return c
}

func (c *conn) belongTo(n *Node) {
	c.node = n
	context.AfterFunc(n.ctx, func() { c.update(func() {}) })
}

// update changes the connection's state, and wakes the goroutines that wait on it.
func (c *conn) update(change func()) {
	c.changed.L.Lock()
	defer c.changed.L.Unlock()
	change()
	c.changed.Broadcast()
}

func (c *conn) fail(err error) {
	c.update(func() {
		if c.broken == nil {
			c.broken = err
		}
	})
}

// unusable returns the error that ends a read or write, if there is one.
func (c *conn) unusable(op string, limit *deadline) error {
	var err error
	switch {
	case c.node.ctx.Err() != nil:
		err = c.node.deadError()
	case c.closed:
		err = net.ErrClosed
	case limit.passed():
		err = os.ErrDeadlineExceeded
	default:
		return nil
	}
	return &net.OpError{Op: op, Net: "tcp", Source: c.local, Addr: c.remote, Err: err}
}

func (c *conn) Read(p []byte) (int, error) {
	c.changed.L.Lock()
	defer c.changed.L.Unlock()
	for {
		switch err := c.unusable("read", &c.readDeadline); {
		case err != nil:
			return 0, err
		case c.received.Len() > 0 || len(p) == 0:
			count, _ := c.received.Read(p) // The buffer is not empty, or nothing is asked of it.
			if c.peer.unread >= window {
				c.changed.Broadcast()
			}
			c.peer.unread -= count
			return count, nil
		case c.peerClosed:
			return 0, io.EOF
		case c.broken != nil:
			return 0, c.broken
		}
		c.changed.Wait()
	}
}

func (c *conn) Write(p []byte) (int, error) {
	c.changed.L.Lock()
	defer c.changed.L.Unlock()
	for written := 0; ; {
		switch err := c.unusable("write", &c.writeDeadline); {
		case err != nil:
			return written, err
		case c.broken != nil || c.closedForWrites:
			return written, &net.OpError{Op: "write", Net: "tcp", Source: c.local, Addr: c.remote, Err: os.NewSyscallError("write", syscall.EPIPE)}
		}
		if count := min(len(p)-written, window-c.unread); count > 0 {
			data := bytes.Clone(p[written : written+count])
			c.node.record(effect{channel: c, call: func() { c.written = append(c.written, data...) }})
			written, c.unread = written+count, c.unread+count
		}
		if written == len(p) {
			return written, nil
		}
		c.changed.Wait()
	}
}

// CloseWrite is [net.TCPConn.CloseWrite].
func (c *conn) CloseWrite() error { return c.shut(false) }

func (c *conn) Close() error { return c.shut(true) }

func (c *conn) shut(wholly bool) (err error) {
	c.update(func() {
		if c.closed {
			err = &net.OpError{Op: "close", Net: "tcp", Source: c.local, Addr: c.remote, Err: net.ErrClosed}
			return
		}
		if !c.closedForWrites {
			c.node.record(effect{channel: c, call: func() { c.endWith(endClose) }})
		}
		c.closed, c.closedForWrites = wholly, true
	})
	return err
}

func (c *conn) LocalAddr() net.Addr  { return c.local }
func (c *conn) RemoteAddr() net.Addr { return c.remote }

func (c *conn) SetDeadline(t time.Time) error {
	return c.setDeadlines(t, &c.readDeadline, &c.writeDeadline)
}
func (c *conn) SetReadDeadline(t time.Time) error  { return c.setDeadlines(t, &c.readDeadline) }
func (c *conn) SetWriteDeadline(t time.Time) error { return c.setDeadlines(t, &c.writeDeadline) }

func (c *conn) setDeadlines(t time.Time, deadlines ...*deadline) error {
	c.update(func() {
		for _, d := range deadlines {
			if d.at = t; d.timer != nil {
				d.timer.Stop()
			}
			if time.Until(t) > 0 {
				d.timer = time.AfterFunc(time.Until(t), func() { c.update(func() {}) })
			}
		}
	})
	return nil
}

type deadline struct {
	at    time.Time
	timer *time.Timer
}

func (d *deadline) passed() bool { return !d.at.IsZero() && !time.Now().Before(d.at) }
