package service_test

import (
	"context"
	"net/http"
	"strconv"
	"sync/atomic"
	"testing"
	"time"

	"github.com/lockstep/lockstep/fuzz"
	"github.com/lockstep/lockstep/fuzz/service"
	"github.com/lockstep/lockstep/spec"
)

const staleSnapshot spec.Rule = "stale-snapshot"

// flags has two servers that each keep a flag in memory, and a monitor that reads one and then the other.
// For it to see both up, although they never were together, east must crash while west is stalled.
func flags(c *service.Cluster) {
	c.Judged()
	var eastIsUp func() bool
	together := false
	for _, name := range []spec.Node{"east", "west"} {
		c.Add(name, func(ctx context.Context, n *service.Node) error {
			var up atomic.Bool
			if name == "east" {
				n.Record(func() { eastIsUp = func() bool { return up.Load() && ctx.Err() == nil } })
			}
			return serves(func(_ *service.Node, w http.ResponseWriter, r *http.Request) {
				if r.URL.Path == "/raise" {
					up.Store(true)
					together = together || name == "west" && eastIsUp()
				}
				_, _ = w.Write(strconv.AppendBool(nil, up.Load()))
			})(ctx, n)
		})
	}
	isUp := func(ctx context.Context, n *service.Node, url string) bool {
		ctx, cancel := context.WithTimeout(ctx, time.Second)
		defer cancel()
		answer, _ := post(ctx, n.Client(), url, "")
		return answer == "true"
	}
	c.AddClient("raiser", func(ctx context.Context, n *service.Node) error {
		// Like a handshake, these calls must all be prompt for anything else to happen.
		for range 20 {
			if !isUp(ctx, n, "http://east/raise") {
				return nil
			}
		}
		time.Sleep(500 * time.Millisecond)
		isUp(ctx, n, "http://west/raise")
		return nil
	})
	c.AddClient("monitor", func(ctx context.Context, n *service.Node) error {
		time.Sleep(time.Second)
		if isUp(ctx, n, "http://east/") && isUp(ctx, n, "http://west/") {
			n.Record(func() {
				if !together {
					c.Violate(staleSnapshot, "the flags were never up together")
				}
			})
		}
		return nil
	})
}

func TestAStallLetsASnapshotGoStale(t *testing.T) {
	for seed := range uint64(5) {
		result, err := fuzz.Campaign{Seed: seed, Runs: 1000, Workers: 1, Unshrunk: true}.Run(t.Context(), service.New("flags", flags))
		if err != nil || result.Failure == nil || !result.Failure.Broke(staleSnapshot) {
			t.Fatalf("seed %d: %v after %d runs, error %v", seed, result.Verdict, result.Runs, err)
		}
	}
}
