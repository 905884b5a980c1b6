package serverlog

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/lockstep/lockstep/internal/base/terminal"
	"github.com/lockstep/lockstep/internal/format/eventlog"
	"github.com/lockstep/lockstep/internal/format/xid"
	"github.com/lockstep/lockstep/spec"
)

// Options say how to join the logs of one run.
type Options struct {
	// Txn picks a transaction's name out of a branch's. It may be nil.
	Txn *xid.Pattern
	// Skew is the most by which two servers' clocks differ, unless SkewUnknown.
	Skew        time.Duration
	SkewUnknown bool
	// Ended says that the run has settled, so that no branch should be left prepared.
	Ended bool
}

// member is a branch, with the name of its transaction.
type member struct {
	*branch
	server *Server
	txn    string
}

type joiner struct {
	Options
	// shares holds the servers that have a transaction in common with another.
	shares map[*Server]bool
	// example is a branch's name from each server that has one.
	example map[*Server]string
	// unpicked counts the names in which Txn found nothing.
	unpicked int
	// lonely counts the committed transactions that only one server shows.
	commits, lonely int
	// reason is the first doubt about a transaction, and doubted holds all such transactions.
	reason  string
	doubted map[spec.Txn]bool
}

// Join gives each branch the name of its transaction, and says what the logs leave open.
func Join(servers []*Server, options Options) eventlog.Caveats {
	j := joiner{Options: options, shares: map[*Server]bool{}, example: map[*Server]string{}, doubted: map[spec.Txn]bool{}}
	total := 0
	for _, s := range servers {
		total += len(s.branches)
	}
	members := make([]member, 0, total)
	start := int64(farFuture)
	for _, s := range servers {
		for i := range s.branches {
			members = append(members, member{&s.branches[i], s, j.transactionOf(s, s.branches[i].name)})
		}
		if i := slices.IndexFunc(s.steps, func(s step) bool { return s.timed() }); i >= 0 {
			start = min(start, s.steps[i].earliest)
		}
	}
	if start == farFuture {
		start = longAgo
	} else {
		start -= int64(options.Skew) + 1
	}
	slices.SortFunc(members, func(a, b member) int {
		if order := strings.Compare(a.txn, b.txn); order != 0 {
			return order
		}
		return cmp.Or(cmp.Compare(a.server.node, b.server.node), cmp.Compare(a.first(), b.first()))
	})
	for len(members) > 0 {
		count := 1
		for count < len(members) && members[count].txn == members[0].txn {
			count++
		}
		j.joinName(members[:count])
		members = members[count:]
	}
	caveats := j.caveats(servers)
	for _, s := range servers {
		s.pack(start)
	}
	return caveats
}

func (j *joiner) transactionOf(s *Server, id string) string {
	global := xid.FromPostgres(id)
	if s.format == Binlog {
		if parsed, rest, ok := xid.CutSQL(id); ok && rest == "" {
			global = parsed
		}
	}
	name, found := j.Txn.Pick(global.Name())
	if !found && j.Txn != nil {
		if name, found = j.Txn.Pick(id); !found {
			name = global.Name()
			j.unpicked++
		}
	}
	name = cmp.Or(name, "''")
	if j.example[s] == "" {
		j.example[s] = strings.Clone(name)
	}
	return name
}

// joinName takes all the branches that have one transaction's name, in order of server.
func (j *joiner) joinName(members []member) {
	if members[0].server != members[len(members)-1].server {
		for _, m := range members {
			j.shares[m.server] = true
		}
	}
	if !isReused(members) {
		j.joinAttempt(members, members[0].txn)
		return
	}
	attempts, certain := j.splitAttempts(members)
	for n, attempt := range attempts {
		name := members[0].txn
		if n > 0 {
			name = fmt.Sprintf("%s#%d", name, n+1)
		}
		if j.joinAttempt(attempt, name); !certain {
			j.doubt(name, fmt.Sprintf("the name %s is used more than once, and the times do not show which of its branches belong together: pass --skew if it is known, or give each attempt a name of its own", members[0].txn))
		}
	}
}

