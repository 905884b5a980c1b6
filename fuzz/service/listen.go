package service

import (
	"context"
	"errors"
	"net"
	"os"
	"strconv"
	"strings"
	"syscall"
)

// address is a node's name and a port.
type address string

func (a address) Network() string { return "tcp" }
func (a address) String() string  { return string(a) }

const firstEphemeralPort = 49152

func ephemeralAddress(m *machine, number int) address {
	return address(net.JoinHostPort(string(m.name), strconv.Itoa(firstEphemeralPort+number)))
}

func splitAddress(op, network, addr string) (host, port string, err error) {
	if host, port, err = net.SplitHostPort(addr); !strings.HasPrefix(network, "tcp") {
		err = net.UnknownNetworkError(network)
	}
	if err != nil {
		return "", "", &net.OpError{Op: op, Net: network, Err: err}
	}
	return host, port, nil
}

func isRefusal(err error) bool { return errors.Is(err, syscall.ECONNREFUSED) }

// DialContext is [net.Dialer.DialContext] for TCP, where a node's name is its host name.
// A connection keeps its bytes in order. It can stall for any time, and be reset at any byte.
func (n *Node) DialContext(ctx context.Context, network, addr string) (net.Conn, error) {
	host, port, err := splitAddress("dial", network, addr)
	if err != nil {
		return nil, err
	}
	server := n.world.resolve(n.machine, host)
	if server == nil {
		return nil, noSuchHost(host)
	}
	c := newConnection(n, server, address(net.JoinHostPort(string(server.name), port)))
	n.record(effect{channel: c, call: c.dial})
	if err := c.awaitOpening(ctx); err != nil {
		_ = c.Close() // Only a second Close fails.
		return nil, err
	}
	return c, nil
}

func (c *conn) awaitOpening(ctx context.Context) error {
	defer context.AfterFunc(ctx, func() { c.update(func() {}) })()
	c.changed.L.Lock()
	defer c.changed.L.Unlock()
	for {
		switch err := c.unusable("dial", &c.readDeadline); {
		case err != nil:
			return err
		case c.established:
			return nil
		case c.broken != nil:
			return c.broken
		case ctx.Err() != nil:
			return &net.OpError{Op: "dial", Net: "tcp", Addr: c.remote, Err: ctx.Err()}
		}
		c.changed.Wait()
	}
}

// stepsPerStreamMessage allows for the handshakes and acknowledgements of protocols such as HTTP/2.
const stepsPerStreamMessage = 2

// backlog is how many connections may wait to be accepted. More are refused.
const backlog = 128

type listener struct {
	node    *Node
	port    string
	waiting chan *conn
	closed  chan struct{}
}

// Listen is [net.Listen] for TCP. Only the port of addr matters, and 0 picks a free one.
func (n *Node) Listen(network, addr string) (net.Listener, error) {
	_, port, err := splitAddress("listen", network, addr)
	if err != nil {
		return nil, err
	}
	n.record(effect{call: func() { n.world.sim.SetStepsPerMessage(stepsPerStreamMessage) }})
	n.mutex.Lock()
	defer n.mutex.Unlock()
	for free := firstEphemeralPort - 1; port == "0" || port == ""; free-- {
		if n.listeners[strconv.Itoa(free)] == nil {
			port = strconv.Itoa(free)
		}
	}
	if n.listeners[port] != nil {
		return nil, &net.OpError{Op: "listen", Net: network, Addr: address(addr), Err: os.NewSyscallError("bind", syscall.EADDRINUSE)}
	}
	if n.listeners == nil {
		n.listeners = map[string]*listener{}
	}
	l := &listener{node: n, port: port, waiting: make(chan *conn, backlog), closed: make(chan struct{})}
	n.listeners[port] = l
	return l, nil
}

// accept gives a connection that has arrived to the listener on its port. A nil node refuses it.
func (n *Node) accept(c *conn) bool {
	if n == nil {
		return false
	}
	_, port, _ := net.SplitHostPort(string(c.local)) // DialContext has joined it.
	n.mutex.Lock()
	l := n.listeners[port]
	n.mutex.Unlock()
	if l == nil || len(l.waiting) == backlog {
		return false
	}
	c.belongTo(n)
	c.register()
	l.waiting <- c
	c.update(func() { c.peer.established = true })
	return true
}

func (l *listener) Accept() (net.Conn, error) {
	err := net.ErrClosed
	select {
	case c := <-l.waiting:
		return c, nil
	case <-l.closed:
	case <-l.node.ctx.Done():
	}
	if l.node.ctx.Err() != nil {
		err = l.node.deadError()
	}
	return nil, &net.OpError{Op: "accept", Net: "tcp", Addr: l.Addr(), Err: err}
}

func (l *listener) Close() error {
	n := l.node
	n.mutex.Lock()
	open := n.listeners[l.port] == l
	if open {
		delete(n.listeners, l.port)
	}
	n.mutex.Unlock()
	if !open {
		return &net.OpError{Op: "close", Net: "tcp", Addr: l.Addr(), Err: net.ErrClosed}
	}
	close(l.closed)
	for {
		select {
		case c := <-l.waiting:
			_ = c.Close() // Only a second Close fails.
		default:
			return nil
		}
	}
}

func (l *listener) Addr() net.Addr { return address(net.JoinHostPort(l.node.Name(), l.port)) }
