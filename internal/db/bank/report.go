package bank

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"os"
	"slices"
	"time"

	"github.com/lockstep/lockstep/internal/format/eventlog"
	"github.com/lockstep/lockstep/linearize"
	"github.com/lockstep/lockstep/spec"
)

// searchLimit bounds the search through the clients' history.
const searchLimit = 5 * time.Minute

// Report judges everything in the folder, from the first process to this one.
type Report struct {
	Verdict   spec.Verdict `json:"verdict"`
	Transfers int          `json:"transfers"`
	Protocol  Finding      `json:"protocol"`
	Clients   Finding      `json:"clients"`
	Audit     Finding      `json:"audit"`
	// Total is the sum of the balances, and Opening what it was at first.
	Total   int64 `json:"total"`
	Opening int64 `json:"opening"`
	// Prepared counts our branches that the servers still list.
	Prepared int         `json:"prepared"`
	Counts   spec.Counts `json:"counts"`
	Tables   []string    `json:"tables"`

	// The rest is of this process alone. Recovered are the branches that it found in doubt.
	Recovered  Outcomes `json:"recovered"`
	Reconnects int      `json:"reconnects"`
	// Timeouts counts the statements that a server ended, not the detector.
	Timeouts int `json:"timeouts"`
	// SlowestBreak runs from the wait that closed a cycle until the victim's locks were free.
	SlowestBreak time.Duration `json:"slowest_break_ns"`

	// incomplete means that the log has commits which the histories lack.
	incomplete bool
}

// Outcomes counts branches.
type Outcomes struct {
	Committed int `json:"committed"`
	Aborted   int `json:"aborted"`
}

func (o *Outcomes) add(outcome spec.Outcome) {
	if outcome == spec.Commit {
		o.Committed++
	} else {
		o.Aborted++
	}
}

// Finding is the result of one check.
type Finding struct {
	File       string           `json:"file,omitzero"`
	Verdict    spec.Verdict     `json:"verdict"`
	Violations []spec.Violation `json:"violations,omitzero"`
	// Reason is why it is undecided.
	Reason string `json:"reason,omitzero"`
}

// The rules of the audit.
const (
	conservation spec.Rule = "conservation"
	bookkeeping  spec.Rule = "bookkeeping"
)

// audit is the final reading of the servers, when nothing else is running. It starts
// over if a session is lost.
type audit struct {
	awaited  int
	balances map[int]int64
	prepared []spec.Txn
}

func (a *audit) complete() bool { return a != nil && a.awaited == 0 }

func (r *runner) startAudit() {
	// The coordinator has a timer for each transaction that it has not forgotten.
	if r.audit != nil || r.wantsMore() && r.Clients > 0 || len(r.timers) > 0 ||
		slices.ContainsFunc(r.clients, func(c *client) bool { return c.attempt != nil }) ||
		slices.ContainsFunc(r.sites, func(s *site) bool { return s.session == nil || len(s.session.branches) > 0 }) {
		return
	}
	a := &audit{awaited: len(r.sites), balances: map[int]int64{}}
	r.audit = a
	for _, s := range r.sites {
		var balances map[int]int64
		var prepared []spec.Txn
		admin := s.session.admin()
		s.must(admin, func(ctx context.Context) (err error) {
			if balances, err = admin.Balances(ctx); err == nil {
				prepared, err = admin.Prepared(ctx)
			}
			return err
		}, func() {
			maps.Copy(a.balances, balances)
			a.prepared = append(a.prepared, prepared...)
			a.awaited--
		})
	}
}

