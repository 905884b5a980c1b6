package inspect

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode"

	"github.com/lockstep/lockstep/internal/format/sqltext"
	"github.com/lockstep/lockstep/internal/format/xid"
	"github.com/lockstep/lockstep/spec"
)

// readingOf builds a reading from waits such as "a>b@db1": a's session on db1 waits for b's.
// Earlier letters are older. A prime after a name stands for its next transaction, and one
// after the server for a new request.
func readingOf(waits string) *reading {
	r, known := new(reading), map[string]*Session{}
	session := func(name, server string) *Session {
		if known[name+server] == nil {
			s := &Session{Server: server, Label: name[:1], Transaction: name[:1], incarnation: name, inTransaction: true, Age: Age('z'-name[0]) * Age(time.Second)}
			known[name+server], r.sessions = s, append(r.sessions, s)
		}
		return known[name+server]
	}
	for wait := range strings.FieldsSeq(waits) {
		parts := strings.FieldsFunc(wait, func(r rune) bool { return r == '>' || r == '@' })
		server := strings.TrimSuffix(parts[2], "'")
		r.waits = append(r.waits, &Wait{Waiter: session(parts[0], server), Blocker: session(parts[1], server), request: parts[2]})
	}
	return r
}

func victims(first, second *reading) (names string) {
	for _, d := range newReport(first, second, time.Hour).Deadlocks {
		names += d.Victim
	}
	return names
}

func TestOnlyConfirmedCyclesAreReported(t *testing.T) {
	const cycle = "a>b@1 b>a@2"
	for name, c := range map[string]struct{ first, second, victims string }{
		"the same waits":              {cycle, cycle, "b"},
		"a wait has ended":            {cycle, "a>b@1", ""},
		"a wait has only begun":       {"a>b@1", cycle, ""},
		"another request":             {cycle, "a>b@1' b>a@2", ""},
		"the blocker's next":          {cycle, "a>b'@1 b>a@2", ""},
		"the waiter's next":           {cycle, "a'>b@1 b>a@2", ""},
		"a phantom hides a real one":  {"c>a@1 c>b@1 a>c@2 b>c@2", "c>a@1 c>b@1 b>c@2", "c"},
		"a phantom's victim is older": {cycle + " b>c@3 c>b@1", "b>c@3 c>b@1", "c"},
		"a wait for itself":           {"a>a@1", "a>a@1", "a"},
		"two cycles":                  {cycle + " c>d@1 d>c@2", cycle + " c>d@1 d>c@2", "bd"},
	} {
		if got := victims(readingOf(c.first), readingOf(c.second)); got != c.victims {
			t.Errorf("%s: the victims are %q, want %q", name, got, c.victims)
		}
	}
}

// hasCycle removes waits for transactions that wait for nothing, until none can be removed.
func hasCycle(waits []string) bool {
	for before := -1; before != len(waits); {
		before = len(waits)
		all := slices.Clone(waits)
		waits = slices.DeleteFunc(waits, func(w string) bool {
			return !slices.ContainsFunc(all, func(next string) bool { return next[0] == w[2] })
		})
	}
	return len(waits) > 0
}

func TestVictimsBreakExactlyTheLastingCycles(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 500 {
		var first, lasting []string
		for range random.IntN(10) {
			pair := random.Perm(5)
			first = append(first, fmt.Sprintf("%c>%c@%d", 'a'+pair[0], 'a'+pair[1], random.IntN(3)))
			if random.IntN(4) > 0 {
				lasting = append(lasting, first[len(first)-1])
			}
		}
		ended := victims(readingOf(strings.Join(first, " ")), readingOf(strings.Join(lasting, " ")))
		left := slices.DeleteFunc(slices.Clone(lasting), func(w string) bool { return strings.Contains(ended, w[:1]) })
		if (ended != "") != hasCycle(slices.Clone(lasting)) || hasCycle(left) {
			t.Fatalf("%v, then %v: the victims are %q", first, lasting, ended)
		}
	}
}

