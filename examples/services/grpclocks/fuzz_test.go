package grpclocks_test

import (
	"context"
	"flag"
	"net"
	"testing"
	"time"

	"github.com/lockstep/lockstep/fuzz"
	"github.com/lockstep/lockstep/fuzz/service"
	"github.com/lockstep/lockstep/spec"

	"google.golang.org/grpc"
	"google.golang.org/grpc/backoff"

	"example.com/services/grpclocks"
)

func dial(ctx context.Context, n *service.Node) *grpclocks.Client {
	client, _ := grpclocks.Dial(ctx, []string{"east:7200", "west:7200"}, // These addresses are valid.
		grpc.WithContextDialer(func(ctx context.Context, addr string) (net.Conn, error) { return n.DialContext(ctx, "tcp", addr) }),
		// gRPC's own backoff has random jitter, which a replay could not repeat.
		grpc.WithConnectParams(grpc.ConnectParams{Backoff: backoff.Config{BaseDelay: time.Second, Multiplier: 1, MaxDelay: time.Second}, MinConnectTimeout: 20 * time.Second}))
	return client
}

var runs = flag.Int64("runs", 100, "how many runs TestCampaign makes")
var events = flag.Bool("events", true, "judge the logs too, and not only what clients see")

var target = service.New("grpclocks", func(c *service.Cluster) {
	c.DiskErrors = true
	if *events {
		c.MapLogs("logmap.toml")
	}
	for _, name := range []spec.Node{"east", "west"} {
		c.Add(name, func(ctx context.Context, n *service.Node) error {
			listener, err := n.Listen("tcp", ":7200")
			if err != nil {
				return err
			}
			return grpclocks.ServeSite(ctx, listener, n.FS(), n.Logger())
		})
	}
	c.Add("detector", func(ctx context.Context, n *service.Node) error {
		dial(ctx, n).DetectDeadlocks(ctx, n.Logger())
		return nil
	})
	c.AddLockClients([]string{"a", "b", "d"}, func(ctx context.Context, n *service.Node) service.LockClient { return dial(ctx, n) })
})

func FuzzLocks(f *testing.F) { fuzz.Native(f, target) }

func TestCampaign(t *testing.T) {
	result, err := fuzz.Campaign{Seed: 1, Runs: *runs}.Run(t.Context(), target)
	if err != nil || result.Verdict != spec.Valid {
		t.Fatalf("%v, error %v\n%v", result.Verdict, err, result.Failure)
	}
	t.Log(result.Runs, "runs,", result.Steps, "steps")
}
