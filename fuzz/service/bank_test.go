package service_test

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/spf13/afero"

	"github.com/lockstep/lockstep/fuzz"
	"github.com/lockstep/lockstep/fuzz/service"
	"github.com/lockstep/lockstep/fuzz/workload"
	"github.com/lockstep/lockstep/spec"
)

// bankBugs are the ways in which the test's bank can be wrong.
type bankBugs struct {
	noSync, noFolderSync, repliesBeforeSync, syncsUnlocked, ignoresErrors bool
	paysDouble, freezes, refusesToRestart                                 bool
	// randomIDs is no bug, but makes every run different.
	randomIDs bool
}

// smallBank is one server that logs all its balances after each transfer.
type smallBank struct {
	bankBugs
	mutex    sync.Mutex
	log      afero.File
	balances map[string]int64
	failed   chan error
}

var opening = map[string]int64{"alice": 10, "bob": 10}

func (bugs bankBugs) main(ctx context.Context, n *service.Node) (err error) {
	b := &smallBank{bankBugs: bugs, balances: maps.Clone(opening), failed: make(chan error, 1)}
	old, _ := afero.ReadFile(n.FS(), "log") // There is none at the first start.
	for line := range bytes.Lines(old) {
		if err := json.Unmarshal(line, &b.balances); err != nil && bugs.refusesToRestart && len(line) > 1 {
			return fmt.Errorf("the log is corrupt: %w", err)
		}
	}
	if b.log, err = n.FS().OpenFile("log", os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o644); err != nil {
		return err
	}
	if folder, _ := n.FS().Open("."); !bugs.noFolderSync {
		err = folder.Sync()
	}
	if err == nil {
		// This also makes durable a record that was read from the page cache.
		err = b.log.Sync()
	}
	if err != nil {
		return err
	}
	n.Handle(b)
	select {
	case err = <-b.failed:
	case <-ctx.Done():
	}
	return err
}

func (b *smallBank) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	var from, to string
	var amount int64
	if r.URL.Path == "/balances" {
		_ = json.NewEncoder(w).Encode(b.balances)
		return
	}
	if _, err := fmt.Fscanf(r.Body, "%s %s %d;", &from, &to, &amount); err != nil || b.balances[from] < amount || b.freezes {
		fmt.Fprint(w, "no")
		return
	}
	b.balances[from] -= amount
	if b.balances[to] += amount; b.paysDouble {
		b.balances[to] += amount
	}
	if b.repliesBeforeSync {
		w.Header().Set("Content-Length", "3")
		fmt.Fprint(w, "yes")
		_ = http.NewResponseController(w).Flush()
	}
	if err := b.save(); err != nil && !b.ignoresErrors {
		b.failed <- err
		panic(http.ErrAbortHandler)
	}
	if !b.repliesBeforeSync {
		fmt.Fprint(w, "yes")
	}
}

func (b *smallBank) save() error {
	record, _ := json.Marshal(b.balances)
	if _, err := fmt.Fprintf(b.log, "\n%s", record); err != nil || b.noSync {
		return err
	}
	if b.syncsUnlocked {
		b.mutex.Unlock()
		defer b.mutex.Lock()
	}
	return b.log.Sync()
}

type smallBankClient struct {
	http      *http.Client
	randomIDs bool
}

func (c smallBankClient) Transfer(ctx context.Context, from, to string, amount int64) (bool, error) {
	request := fmt.Sprintf("%s %s %d;", from, to, amount)
	if c.randomIDs {
		request += rand.Text()
	}
	answer, err := post(ctx, c.http, "http://bank/transfer", request)
	return answer == "yes", err
}

func (c smallBankClient) Balances(ctx context.Context) (balances map[string]int64, err error) {
	answer, err := post(ctx, c.http, "http://bank/balances", "")
	if err == nil {
		err = json.Unmarshal([]byte(answer), &balances)
	}
	return balances, err
}