func TestPlacingSessions(t *testing.T) {
	app := func(server, name, statement string) *Session {
		s := &Session{Server: server, Statement: statement, attributes: []attribute{{applicationName, name}}}
		s.parseStatement(sqltext.Postgres)
		return s
	}
	withXID := func(s *Session, global string) *Session {
		s.globalID = global
		return s
	}
	for name, c := range map[string]struct {
		sessions      []*Session
		pattern, want string
	}{
		"application names": {sessions: []*Session{app("1", "g1", ""), app("2", "g1", ""), app("2", "psql", "")}, want: "g1,g1,"},
		"a pool":            {sessions: []*Session{app("1", "order-2", ""), app("1", "order-2", ""), app("2", "order-2", "")}, want: ",,"},
		"comments": {
			sessions: []*Session{app("1", "", "select 1 /*route='x',txn='g1'*/"), app("1", "", "-- XID: g2\nselect 1"), app("1", "", "/* subtxn=3 */")},
			want:     "g1,g2,",
		},
		"a comment in a string": {sessions: []*Session{app("1", "", "select '/* txn=g1 */'")}, want: ""},
		"two names for one":     {sessions: []*Session{withXID(app("1", "order-1", ""), "x"), app("2", "order-1", "")}, want: "x,x"},
		"one name for two": {
			sessions: []*Session{withXID(app("1", "t1", ""), "x"), withXID(app("2", "t1", ""), "y"), app("3", "t1", "")}, want: "x,y,t1",
		},
		"a pattern": {
			sessions: []*Session{app("1", "web o7", ""), app("1", "web o7", ""), app("2", "g1", "/* o8 */"), withXID(app("2", "", ""), "o9-b"), app("3", "g1", "")},
			pattern:  `o(\d)`, want: "7,7,8,9,",
		},
	} {
		pattern, _ := xid.Compile(c.pattern)
		placeSessions(c.sessions, pattern)
		var got []string
		for _, s := range c.sessions {
			got = append(got, s.Transaction)
		}
		if strings.Join(got, ",") != c.want {
			t.Errorf("%s: got %q, want %s", name, got, c.want)
		}
	}
}

func TestUnknownHolderIsUndecidedOnlyIfItLasts(t *testing.T) {
	unknown := readingOf("a>b@1")
	unknown.waits[0].Blocker = nil
	for first, want := range map[*reading]spec.Verdict{unknown: spec.Undecided, readingOf(""): spec.Valid} {
		report := newReport(first, unknown, time.Hour)
		if report.decide(); report.Verdict != want {
			t.Errorf("want %v, got\n%s", want, report.Text())
		}
	}
}

func TestConflictsBetweenHeldLocksAreMutual(t *testing.T) {
	for _, table := range []conflictTable{postgresConflicts, grantedMetadataConflicts} {
		for pair, conflicts := range table {
			if table.blocks(pair.requested, pair.other) != conflicts {
				t.Errorf("%v", pair)
			}
		}
	}
}

func TestTextFromServersStaysText(t *testing.T) {
	const hostile = "<script>\x1b[2J\n'\\"
	r := readingOf("a>b@1 b>a@2 c>d@1")
	for _, s := range r.sessions {
		s.Statement, s.User, s.Transaction = hostile, hostile, s.Transaction+hostile
	}
	report := newReport(r, r, time.Hour)
	var page bytes.Buffer
	if err := report.WriteHTML(&page, 0); err != nil || strings.Contains(page.String(), "<script") || !strings.Contains(page.String(), "&lt;script") {
		t.Errorf("%v\n%s", err, &page)
	}
	if strings.ContainsFunc(report.Text(), func(r rune) bool { return r != '\n' && unicode.IsControl(r) }) || strings.Contains(report.Text(), "\n'") {
		t.Errorf("%q", report.Text())
	}
	if got := quotePostgres("a'\\\n") + quoteInnoDB("a'"); got != `E'a''\U0000005C\U0000000A'X'6127'` {
		t.Errorf("quoted as %s", got)
	}
}
