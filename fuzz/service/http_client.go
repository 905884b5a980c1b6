package service

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"strings"
	"syscall"

	"github.com/lockstep/lockstep/fuzz/internal/driver"
	"github.com/lockstep/lockstep/fuzz/service/internal/excerpt"
)

// Client returns a new HTTP client, whose requests go to the handler of the node that
// the URL's host names. The scheme and port don't matter. See [Node.Handle].
func (n *Node) Client() *http.Client { return &http.Client{Transport: transport{n}} }

type transport struct{ node *Node }

// exchange is one HTTP request and what comes of it.
type exchange struct {
	caller *Node
	server *machine
	method string
	url    url.URL
	host   string
	header http.Header
	body   []byte
	// result takes the first response or error to arrive.
	result chan result

	// The rest is the simulator's.
	number int
	// delivered means that a handler has seen the request, and refused that none ever will.
	delivered, refused bool
	// abandoned means that the caller has stopped listening.
	abandoned bool
	// handlings has more than one element if the request is repeated.
	handlings []*handling
}

type result struct {
	response *response
	err      error
}

func (t transport) RoundTrip(req *http.Request) (*http.Response, error) {
	n, ctx := t.node, req.Context()
	body, err := readRequestBody(req)
	server := n.world.resolve(n.machine, req.URL.Hostname())
	switch {
	case n.ctx.Err() != nil:
		return nil, n.deadError()
	case err != nil:
		return nil, err
	case ctx.Err() != nil:
		return nil, context.Cause(ctx)
	case req.URL.Host == "":
		return nil, errors.New("http: no Host in request URL")
	case server == nil:
		return nil, noSuchHost(req.URL.Hostname())
	}
	x := &exchange{
		caller: n, server: server, method: req.Method, url: *req.URL, host: req.Host,
		header: req.Header.Clone(), body: body, result: make(chan result, 1),
	}
	n.record(effect{channel: x, call: x.open})
	select {
	case got := <-x.result:
		if got.err == nil {
			return got.response.forClient(req), nil
		}
		err = got.err
	case <-ctx.Done():
		err = context.Cause(ctx)
	case <-n.ctx.Done():
		return nil, n.deadError()
	}
	n.record(effect{channel: x, call: x.abandon})
	return nil, err
}

func readRequestBody(req *http.Request) ([]byte, error) {
	if req.Body == nil {
		return nil, nil
	}
	defer req.Body.Close()
	body := bytes.NewBuffer(make([]byte, 0, max(req.ContentLength, 0)))
	_, err := io.Copy(body, req.Body)
	return body.Bytes(), err
}

func (x *exchange) rank() (peer, opened int) { return x.server.number, x.number }
func (x *exchange) content() string          { return x.title() + string(x.body) }
func (x *exchange) flush()                   {}
func (x *exchange) orphan()                  { x.abandon() }

func (x *exchange) title() string { return x.method + " " + x.url.RequestURI() }

func (x *exchange) open() {
	w := x.caller.world
	w.channels++
	x.number = w.channels
	x.caller.channels = append(x.caller.channels, x)
	delivery := driver.AnyNumberOfTimes
	if x.caller.machine.role != roleServer {
		delivery = driver.AtMostOnce
	}
	w.send(x.caller.machine, x.server, &request{exchange: x}, delivery)
}

func (x *exchange) abandon() {
	if !x.abandoned {
		x.abandoned = true
		for _, h := range x.handlings {
			h.hangUp()
		}
	}
}

// deliver gives the caller a result, unless it has one.
func (x *exchange) deliver(r result) {
	select {
	case x.result <- r:
	default:
	}
}

// fail has the caller learn that its connection is broken. "Refused" promises that
// the request had no effect, so it is only said when that is true.
func (x *exchange) fail(couldBeRefused bool) {
	err := connectionReset()
	if couldBeRefused && !x.delivered {
		x.refused, err = true, connectionRefused()
	}
	if !x.abandoned {
		text := fmt.Sprintf("%v for %s", errors.Unwrap(err.Err), x.title())
		x.caller.world.notify(x.server, x.caller.machine, text, func() { x.deliver(result{err: err}) })
	}
}

// request is a request in flight.
type request struct {
	*exchange
	cutOff bool
}

func (r *request) String() string {
	return describe(r.title(), r.body, r.cutOff)
}

func describe(title string, body []byte, cutOff bool) string {
	if cutOff {
		return title + " " + excerpt.Of(body[:len(body)/2]) + " (cut off)"
	}
	return strings.TrimSpace(title + " " + excerpt.Of(body))
}

func (r *request) arrive() {
	handler := r.server.node.currentHandler()
	switch {
	case r.refused:
	case handler != nil:
		r.delivered = true
		startHandling(r, handler)
	case !r.cutOff:
		r.fail(true)
	}
}

func (r *request) lose() {
	if r.cutOff || r.refused {
		return
	}
	w, up := r.caller.world, r.server.node != nil
	if up && w.cutsOff && len(r.body) > 0 {
		w.cluster.Count("fault: message cut off")
		w.send(r.caller.machine, r.server, &request{exchange: r.exchange, cutOff: true}, driver.AtMostOnce)
	}
	r.fail(!up)
}

// newBody reads data, or if it is cut off, half of it and then an error.
func newBody(data []byte, cutOff bool) io.ReadCloser {
	switch {
	case len(data) == 0:
		return http.NoBody
	case cutOff:
		return io.NopCloser(io.MultiReader(bytes.NewReader(data[:len(data)/2]), endsEarly{}))
	default:
		return io.NopCloser(bytes.NewReader(data))
	}
}

type endsEarly struct{}

func (endsEarly) Read([]byte) (int, error) { return 0, io.ErrUnexpectedEOF }

func connectionReset() *net.OpError {
	return &net.OpError{Op: "read", Net: "tcp", Err: os.NewSyscallError("read", syscall.ECONNRESET)}
}

func connectionRefused() *net.OpError {
	return &net.OpError{Op: "dial", Net: "tcp", Err: os.NewSyscallError("connect", syscall.ECONNREFUSED)}
}

func noSuchHost(host string) error {
	return &net.OpError{Op: "dial", Net: "tcp", Err: &net.DNSError{Err: "no such host", Name: host, IsNotFound: true}}
}
