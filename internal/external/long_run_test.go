package external

import (
	"cmp"
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"slices"
	"testing"

	"github.com/lockstep/lockstep/fuzz"
	"github.com/lockstep/lockstep/fuzz/workload"
	"github.com/lockstep/lockstep/spec"
)

// The bugs of testCommit. The first two need many transactions at one bank, and only the rule progress shows the third.
const (
	noBug           = "two-phase commit"
	checkpointDrops = "a checkpoint every 16 records drops the branches in doubt"
	shortFilter     = "the duplicate filter remembers 4 transactions"
	abortLeaks      = "an abort leaks its locks"
)

func init() {
	for _, bug := range []string{noBug, checkpointDrops, shortFilter, abortLeaks} {
		programs[bug] = (&testCommit{bug: bug, nodes: map[spec.Node]*testNode{}}).answer
	}
}

// testCommit is a program that plays two-phase commit with presumed abort.
type testCommit struct {
	bug     string
	nodes   map[spec.Node]*testNode
	effects []json.RawMessage
}

// testNode is the state of a bank, and its checkpoint, or that of the coordinator.
type testNode struct {
	Balances balances
	InDoubt  map[spec.Txn]balances
	Locked   map[string]bool
	Voted    []spec.Txn
	Records  int

	committed map[spec.Txn]bool
	// voting has the client of each open transaction, and then the banks that have yet to vote.
	voting map[spec.Txn][]spec.Node
}

// testMessage is a message or a log record.
type testMessage struct {
	Type       string    `json:"type"`
	Txn        spec.Txn  `json:"txn"`
	Outcome    string    `json:"outcome,omitzero"`
	Branches   []branch  `json:"branches,omitzero"`
	Changes    balances  `json:"changes,omitzero"`
	Checkpoint *testNode `json:"checkpoint,omitzero"`
}

func marshal[V any](value V) string {
	text, _ := json.Marshal(value) // These types always encode.
	return string(text)
}

func decode(text document) (m testMessage) {
	_ = json.Unmarshal([]byte(text), &m) // The program reads only what it or the simulator wrote.
	return m
}

func (p *testCommit) do(format string, args ...any) {
	p.effects = append(p.effects, fmt.Appendf(nil, format, args...))
}

func (p *testCommit) send(to spec.Node, m testMessage) { p.do(`{"send":%s,"to":%q}`, marshal(m), to) }

func (p *testCommit) emit(event string, txn spec.Txn, field, value string) {
	p.do(`{"emit":{"event":%q,"txn":%q,%q:%q}}`, event, txn, field, value)
}

func (p *testCommit) answer(in input) string {
	p.effects = nil
	if in.Input == "start" {
		p.nodes[in.Node] = &testNode{
			Balances: in.Accounts, InDoubt: map[spec.Txn]balances{}, Locked: map[string]bool{},
			committed: map[spec.Txn]bool{}, voting: map[spec.Txn][]spec.Node{},
		}
	}
	switch n := p.nodes[in.Node]; {
	case in.Input == "balances":
		return `{"balances":` + marshal(n.Balances) + `}`
	case in.Node == coordinatorName:
		p.coordinate(n, in)
	default:
		p.participate(n, in)
	}
	return `{"effects":` + marshal(p.effects) + `}`
}

func (p *testCommit) coordinate(n *testNode, in input) {
	for _, record := range in.Log {
		n.committed[decode(record).Txn] = true
		p.emit("decide", decode(record).Txn, "outcome", "commit")
	}
	switch m := decode(in.Message); {
	case in.Input == "timer":
		p.decide(n, spec.Txn(in.Timer), "abort")
	case m.Type == "request":
		n.voting[m.Txn] = []spec.Node{in.From}
		for _, b := range m.Branches {
			n.voting[m.Txn] = append(n.voting[m.Txn], b.Node)
			p.send(b.Node, testMessage{Type: "prepare", Txn: m.Txn, Changes: b.Changes})
		}
		p.do(`{"set_timer":%q,"after_ms":500}`, m.Txn)
	case n.voting[m.Txn] != nil && m.Type == "no":
		p.decide(n, m.Txn, "abort")
	case n.voting[m.Txn] != nil:
		n.voting[m.Txn] = slices.DeleteFunc(n.voting[m.Txn], func(bank spec.Node) bool { return bank == in.From })
		if len(n.voting[m.Txn]) == 1 {
			n.committed[m.Txn] = true
			p.do(`{"force":%s}`, marshal(testMessage{Txn: m.Txn}))
			p.decide(n, m.Txn, "commit")
		}
	case m.Type == "yes" && n.committed[m.Txn]:
		p.send(in.From, testMessage{Type: "commit", Txn: m.Txn})
	case m.Type == "yes":
		p.send(in.From, testMessage{Type: "abort", Txn: m.Txn})
	}
}

func (p *testCommit) decide(n *testNode, txn spec.Txn, outcome string) {
	p.do(`{"cancel_timer":%q}`, txn)
	p.emit("decide", txn, "outcome", outcome)
	for _, bank := range bankNames[:2] {
		p.send(bank, testMessage{Type: outcome, Txn: txn})
	}
	p.send(n.voting[txn][0], testMessage{Txn: txn, Outcome: outcome})
	delete(n.voting, txn)
}

