package service_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/rpc"
	"os"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/lockstep/lockstep/fuzz/service"
)

// accepts is the main of a server that serves each connection to port 1 on a goroutine.
func accepts(serve func(net.Conn)) service.Main {
	return func(_ context.Context, n *service.Node) error {
		listener, err := n.Listen("tcp", ":1")
		for err == nil {
			var conn net.Conn
			if conn, err = listener.Accept(); err == nil {
				go func() {
					defer conn.Close()
					serve(conn)
				}()
			}
		}
		return err
	}
}

func closeWrite(conn net.Conn) error { return conn.(interface{ CloseWrite() error }).CloseWrite() }

func TestAStreamKeepsItsOrderHoweverItEnds(t *testing.T) {
	const text = "abcdefghijklmnopqrstuvwxyz"
	counters := passes(t, 1000, func(c *service.Cluster) {
		var processes []context.Context
		c.Add("server", func(ctx context.Context, n *service.Node) error {
			processes = append(processes, ctx)
			return accepts(func(conn net.Conn) { _, _ = io.Copy(conn, conn) })(ctx, n)
		})
		c.AddClient("client", func(ctx context.Context, n *service.Node) error {
			count := func(name string) { n.Record(func() { c.Count(name) }) }
			conn, err := n.DialContext(ctx, "tcp", "server:1")
			if errors.Is(err, syscall.ECONNREFUSED) {
				count("refused")
				return nil
			}
			defer conn.Close()
			_ = conn.SetReadDeadline(time.Now().Add(time.Second))
			for i := 0; i < len(text); i += 13 {
				_, _ = io.WriteString(conn, text[i:i+13]) // The read shows a reset too.
				time.Sleep(time.Millisecond)
			}
			_ = closeWrite(conn)
			echo, err := io.ReadAll(conn)
			switch {
			case !strings.HasPrefix(text, string(echo)):
				return fmt.Errorf("the echo is %q", echo)
			case errors.Is(err, syscall.ECONNRESET):
				count(fmt.Sprint("reset inside a write: ", len(echo)%13 != 0))
			case errors.Is(err, os.ErrDeadlineExceeded):
				count("stalled")
			case err == nil && string(echo) == text:
				count("whole")
			case err == nil:
				// Only a crash closes the server's end early.
				n.Record(func() {
					if c.Count("closed early"); processes[0].Err() == nil {
						c.Violate("early-close", "the echo ends as %q", echo)
					}
				})
			default:
				return fmt.Errorf("the echo is %q, with error %w", echo, err)
			}
			return nil
		})
	})
	reached(t, counters, "refused", "reset inside a write: true", "reset inside a write: false", "stalled", "whole", "closed early")
}

func TestAWriterWaitsForAReaderThatIsFarBehind(t *testing.T) {
	calm(t, func(c *service.Cluster) {
		c.Add("server", accepts(func(conn net.Conn) {
			time.Sleep(time.Second)
			size, _ := io.Copy(io.Discard, conn)
			fmt.Fprint(conn, size)
		}))
		c.AddClient("client", func(ctx context.Context, n *service.Node) error {
			began := time.Now()
			conn, err := n.DialContext(ctx, "tcp", "server:1")
			if err != nil {
				return err
			}
			_, err = conn.Write(make([]byte, 5_000_000))
			waited := time.Since(began)
			_ = closeWrite(conn)
			if size, _ := io.ReadAll(conn); waited < time.Second || !bytes.Equal(size, []byte("5000000")) {
				t.Errorf("the write took %v, and %s bytes arrived", waited, size)
			}
			return err
		})
	})
}

type Doubler struct{}

func (Doubler) Double(n int, doubled *int) error {
	*doubled = 2 * n
	return nil
}

func TestNetRPCAndARealHTTPServerRunOverConnections(t *testing.T) {
	counters := passes(t, 100, func(c *service.Cluster) {
		c.Add("rpc", accepts(func(conn net.Conn) {
			server := rpc.NewServer()
			_ = server.Register(Doubler{})
			server.ServeConn(conn)
		}))
		c.Add("web", func(_ context.Context, n *service.Node) error {
			listener, err := n.Listen("tcp", ":80")
			if err != nil {
				return err
			}
			return (&http.Server{ReadHeaderTimeout: time.Minute, Handler: http.NotFoundHandler()}).Serve(listener)
		})
		call := func(ctx context.Context, n *service.Node) error {
			conn, err := n.DialContext(ctx, "tcp", "rpc:1")
			if err != nil {
				return err
			}
			client, doubled := rpc.NewClient(conn), 0
			defer client.Close()
			if err := client.Call("Doubler.Double", 21, &doubled); err != nil {
				return err
			}
			page, err := post(ctx, &http.Client{Transport: &http.Transport{DialContext: n.DialContext}}, "http://web/", "")
			if err == nil {
				n.Record(func() { c.Count(fmt.Sprint(doubled, " ", strings.TrimSpace(page))) })
			}
			return err
		}
		c.AddClient("client", func(ctx context.Context, n *service.Node) error {
			_ = call(ctx, n) // It may meet a fault, which the audit may not.
			return nil
		})
		c.AddAudit("audit", call)
	})
	if got := counters["42 404 page not found"]; got <= 100 {
		t.Errorf("%d calls had the right answers", got)
	}
}

// gRPC's server waits for the reader of each connection, which reports its end without a defer.
func TestEachOfManyReadersSeesItsProcessDie(t *testing.T) {
	calm(t, func(c *service.Cluster) {
		c.Patience = 100_000
		c.Add("server", func(_ context.Context, n *service.Node) error {
			listener, err := n.Listen("tcp", ":1")
			var readers sync.WaitGroup
			for err == nil {
				var conn net.Conn
				if conn, err = listener.Accept(); err == nil {
					readers.Add(1)
					go func() { //nolint:modernize // WaitGroup.Go would defer the Done.
						_, _ = io.ReadAll(conn) // Only the end of the run ends it.
						readers.Done()
					}()
				}
			}
			readers.Wait()
			return nil
		})
		c.AddClient("client", func(ctx context.Context, n *service.Node) error {
			for range 1500 {
				if _, err := n.DialContext(ctx, "tcp", "server:1"); err != nil {
					return err
				}
			}
			return nil
		})
	})
}
