package service_test

import (
	"context"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/spf13/afero"

	"github.com/lockstep/lockstep/fuzz"
	"github.com/lockstep/lockstep/fuzz/service"
	"github.com/lockstep/lockstep/fuzz/workload"
	"github.com/lockstep/lockstep/spec"
)

func TestACrashedProcessReachesNothing(t *testing.T) {
	counters := passes(t, 100, func(c *service.Cluster) {
		haunted := func(n *service.Node, how string) { n.Record(func() { c.Violate("haunted", "%s", how) }) }
		c.Add("server", serves(func(n *service.Node, _ http.ResponseWriter, _ *http.Request) { haunted(n, "by a request") }))
		c.Add("ghost", func(ctx context.Context, n *service.Node) error {
			if _, err := n.FS().Stat("late"); err == nil {
				haunted(n, "by a file")
			}
			<-ctx.Done()
			haunted(n, "by a record")
			n.Emit(spec.Event{Kind: spec.EventVictim, Txn: "innocent"})
			_ = afero.WriteFile(n.FS(), "late", nil, 0o644)
			folder, _ := n.FS().Open(".")
			_ = folder.Sync()
			return callsOnce(context.WithoutCancel(ctx), n)
		})
	})
	reached(t, counters, "fault: crash")
}

func TestARetryLoopThatIgnoresItsContextIsStopped(t *testing.T) {
	calm(t, func(c *service.Cluster) {
		c.Add("server", func(_ context.Context, n *service.Node) error {
			listener, err := n.Listen("tcp", ":1")
			for err == nil {
				_, _ = listener.Accept()
			}
			return err
		})
	})
}

func TestAReplyLeavesBeforeItsProcessExits(t *testing.T) {
	calm(t, func(c *service.Cluster) {
		c.Add("server", func(ctx context.Context, n *service.Node) error {
			failed, fail := context.WithCancel(ctx)
			n.Handle(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { fail() }))
			<-failed.Done()
			return failed.Err()
		})
		c.AddClient("client", func(ctx context.Context, n *service.Node) error {
			_, err := post(ctx, n.Client(), "http://server/", "")
			return err
		})
	})
}

func leaky(context.Context, *service.Node) error {
	go func() {
		for range time.Tick(time.Second) {
			continue
		}
	}()
	return nil
}

func TestALeakedGoroutineIsNamedWithItsStack(t *testing.T) {
	fails(t, func(c *service.Cluster) { c.Add("server", leaky) }, service.Leak,
		"chan receive in service_test.leaky.func1 (node_test.go:", "created by github.com/lockstep/lockstep/fuzz/service_test.leaky")
	passes(t, 3, func(c *service.Cluster) {
		c.AllowLeaks = true
		c.Add("server", leaky)
	})
}

func neverAnswers(_ *service.Node, _ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }

func TestAStuckHandlerIsNamedWithItsStack(t *testing.T) {
	fails(t, func(c *service.Cluster) {
		c.Add("server", serves(neverAnswers))
		c.AddClient("client", callsOnce)
	}, workload.Progress, "client has waited for 2m0s", "service_test.neverAnswers")
}

func locksTwice(*service.Node, http.ResponseWriter, *http.Request) {
	var mutex sync.Mutex
	for range 2 {
		mutex.Lock()
	}
}

func TestAGoroutineThatStopsTheClockIsReportedAsAHang(t *testing.T) {
	t.Parallel()
	fails(t, func(c *service.Cluster) {
		c.Add("server", serves(locksTwice))
		c.AddClient("client", callsOnce)
	}, fuzz.Hang, "server has not returned from the message [POST /] from client", "waits for a sync.Mutex", "service_test.locksTwice")
}

func TestAPanicInAHandlerIsAViolation(t *testing.T) {
	fails(t, func(c *service.Cluster) {
		c.Add("server", serves(func(*service.Node, http.ResponseWriter, *http.Request) { panic("oops") }))
		c.AddClient("client", callsOnce)
	}, fuzz.Panic, "server panics: oops (node_test.go:")
}