func (p *testCommit) participate(n *testNode, in input) {
	switch m := decode(in.Message); {
	case in.Input == "start":
		for _, record := range in.Log {
			p.apply(n, decode(record))
		}
		inDoubt := append([]spec.Txn{}, slices.Sorted(maps.Keys(n.InDoubt))...)
		p.do(`{"emit":{"event":"recover","prepared":%s}}`, marshal(inDoubt))
		for _, txn := range inDoubt {
			p.voteYes(txn)
		}
	case in.Input == "timer":
		p.voteYes(spec.Txn(in.Timer))
	case m.Type == "prepare" && !slices.Contains(n.Voted, m.Txn) && n.InDoubt[m.Txn] == nil:
		m.Type = "yes"
		for account, change := range m.Changes {
			if n.Locked[account] || n.Balances[account]+change < 0 {
				m.Type = "no"
			}
		}
		p.force(n, m)
		p.emit("vote", m.Txn, "vote", m.Type)
		if m.Type == "yes" {
			p.voteYes(m.Txn)
		} else {
			p.send(coordinatorName, m)
		}
	case m.Type != "prepare" && n.InDoubt[m.Txn] != nil:
		p.force(n, m)
		p.emit("finish", m.Txn, "outcome", m.Type)
		p.do(`{"cancel_timer":%q}`, m.Txn)
	}
}

func (p *testCommit) voteYes(txn spec.Txn) {
	p.send(coordinatorName, testMessage{Type: "yes", Txn: txn})
	p.do(`{"set_timer":%q,"after_ms":200}`, txn)
}

func (p *testCommit) force(n *testNode, record testMessage) {
	p.apply(n, record)
	p.do(`{"force":%s}`, marshal(record))
	if n.Records%16 == 0 {
		checkpoint := *n
		if p.bug == checkpointDrops {
			checkpoint.InDoubt, checkpoint.Locked = map[spec.Txn]balances{}, map[string]bool{}
		}
		p.do(`{"force":%s}`, marshal(testMessage{Checkpoint: &checkpoint}))
	}
}

func (p *testCommit) apply(n *testNode, record testMessage) {
	if record.Checkpoint != nil {
		*n = *record.Checkpoint
		return
	}
	n.Records++
	if record.Type == "yes" || record.Type == "no" {
		if n.Voted = append(n.Voted, record.Txn); p.bug == shortFilter {
			n.Voted = n.Voted[max(len(n.Voted)-4, 0):]
		}
	}
	if record.Type == "yes" {
		n.InDoubt[record.Txn] = record.Changes
	}
	for account, change := range n.InDoubt[record.Txn] {
		n.Locked[account] = record.Type == "yes" || record.Type == "abort" && p.bug == abortLeaks
		if record.Type == "commit" {
			n.Balances[account] += change
		}
	}
	if record.Type != "yes" {
		delete(n.InDoubt, record.Txn)
	}
}

// quickSeeds keep the test short. Other seeds, given with -seed, take up to a few thousand runs.
var quickSeeds = map[string]uint64{checkpointDrops: 3, shortFilter: 7}

func TestBugsThatNeedALongLifeAreFound(t *testing.T) {
	for bug, want := range map[string][]spec.Rule{
		checkpointDrops: {spec.Durability, spec.Linearizability, workload.Conservation},
		shortFilter:     {spec.Validity, spec.Agreement, spec.Linearizability, workload.Conservation},
		abortLeaks:      {workload.Progress},
	} {
		t.Run(bug, func(t *testing.T) {
			t.Parallel()
			target := playing(t, "2pc", bug)
			result, err := fuzz.Campaign{Seed: cmp.Or(*seed, quickSeeds[bug]), Runs: 10_000, Workers: 1, Unshrunk: true}.Run(t.Context(), target)
			if err != nil || result.Failure == nil || !slices.ContainsFunc(want, result.Failure.Broke) {
				t.Fatalf("want one of %v broken: %v\n%v", want, err, result.Failure)
			}
			t.Logf("found in run %d, of length %d", result.FailedRun, result.Failure.Schedule.Length)
			saved, err := fuzz.Parse(result.Failure.Schedule.Bytes())
			if err != nil {
				t.Fatal(err)
			}
			if again, err := saved.Replay(target); err != nil || again.String() != result.Failure.String() {
				t.Errorf("the saved schedule is another run: %v\n%s", err, again)
			}
		})
	}
}

var (
	seed      = flag.Uint64("seed", 0, "the seed of the campaigns with long runs")
	soundRuns = flag.Int64("runs", 100, "how many runs the program without a bug must pass")
)

func TestAProgramWithoutThoseBugsPasses(t *testing.T) {
	result, err := fuzz.Campaign{Seed: *seed, Runs: *soundRuns, Workers: 1}.Run(t.Context(), playing(t, "2pc", noBug))
	if err != nil || result.Verdict != spec.Valid {
		t.Errorf("%v, error %v\n%v", result.Verdict, err, result.Failure)
	}
}