// joinAttempt takes branches in order of server.
func (j *joiner) joinAttempt(members []member, name string) {
	committed := slices.ContainsFunc(members, member.committed)
	if committed {
		if j.commits++; members[0].server == members[len(members)-1].server {
			j.lonely++
		}
	}
	for i, m := range members {
		s := m.server
		if m.name = name; i > 0 && members[i-1].server == s {
			m.rank = members[i-1].rank + 1
		}
		if reason := s.whyUnsettled(m.branch, committed, j.Ended); reason != "" {
			j.doubt(name, reason)
		}
	}
}

func (j *joiner) doubt(txn, reason string) {
	j.reason, j.doubted[spec.Txn(strings.Clone(txn))] = cmp.Or(j.reason, reason), true
}

func (j *joiner) caveats(servers []*Server) eventlog.Caveats {
	caveats := eventlog.Caveats{Unchecked: []string{
		"what the coordinator decided and told its clients, and any participant that failed before PREPARE or whose log is not here",
	}}
	if j.lonely > 0 {
		caveats.Unchecked = append(caveats.Unchecked,
			fmt.Sprintf("%s of the %s commits, which only one server shows", terminal.Count(j.lonely), terminal.Count(j.commits)))
	}
	if j.unpicked > 0 {
		caveats.Notes = append(caveats.Notes, fmt.Sprintf("--txn does not match %s of the branches, which keep their own names", terminal.Count(j.unpicked)))
	}
	for _, s := range servers {
		caveats.Doubts = append(caveats.Doubts, s.doubts...)
	}
	if reason := j.whyNotJoined(servers); reason != "" {
		caveats.Doubts = append(caveats.Doubts, eventlog.Doubt{Reason: reason})
	}
	if j.reason != "" {
		caveats.Doubts = append(caveats.Doubts, eventlog.Doubt{Reason: j.reason, Explains: func(v spec.Violation) bool {
			return j.doubted[v.Txn] && v.Rule == spec.Termination
		}})
	}
	for _, s := range servers {
		caveats.Notes, caveats.Skipped = append(caveats.Notes, s.notes...), caveats.Skipped+s.skipped()
		if reason := s.restartDoubt(j.Ended); reason != "" {
			caveats.Doubts = append(caveats.Doubts, eventlog.Doubt{Reason: reason})
		}
	}
	return caveats
}

func (j *joiner) whyNotJoined(servers []*Server) string {
	copies := map[string]*Server{}
	for _, s := range servers {
		switch original := copies[s.fingerprint]; {
		case s.format == Postgres && !s.logsStatements:
			return s.name() + " shows no PREPARE TRANSACTION: the server needs log_statement = all, and lc_messages in English"
		case len(s.branches) == 0:
			return s.name() + " shows no prepared transaction"
		case original != nil && s.fingerprint != "":
			return fmt.Sprintf("%s and %s are logs of the same server: give only one", original.name(), s.name())
		}
		copies[s.fingerprint] = s
	}
	if len(servers) == 1 {
		return "one server's log can't show that the servers agree: give the logs of them all, with --merge"
	}
	for i, s := range servers {
		if j.shares[s] {
			continue
		}
		other, finding := servers[(i+1)%len(servers)], s.name()+" shares no transaction with another server"
		if len(j.shares) == 0 {
			finding = "no two servers share a transaction"
		}
		return fmt.Sprintf("%s: %s has names such as %q, and %s such as %q; --txn REGEX picks the part that a transaction's branches have in common",
			finding, s.name(), j.example[s], other.name(), j.example[other])
	}
	return ""
}

// restartDoubt compares what the server found at each start with what its log shows.
func (s *Server) restartDoubt(ended bool) string {
	for n, r := range s.restarts {
		if r.found < r.expected || r.found > r.expected && ended && n == len(s.restarts)-1 {
			return s.describeRecovery(r)
		}
	}
	return ""
}

// skipped counts the lines that give no event.
func (s *Server) skipped() int {
	count, previous := s.lines, 0
	for _, step := range s.steps {
		if step.action.isEvent() && step.line != previous {
			count, previous = count-1, step.line
		}
	}
	return count
}
