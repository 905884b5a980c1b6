package service_test

import (
	"context"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/lockstep/lockstep/fuzz"
	"github.com/lockstep/lockstep/fuzz/service"
	"github.com/lockstep/lockstep/spec"
)

// passes returns the counters of a campaign that must find nothing.
func passes(t *testing.T, runs int64, setup func(*service.Cluster)) fuzz.Counters {
	t.Helper()
	result, err := fuzz.Campaign{Seed: 1, Runs: runs, Workers: 1}.Run(t.Context(), service.New("test", func(c *service.Cluster) {
		c.Judged()
		setup(c)
	}))
	if err != nil || result.Verdict != spec.Valid {
		t.Fatalf("%v, error %v\n%v", result.Verdict, err, result.Failure)
	}
	return result.Counters
}

// fails returns the failure that a campaign must find, of any rule if rule is empty. Its text must have all the parts.
func fails(t *testing.T, setup func(*service.Cluster), rule spec.Rule, parts ...string) fuzz.Report {
	t.Helper()
	result, err := fuzz.Campaign{Seed: 1, Runs: 3000, Workers: 1}.Run(t.Context(), service.New("test", setup))
	if err != nil || result.Failure == nil || rule != "" && !result.Failure.Broke(rule) {
		t.Fatalf("want %s broken, got %v, error %v\n%v", rule, result.Verdict, err, result.Failure)
	}
	for _, part := range parts {
		if !strings.Contains(result.Failure.String(), part) {
			t.Errorf("want %q in\n%v", part, result.Failure)
		}
	}
	return *result.Failure
}

// calm plays one run without faults, which must break no rule.
func calm(t *testing.T, setup func(*service.Cluster)) {
	t.Helper()
	if report, err := (fuzz.Saved{Brief: true}).Replay(service.New("test", setup)); err != nil || report.Verdict == spec.Invalid {
		t.Fatalf("error %v\n%v", err, report)
	}
}

func reached(t *testing.T, counters fuzz.Counters, names ...string) {
	t.Helper()
	for _, name := range names {
		if counters[name] == 0 {
			t.Errorf("no run reached %q:\n%v", name, counters)
		}
	}
}

// serves is the main of a server that has only a handler.
func serves(handler func(n *service.Node, w http.ResponseWriter, r *http.Request)) service.Main {
	return func(_ context.Context, n *service.Node) error {
		n.Handle(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { handler(n, w, r) }))
		return nil
	}
}

func post(ctx context.Context, client *http.Client, url, body string) (string, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, url, strings.NewReader(body))
	if err != nil {
		return "", err
	}
	res, err := client.Do(req)
	if err != nil {
		return "", err
	}
	defer res.Body.Close()
	answer, err := io.ReadAll(res.Body)
	return string(answer), err
}

// callsOnce is the main of a client that makes one request, and ignores how it ends.
func callsOnce(ctx context.Context, n *service.Node) error {
	_, _ = post(ctx, n.Client(), "http://server/", "")
	return nil
}
