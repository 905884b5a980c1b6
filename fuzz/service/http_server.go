package service

import (
	"cmp"
	"context"
	"errors"
	"io"
	"net/http"
	"net/url"
	"strconv"

	"github.com/lockstep/lockstep/fuzz/internal/driver"
)

// Handle serves the requests that other nodes make with [Node.Client]. Until it is
// called, they are refused. Each request and each response is one step. For trailers,
// hijacking or TLS, use [Node.Listen] with an http.Server.
func (n *Node) Handle(handler http.Handler) {
	n.mutex.Lock()
	defer n.mutex.Unlock()
	n.handler = handler
}

// currentHandler returns nil for a nil node.
func (n *Node) currentHandler() http.Handler {
	if n == nil {
		return nil
	}
	n.mutex.Lock()
	defer n.mutex.Unlock()
	return n.handler
}

// handling is one call of a handler, and its http.ResponseWriter.
type handling struct {
	request *request
	node    *Node
	cancel  context.CancelFunc

	// These are the handler's.
	header   http.Header
	response response
	// stream carries the body, once the handler has flushed.
	stream *conn

	// These are the simulator's.
	answered, finished bool
}

func startHandling(r *request, handler http.Handler) {
	n := r.server.node
	ctx, cancel := context.WithCancel(n.ctx)
	h := &handling{request: r, node: n, cancel: cancel, header: http.Header{}}
	h.response.exchange = r.exchange
	r.handlings, n.channels = append(r.handlings, h), append(n.channels, h)
	if r.abandoned {
		h.hangUp()
	}
	go h.serve(handler, r.forServer(ctx))
}

func (r *request) forServer(ctx context.Context) *http.Request {
	target := &url.URL{Path: cmp.Or(r.url.Path, "/"), RawPath: r.url.RawPath, RawQuery: r.url.RawQuery}
	req := http.Request{
		Method: cmp.Or(r.method, http.MethodGet), URL: target, RequestURI: target.RequestURI(),
		Proto: "HTTP/1.1", ProtoMajor: 1, ProtoMinor: 1,
		Header: r.header.Clone(), Body: newBody(r.body, r.cutOff), ContentLength: int64(len(r.body)),
		Host: cmp.Or(r.host, r.url.Host), RemoteAddr: string(ephemeralAddress(r.caller.machine, r.number)),
	}
	return req.WithContext(ctx)
}

func (h *handling) serve(handler http.Handler, req *http.Request) {
	growStack(0)
	defer h.cancel()
	defer func() {
		value := recover()
		if value == nil {
			return
		}
		if err, _ := value.(error); !errors.Is(err, http.ErrAbortHandler) {
			h.node.panicked(value)
		}
		h.node.record(effect{channel: h.output(), call: h.abort})
	}()
	handler.ServeHTTP(h, req)
	h.WriteHeader(http.StatusOK)
	if h.stream != nil {
		h.Flush()
		_ = h.stream.Close() // Only a second Close fails.
	}
	h.node.record(effect{channel: h.output(), call: h.finish})
}

// growStack gives a new goroutine the stack that a typical handler needs. Go copies
// a stack to grow it, which is far cheaper now than deep inside a JSON decoder.
//
//go:noinline
func growStack(index int) byte {
	var frame [6 << 10]byte
	return frame[index]
}

// output keeps the end of a streamed response behind its body.
func (h *handling) output() channel {
	if h.stream != nil {
		return h.stream
	}
	return h
}

func (h *handling) Header() http.Header { return h.header }

func (h *handling) WriteHeader(status int) {
	if h.response.status == 0 && status >= http.StatusOK {
		h.response.status, h.response.header = status, h.header.Clone()
	}
}

func (h *handling) Write(p []byte) (int, error) {
	h.WriteHeader(http.StatusOK)
	switch status := h.response.status; {
	case status == http.StatusNoContent || status == http.StatusNotModified:
		return 0, http.ErrBodyNotAllowed
	case h.request.method != http.MethodHead:
		h.response.body = append(h.response.body, p...)
	}
	return len(p), nil
}