func writeMap(t *testing.T, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "map.toml")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestLogLinesBecomeEvents(t *testing.T) {
	logMap := writeMap(t, "format = 'json'\n[[rule]]\nwhen.msg = 'done'\nevent = 'finish'\ntxn = '{id}'\noutcome = '{how}'\n")
	logging := func(message string, args ...any) func(*service.Cluster) {
		return func(c *service.Cluster) {
			c.MapLogs(logMap)
			c.Add("server", func(_ context.Context, n *service.Node) error {
				n.Logger().Debug("starting", "port", 80)
				n.Logger().Info(message, "id", 7, "how", "commit")
				n.Logger().Info(message, args...)
				return nil
			})
		}
	}
	fails(t, logging("done", "id", 7, "how", "abort"), spec.Stability, `server: logs "starting" port=80`, "server [finish 7 abort]")
	for want, setup := range map[string]func(*service.Cluster){
		"no rule of":  logging("over"),
		"server logs": logging("done", "how", "abort"),
		"missing":     func(c *service.Cluster) { c.MapLogs("missing.toml") },
	} {
		if _, err := (fuzz.Saved{}).Replay(service.New("test", setup)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("error %v, want %q", err, want)
		}
	}
}

func TestARuleThatNeverMatchesIsAnError(t *testing.T) {
	logMap := writeMap(t, "format = 'json'\n[[rule]]\nwhen.msg = 'up'\nevent = 'recover'\n[[rule]]\nwhen.msg = 'down'\nevent = 'crash'\n")
	setup := func(c *service.Cluster) {
		c.MapLogs(logMap)
		c.Judged()
		c.Add("server", func(_ context.Context, n *service.Node) error {
			n.Logger().Info("up")
			return nil
		})
	}
	for _, campaign := range []fuzz.Campaign{{Runs: 5}, {Runs: 300, Workers: 8}, {Workers: 1}} {
		result, err := campaign.Run(t.Context(), service.New("test", setup))
		if result.Verdict == spec.Valid || err == nil || !strings.Contains(err.Error(), "matched no line") {
			t.Errorf("%d runs: %v, error %v", campaign.Runs, result.Verdict, err)
		}
	}
}

func TestACrashFallsInTheFirstStart(t *testing.T) {
	fails(t, func(c *service.Cluster) {
		c.Add("server", func(_ context.Context, n *service.Node) error {
			if err := n.FS().Mkdir("data", 0o755); err == nil {
				folder, _ := n.FS().Open(".")
				_ = folder.Sync()
				_ = n.FS().Mkdir("index", 0o755)
				_ = folder.Sync()
			}
			if _, err := n.FS().Stat("index"); err != nil {
				n.Record(func() { c.Violate("half-made", "%v", err) })
			}
			return nil
		})
	}, "half-made", "server: is down, with an empty disk")
}

func TestARunWaitsForABranchInDoubt(t *testing.T) {
	finishesAfter := func(delay time.Duration) func(*service.Cluster) {
		return func(c *service.Cluster) {
			c.Tolerates = fuzz.NoFaults
			c.Add("server", func(ctx context.Context, n *service.Node) error {
				n.Emit(spec.Event{Kind: spec.EventVote, Txn: "t", Vote: spec.Yes})
				select {
				case <-time.After(delay):
					n.Emit(spec.Event{Kind: spec.EventFinish, Txn: "t", Outcome: spec.Abort})
				case <-ctx.Done():
				}
				return nil
			})
		}
	}
	passes(t, 5, finishesAfter(time.Minute))
	fails(t, finishesAfter(time.Hour), spec.Termination)
}

func TestAClientThatRetriesForEverBreaksProgress(t *testing.T) {
	report, err := fuzz.Saved{Brief: true}.Replay(service.New("test", func(c *service.Cluster) {
		c.AddClient("client", func(ctx context.Context, n *service.Node) error {
			for ctx.Err() == nil {
				n.Record(func() {})
				time.Sleep(time.Second)
			}
			return nil
		})
	}))
	if err != nil || !report.Broke(workload.Progress) || !strings.Contains(report.Violations[0].Message, "has still not returned") {
		t.Errorf("%v, error %v", report.Violations, err)
	}
}

func TestAVeryLongRunIsReplayedOnlyAFewTimes(t *testing.T) {
	replays := 0
	report, err := fuzz.Saved{Schedule: &fuzz.Schedule{System: "test"}}.Replay(service.New("test", func(c *service.Cluster) {
		replays++
		c.Quiet = 160 * time.Second
		c.AtEnd(func() { c.Violate("late", "at the very end") })
		c.Add("server", func(ctx context.Context, n *service.Node) error {
			for ctx.Err() == nil {
				n.Record(func() {})
				time.Sleep(time.Millisecond)
			}
			return nil
		})
	}))
	// Two replays are compared, and a third makes the report.
	if err != nil || !report.Broke("late") || replays != 3 {
		t.Errorf("%v after %d replays, error %v", report.Violations, replays, err)
	}
}