func (bugs bankBugs) setup(c *service.Cluster) {
	c.DiskErrors, c.SlowSyncs = !bugs.syncsUnlocked, bugs.syncsUnlocked
	c.Add("bank", bugs.main)
	c.AddBankClients(opening, func(_ context.Context, n *service.Node) service.BankClient {
		return smallBankClient{n.Client(), bugs.randomIDs}
	})
}

func TestABankThatHoldsItsMutexAcrossSyncPasses(t *testing.T) {
	reached(t, passes(t, 300, bankBugs{}.setup),
		"fault: crash between two effects", "fault: unforced record lost", "fault: disk error", "fault: message cut off", "service: process exited")
}

func TestBankBugsAreFound(t *testing.T) {
	for name, test := range map[string]struct {
		bugs bankBugs
		rule spec.Rule
		says string
	}{
		"no sync":              {bankBugs{noSync: true}, spec.Linearizability, "losing the write to log"},
		"no folder sync":       {bankBugs{noFolderSync: true}, spec.Linearizability, "losing the creation of log"},
		"reply before sync":    {bankBugs{repliesBeforeSync: true}, spec.Linearizability, "body for POST /transfer: yes"},
		"read during the sync": {bankBugs{syncsUnlocked: true}, spec.Linearizability, "losing"},
		"errors are ignored":   {bankBugs{ignoresErrors: true}, spec.Linearizability, "which fails with"},
		"money is made":        {bankBugs{paysDouble: true}, workload.Conservation, "began with 20"},
		"nothing commits":      {bankBugs{freezes: true}, workload.Progress, "no transfer from or to alice or bob commits"},
		"torn record":          {bankBugs{refusesToRestart: true}, workload.Progress, "the log is corrupt"},
	} {
		t.Run(name, func(t *testing.T) { fails(t, test.bugs.setup, test.rule, test.says) })
	}
}

func TestAFailureReplaysIdentically(t *testing.T) {
	setup := bankBugs{noSync: true}.setup
	failure := fails(t, setup, spec.Linearizability)
	saved, err := fuzz.Parse(failure.Schedule.Bytes())
	if err != nil {
		t.Fatal(err)
	}
	for range 20 {
		if again, err := saved.Replay(service.New("test", setup)); err != nil || again.String() != failure.String() {
			t.Fatalf("error %v\n%v\nwant\n%v", err, again, failure)
		}
	}
	if cured, err := saved.Replay(service.New("test", bankBugs{}.setup)); cured.Verdict == spec.Invalid {
		t.Errorf("error %v\n%v", err, cured)
	}
}

func TestRandomIDsAreReportedAsTheFirstDifference(t *testing.T) {
	failure := fails(t, bankBugs{noSync: true, randomIDs: true}.setup, spec.Linearizability, "not deterministic: 100 of 100 replays break the rule")
	if difference := failure.Replays.FirstDifference; strings.Count(difference, "POST /transfer") < 2 {
		t.Errorf("the first difference is\n%s", difference)
	}
}

func TestAFailureThatNeverReplaysKeepsItsHistory(t *testing.T) {
	runs := 0
	fails(t, func(c *service.Cluster) {
		runs++
		bankBugs{paysDouble: runs == 1}.setup(c)
	}, workload.Conservation, "0 of 100 replays", "-> bank: POST /transfer", "audit: reads the balances")
}

func TestReplaysThatStrayFromTheSavedStepsProveNoCure(t *testing.T) {
	schedule := fails(t, bankBugs{noSync: true, randomIDs: true}.setup, spec.Linearizability).Schedule
	report, err := fuzz.Saved{Schedule: &schedule}.Replay(service.New("test", bankBugs{randomIDs: true}.setup))
	if err != nil || report.Verdict != spec.Undecided || !strings.Contains(report.Reason, "could not take the steps") {
		t.Errorf("error %v\n%v", err, report)
	}
}
