package service_test

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"syscall"
	"testing"
	"time"

	"github.com/lockstep/lockstep/fuzz/service"
)

func TestHTTPAgreesWithARealServer(t *testing.T) {
	mux := http.NewServeMux()
	mux.HandleFunc("/echo/{name}", func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		w.Header().Set("X-Test", r.Header.Get("X-Test"))
		fmt.Fprintln(w, r.Method, r.URL, r.RequestURI, r.PathValue("name"), r.FormValue("q"), r.ContentLength, string(body))
	})
	mux.HandleFunc("/late-header", func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(http.StatusCreated)
		w.Header().Set("X-Test", "too late")
	})
	mux.HandleFunc("/stream", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/event-stream")
		for i := range 3 {
			fmt.Fprintln(w, i)
			w.(http.Flusher).Flush()
		}
	})
	mux.HandleFunc("/abort", func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) })
	mux.Handle("/moved", http.RedirectHandler("/echo/there", http.StatusFound))
	visit := func(ctx context.Context, client *http.Client, base string) (seen string) {
		for _, path := range []string{"/echo/a%2Fb?q=1", "/late-header", "/stream", "/abort", "/moved", "/missing", ""} {
			req, _ := http.NewRequestWithContext(ctx, http.MethodPut, base+path, http.NoBody)
			req.Header.Set("X-Test", "sent")
			res, err := client.Do(req)
			if err != nil {
				seen += path + " fails\n"
				continue
			}
			body, err := io.ReadAll(res.Body)
			seen += fmt.Sprintln(path, res.Status, res.Header["X-Test"], res.Header["Content-Type"], res.ContentLength, string(body), err, res.Body.Close())
		}
		return seen
	}
	server := httptest.NewServer(mux)
	defer server.Close()
	var got string
	calm(t, func(c *service.Cluster) {
		c.Add("server", serves(func(_ *service.Node, w http.ResponseWriter, r *http.Request) { mux.ServeHTTP(w, r) }))
		c.AddClient("client", func(ctx context.Context, n *service.Node) error {
			got = visit(ctx, n.Client(), "http://server:8080")
			_, err := post(ctx, n.Client(), "http://nobody/", "")
			if _, ok := errors.AsType[*net.DNSError](err); !ok {
				t.Errorf("an unknown host gives %v", err)
			}
			return nil
		})
	})
	if want := visit(t.Context(), server.Client(), server.URL); got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

func TestEveryFaultOfARequestIsSeen(t *testing.T) {
	counters := passes(t, 400, func(c *service.Cluster) {
		handled, refused := map[string]int{}, map[string]bool{}
		c.Add("server", serves(func(n *service.Node, w http.ResponseWriter, r *http.Request) {
			count := func(name string) { n.Record(func() { c.Count(name) }) }
			n.Record(func() {
				if handled[r.URL.Path]++; handled[r.URL.Path] == 2 {
					c.Count("repeated")
				}
			})
			if _, err := io.ReadAll(r.Body); errors.Is(err, io.ErrUnexpectedEOF) {
				count("request cut off")
			}
			select {
			case <-r.Context().Done():
				count("caller hung up")
			case <-time.After(time.Millisecond):
			}
			fmt.Fprint(w, "the answer")
		}))
		c.Add("caller", func(ctx context.Context, n *service.Node) error {
			client, path := n.Client(), fmt.Sprint("/", time.Now().UnixNano())
			client.Timeout = time.Second
			answer, err := post(ctx, client, "http://server"+path, "the question")
			n.Record(func() {
				timeout, _ := errors.AsType[net.Error](err)
				switch {
				case errors.Is(err, syscall.ECONNREFUSED):
					refused[path] = true
					c.Count("refused")
				case errors.Is(err, syscall.ECONNRESET):
					c.Count("reset")
				case errors.Is(err, io.ErrUnexpectedEOF) && answer == "the a":
					c.Count("response cut off")
				case timeout != nil && timeout.Timeout():
					c.Count("timeout")
				case err != nil || answer != "the answer":
					c.Violate("http", "answer %q, error %v", answer, err)
				}
			})
			return nil
		})
		c.Quiet = 2 * time.Second
		c.AtEnd(func() {
			for path := range refused {
				if handled[path] > 0 {
					c.Violate("http", "%s was refused and handled", path)
				}
			}
		})
	})
	reached(t, counters, "repeated", "request cut off", "caller hung up", "refused", "reset", "response cut off", "timeout")
}

func TestAnEndlessResponseEndsWhenItsReaderLeaves(t *testing.T) {
	counters := passes(t, 100, func(c *service.Cluster) {
		c.Quiet = time.Second
		c.Add("server", serves(func(n *service.Node, w http.ResponseWriter, r *http.Request) {
			for i := 0; r.Context().Err() == nil; i++ {
				fmt.Fprintln(w, i)
				w.(http.Flusher).Flush()
				time.Sleep(100 * time.Millisecond)
			}
			n.Record(func() { c.Count("handler ended") })
		}))
		c.AddClient("client", func(ctx context.Context, n *service.Node) error {
			req, _ := http.NewRequestWithContext(ctx, http.MethodGet, "http://server/watch", http.NoBody)
			res, err := n.Client().Do(req)
			if err != nil {
				return nil // The network may fail it.
			}
			defer res.Body.Close()
			lines := bufio.NewReader(res.Body)
			for i := range 3 {
				if line, err := lines.ReadString('\n'); errors.Is(err, io.EOF) || err == nil && line != fmt.Sprintln(i) {
					return fmt.Errorf("line %d is %q", i, line)
				}
			}
			return nil
		})
	})
	reached(t, counters, "handler ended")
}