// Flush sends the header, and turns the body into a stream.
func (h *handling) Flush() { _ = h.FlushError() }

// FlushError is the form of Flush that http.ResponseController prefers.
func (h *handling) FlushError() error {
	h.WriteHeader(http.StatusOK)
	if h.stream == nil {
		h.stream = newResponseStream(h.node, h.request.exchange)
		head := h.response
		head.body, head.stream = nil, h.stream.peer
		h.node.record(effect{channel: h.stream, call: func() {
			h.stream.register()
			h.answer(&head)
		}})
	}
	_, err := h.stream.Write(h.response.body)
	h.response.body = h.response.body[:0]
	return err
}

func (h *handling) rank() (peer, opened int) {
	return h.request.caller.machine.number, h.request.number
}
func (h *handling) content() string { return "" }
func (h *handling) flush()          {}
func (h *handling) orphan()         { h.abort() }

func (h *handling) answer(r *response) {
	h.answered = true
	if !h.request.abandoned && !h.request.cutOff {
		h.node.world.send(h.node.machine, h.request.caller.machine, r, driver.AtMostOnce)
	}
}

func (h *handling) finish() {
	if h.finished = true; !h.answered {
		h.answer(&h.response)
	}
}

// abort breaks the connection of a handler that will never finish.
func (h *handling) abort() {
	switch {
	case h.finished:
	case !h.answered:
		h.request.fail(false)
	default:
		h.stream.endWith(endReset)
		h.stream.flush()
	}
	h.finished = true
}

// hangUp has a handler's context end, once its server learns that the caller has gone.
func (h *handling) hangUp() {
	if !h.finished {
		h.node.world.notify(h.request.caller.machine, h.node.machine, "hangs up on "+h.request.title(), h.cancel)
	}
}

// response is a response in flight.
type response struct {
	exchange *exchange
	status   int
	header   http.Header
	body     []byte
	// stream, if set, takes the place of body.
	stream *conn
	cutOff bool
}

func (r *response) String() string {
	return describe(strconv.Itoa(r.status)+" to "+r.exchange.title(), r.body, r.cutOff)
}

func (r *response) arrive() { r.exchange.deliver(result{response: r}) }

func (r *response) lose() {
	x := r.exchange
	w := x.caller.world
	if !w.cutsOff || len(r.body) == 0 || x.abandoned {
		x.fail(false)
		return
	}
	w.cluster.Count("fault: message cut off")
	half := *r
	half.cutOff = true
	w.send(x.server, x.caller.machine, &half, driver.ExactlyOnce)
}

func (r *response) forClient(req *http.Request) *http.Response {
	if _, set := r.header["Content-Type"]; !set && len(r.body) > 0 {
		r.header.Set("Content-Type", http.DetectContentType(r.body))
	}
	res := &http.Response{
		Status: strconv.Itoa(r.status) + " " + http.StatusText(r.status), StatusCode: r.status,
		Proto: "HTTP/1.1", ProtoMajor: 1, ProtoMinor: 1,
		Header: r.header, Body: newBody(r.body, r.cutOff), ContentLength: int64(len(r.body)), Request: req,
	}
	if r.stream != nil {
		res.ContentLength, res.Body = r.openStream(req.Context())
	}
	return res
}

// streamedBody is the body of a response whose handler has flushed.
type streamedBody struct {
	io.Reader
	close func()
}

func (b streamedBody) Close() error {
	b.close()
	return nil
}

func (r *response) openStream(ctx context.Context) (length int64, body io.ReadCloser) {
	x := r.exchange
	hangUp := func(err error) {
		r.stream.fail(err)
		x.caller.record(effect{channel: x, call: x.abandon})
	}
	stop := context.AfterFunc(ctx, func() { hangUp(context.Cause(ctx)) })
	streamed := streamedBody{Reader: r.stream, close: func() {
		if stop() {
			hangUp(http.ErrBodyReadAfterClose)
		}
	}}
	length, err := strconv.ParseInt(r.header.Get("Content-Length"), 10, 64)
	if err != nil {
		return -1, streamed
	}
	streamed.Reader = io.LimitReader(r.stream, length)
	return length, streamed
}