func (r *runner) judge(ctx context.Context) (*Report, error) {
	// Nothing else is running, so the audit can stand as a client's last read.
	read, txn := linearize.BankOp{Read: true}, r.newTxn()
	r.recordOperation(newEntry(r.processOf(0), invoke, txn, read))
	read.Balances = r.inOrder(r.audit.balances)
	r.recordOperation(newEntry(r.processOf(0), linearize.OK.String(), txn, read))
	r.Emit(spec.Event{Kind: spec.EventEnd})
	if err := cmp.Or(r.failure, r.checkProtocol()); err != nil {
		return nil, err
	}
	report := &r.report
	report.Transfers = r.transfers
	for _, s := range r.sites {
		report.Tables = append(report.Tables, s.owner().String())
	}
	if report.incomplete = report.incomplete || report.Counts.Commits < r.reportedCommits(); report.incomplete {
		const reason = "the histories lack commits that are known to have happened, as after a power failure"
		report.Protocol = Finding{File: r.file(protocolFile), Reason: reason}
		report.Clients = Finding{File: r.file(clientsFile), Reason: reason}
	} else {
		r.checkClients(ctx)
	}
	r.checkBalances(read.Balances)
	switch verdicts := []spec.Verdict{report.Protocol.Verdict, report.Clients.Verdict, report.Audit.Verdict}; {
	case slices.Contains(verdicts, spec.Invalid):
		report.Verdict = spec.Invalid
	case !slices.Contains(verdicts, spec.Undecided):
		report.Verdict = spec.Valid
	}
	return report, nil
}

// reportedCommits counts the clients' committed reads and transfers, as the protocol
// history does.
func (r *runner) reportedCommits() (commits int) {
	for _, op := range r.ops {
		if op.Status == linearize.OK && op.Process%processesPerEpoch != 0 {
			commits++
		}
	}
	return commits
}

func (r *runner) checkProtocol() error {
	file, err := os.Open(r.file(protocolFile))
	if err != nil {
		return err
	}
	defer file.Close()
	var checker spec.Checker
	if err := eventlog.ObserveAll(&checker, file); err != nil {
		return fmt.Errorf("%s: %w", file.Name(), err)
	}
	r.report.Counts = checker.Counts()
	r.report.Protocol = Finding{file.Name(), checker.Verdict(), checker.Violations(), checker.Doubt()}
	return nil
}

func (r *runner) openingBalances() []int64 { return slices.Repeat([]int64{openingBalance}, r.Accounts) }

func (r *runner) checkClients(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, searchLimit)
	defer cancel()
	result := linearize.CheckBank(ctx, r.openingBalances(), r.ops, linearize.Options{})
	r.report.Clients = Finding{File: r.file(clientsFile), Verdict: result.Verdict, Reason: result.Reason}
	for _, violation := range result.Violations {
		r.report.Clients.Violations = append(r.report.Clients.Violations, violation.Violation)
	}
}

func (r *runner) checkBalances(balances []int64) {
	report := &r.report
	report.Audit.Verdict = spec.Valid
	broken := func(rule spec.Rule, format string, args ...any) {
		report.Audit.Verdict = spec.Invalid
		report.Audit.Violations = append(report.Audit.Violations, spec.Violation{Rule: rule, Lines: []int{}, Message: fmt.Sprintf(format, args...)})
	}
	expected, allKnown := r.openingBalances(), !report.incomplete
	for _, op := range r.ops {
		allKnown = allKnown && op.Status != linearize.Info
		if isCommittedTransfer(op) {
			expected[op.Value.From] -= op.Value.Amount
			expected[op.Value.To] += op.Value.Amount
		}
	}
	for account, balance := range balances {
		report.Total, report.Opening = report.Total+balance, report.Opening+openingBalance
		if allKnown && balance != expected[account] {
			broken(bookkeeping, "account %d on %s holds %d, but the transfers that were reported done leave %d",
				account, r.siteOf(account).name, balance, expected[account])
		}
	}
	if report.Total != report.Opening {
		broken(conservation, "the accounts hold %d in all, and opened with %d", report.Total, report.Opening)
	}
	if report.Prepared = len(r.audit.prepared); report.Prepared > 0 {
		broken(spec.Termination, "branches are still prepared: %v", r.audit.prepared)
	}
}
