package serverlog

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/lockstep/lockstep/internal/format/eventlog"
	"github.com/lockstep/lockstep/internal/format/loglines"
	"github.com/lockstep/lockstep/spec"
)

// These are the events of the runs in servers_test.go, whose logs are in testdata.
var (
	postgresEvents = "recover; vote good yes; finish good commit; vote duplicate no; vote failed no; vote saved yes; finish saved abort; " +
		"vote idle no; vote it's yes; finish alone commit; vote last yes; crash; recover; finish it's commit"
	binlogEvents = map[string]string{
		"MariaDB": "finish alone commit; vote good yes; finish good commit; vote 0x00ff yes; crash; recover; finish 0x00ff abort",
		"MySQL":   "finish alone commit; vote good yes; finish good commit; finish one commit; vote 0x00ff yes; crash; recover; finish 0x00ff abort",
	}
)

func read(t *testing.T, node, text string) *Server {
	t.Helper()
	s, err := Read(Recognise([]byte(text)), loglines.NewReader(strings.NewReader(text)), []string{node}, spec.Node(node))
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func recordsOf(s *Server) (records []eventlog.Record) {
	_ = s.Each(nil, func(r *eventlog.Record) error { // Only visit can fail.
		records = append(records, *r)
		return nil
	})
	return records
}

func eventsOf(s *Server) string {
	var events []string
	for _, r := range recordsOf(s) {
		events = append(events, strings.TrimPrefix(strings.TrimPrefix(r.String(), string(s.node)), ": "))
	}
	return strings.Join(events, "; ")
}

func expectEvents(t *testing.T, name, text, want string) {
	t.Helper()
	s := read(t, "a", text)
	caveats := Join([]*Server{s}, Options{Ended: true})
	if got := eventsOf(s); got != want || len(caveats.Doubts) != 1 {
		t.Errorf("%s:\n got %s\nwant %s\nwith doubts %v", name, got, want, caveats.Doubts)
	}
	if records := recordsOf(s); !slices.Equal(s.Zones, []string{""}) || !records[len(records)-1].Timed {
		t.Errorf("%s: the times are in the zones %q", name, s.Zones)
	}
}

func TestRecordedLogs(t *testing.T) {
	for pattern, want := range map[string]string{"postgres-*": postgresEvents, "mariadb.sql": binlogEvents["MariaDB"], "mysql.sql": binlogEvents["MySQL"]} {
		paths, _ := filepath.Glob(filepath.Join("testdata", pattern))
		if len(paths) == 0 {
			t.Errorf("no file matches %s", pattern)
		}
		for _, path := range paths {
			text, err := os.ReadFile(path)
			if err != nil {
				t.Fatal(err)
			}
			expectEvents(t, path, string(text), want)
		}
	}
}

// postgresLog expands a script, whose lines are divided by "|" and a second apart.
// A line is "PID query", "PID LABEL:  text", "restart FOUND", or "wait" for nothing.
func postgresLog(script string) string {
	var log strings.Builder
	for i, line := range strings.Split(script, "|") {
		write := func(pid, text string) {
			fmt.Fprintf(&log, "%s [%s] %s\n", time.Unix(1_800_000_000+int64(i), 0).UTC().Format("2006-01-02 15:04:05.000 MST"), pid, text)
		}
		first, rest, _ := strings.Cut(strings.TrimSpace(line), " ")
		switch {
		case first == "wait":
		case first == "restart":
			write("1", "LOG:  database system was interrupted; last known up at some time")
			for range rest[0] - '0' {
				write("1", "LOG:  recovering prepared transaction 7 from shared memory")
			}
			write("1", "LOG:  database system is ready to accept connections")
		case strings.Contains(rest, ":  "):
			write(first, rest)
		default:
			write(first, "LOG:  statement: "+rest)
		}
	}
	return strings.NewReplacer("P '", "PREPARE TRANSACTION '", "C '", "COMMIT PREPARED '", "R '", "ROLLBACK PREPARED '",
		"missing", `prepared transaction with identifier "x" does not exist`).Replace(log.String())
}

func doubtsOf(caveats eventlog.Caveats) string {
	var reasons []string
	for _, doubt := range caveats.Doubts {
		if !strings.HasPrefix(doubt.Reason, "one server's log") {
			reasons = append(reasons, doubt.Reason)
		}
	}
	return strings.Join(reasons, "; ")
}

func TestWhatLaterLinesSayOfAStatement(t *testing.T) {
	for _, c := range []struct{ script, events, doubt string }{
		{"2 P 'x' | 3 ERROR:  other | 3 STATEMENT:  SELECT 1", "vote x yes", ""},
		{"2 P 'x' | 2 ERROR:  syntax error | 2 STATEMENT:  SELEC", "vote x yes", ""},
		{"2 P 'x' | 3 R 'x' | 4 C 'x' | 3 ERROR:  is busy | 3 STATEMENT:  R 'x'", "vote x yes; finish x commit", ""},
		{"2 P 'x' | 3 R 'x' | 3 ERROR:  missing", "vote x yes", "does not show how it ended"},
		{"2 P 'x' | 3 P 'x' | 3 WARNING:  there is no transaction in progress | 3 C 'x'", "vote x yes; finish x commit", ""},
		{"2 BEGIN; P 'x'; SELECT 1/0 | 2 ERROR:  zero | 2 STATEMENT:  BEGIN; P 'x'; SELECT 1/0", "vote x yes", "whether the PREPARE of x at a:1"},
		{"2 P 'x' | 2 FATAL:  terminating | 2 STATEMENT:  P 'x' | 3 R 'x' | 3 ERROR:  missing", "vote x no", ""},
		{"2 P 'x' | 2 FATAL:  terminating", "vote x yes", ""},
		{"2 /* a /* b */ ; */ P 'x' -- c", "vote x yes", ""},
		{"2 C 'x'", "vote x yes; finish x commit", ""},
		{"2 P 'x' | 2 C 'x' | 3 R 'x'", "vote x yes; finish x commit", "and again at a:3"},
		{"2 BEGIN | 2 SELECT /* txn=x */ 1 | 2 ROLLBACK | 2 BEGIN | 2 DELETE /* a=b,txn='y' */ | 2 ROLLBACK", "finish y abort", ""},

		{"2 P 'x' | restart 0", "vote x no; crash; recover", ""},
		{"2 P 'x' | restart 1", "vote x yes; crash; recover", ""},
		{"2 P 'x' | 3 P 'y' | restart 1 | 2 C 'y'", "vote x no; vote y yes; crash; recover; finish y commit", ""},
		{"2 P 'x' | 3 P 'y' | restart 1", "vote x yes; vote y yes; crash; recover", "whether the PREPARE of x"},
		{"2 P 'x' | 2 BEGIN | restart 0", "vote x yes; crash; recover", "recovered 0 prepared transactions, but the log shows 1"},
		{"2 P 'x' | 2 C 'x' | restart 1", "vote x yes; finish x commit; crash; recover", "recovered 1 prepared transactions, but the log shows 0"},
		{"2 P 'x' | 2 C 'x' | restart 1 | 3 R 'x'", "vote x yes; crash; recover; finish x abort", ""},
		{"2 P 'x' | 2 C 'x' | 2 BEGIN | restart 0 | 3 R 'x'", "vote x yes; finish x commit; crash; recover; finish x abort", ""},
		{"2 P 'x' | 2 C 'x' | 2 BEGIN | restart 0 | 3 C 'x'", "vote x yes; finish x commit; crash; recover", "a crash undid the first"},
	} {
		s := read(t, "a", postgresLog(c.script))
		doubts := doubtsOf(Join([]*Server{s}, Options{Ended: true}))
		if got := eventsOf(s); got != c.events || !strings.Contains(doubts, c.doubt) || c.doubt == "" && doubts != "" {
			t.Errorf("%s:\n got %s (%s)\nwant %s (%s)", c.script, got, doubts, c.events, c.doubt)
		}
	}
}

func TestAPrefixWithoutTheProcess(t *testing.T) {
	text := strings.NewReplacer("[2] ", "", "[3] ", "").Replace(postgresLog("2 P 'x' | 3 P 'y' | 2 ERROR:  no | 2 STATEMENT:  P 'x' | 3 C 'y'"))
	expectEvents(t, "no process", text, "vote x no; vote y yes; finish y commit")
}

func TestJoining(t *testing.T) {
	for _, c := range []struct{ a, b, eventsOfB, doubt string }{
		{"2 P '1_eA==_YQ=='", "3 P '1_eA==_Yg==' | 4 P '1_eA==_Yw=='", "vote x yes; /2: vote x yes", ""},
		{"2 P 'x-1'", "3 P 'x-2'", "vote x-2 yes", `no two servers share a transaction: a has names such as "x-1", and b such as "x-2"`},
		{"2 P 'x'", "2 P 'x'", "vote x yes", "logs of the same server"},
		{"2 P 'x'", "3 SELECT 1", "", "b shows no PREPARE TRANSACTION"},
		// The name is used again, by both servers or by one.
		{"2 P 'x' | 2 R 'x' | 2 P 'x' | 2 C 'x'", "3 P 'x' | 3 R 'x' | 3 P 'x' | 3 C 'x'", "vote x yes; finish x abort; vote x#2 yes; finish x#2 commit", ""},
		{"2 P 'x' | 2 R 'x' | 2 P 'x' | 2 C 'x'", "wait | wait | 3 P 'x' | 3 C 'x'", "vote x#2 yes; finish x#2 commit", ""},
		{"2 P 'x' | 2 R 'x' | 2 P 'x' | 2 C 'x'", "wait | wait | 3 P 'x' | 3 R 'x'", "vote x#2 yes; finish x#2 abort", ""},
		{"2 P 'x' | 2 R 'x' | 2 P 'x' | 2 C 'x'", "3 P 'x' | wait | wait | 3 R 'x'", "vote x#2 yes; finish x#2 abort", "used more than once"},
		{"2 P 'x' | 2 R 'x' | 2 P 'x' | 2 C 'x'", "wait | wait | wait | wait | 3 P 'x' | 3 R 'x'", "vote x#3 yes; finish x#3 abort", "used more than once"},
	} {
		a, b := read(t, "a", postgresLog(c.a)), read(t, "b", postgresLog(c.b))
		doubts := doubtsOf(Join([]*Server{a, b}, Options{}))
		if got := eventsOf(b); got != c.eventsOfB || !strings.Contains(doubts, c.doubt) || c.doubt == "" && doubts != "" {
			t.Errorf("%s, and %s:\n got %s (%s)\nwant %s (%s)", c.a, c.b, got, doubts, c.eventsOfB, c.doubt)
		}
	}
}

func TestABinaryLogsTimesDoNotDependOnTheZoneItWasPrintedIn(t *testing.T) {
	s := read(t, "a", "#270115 13:30:00 server id 1  Query\nSET TIMESTAMP=1800000000/*!*/;\n#270116  1:30:00 server id 1  XID\nXA PREPARE X'78',X'',1\n/*!*/;\n")
	Join([]*Server{s}, Options{})
	if r := recordsOf(s)[0]; r.Time != time.Unix(1_800_000_000, 0).Add(12*time.Hour).UnixNano() || r.Resolution != time.Second-1 {
		t.Errorf("got %+v", r)
	}
}

func TestOtherLogsAreNotRecognised(t *testing.T) {
	for _, text := range []string{"INFO:     Started server\nERROR:  failed\n", `{"msg":"LOG:  statement: BEGIN"}`, "INFO [main] jepsen.db: LOG:  ready\n"} {
		if format := Recognise([]byte(text)); format != Unknown {
			t.Errorf("%q is taken for format %d", text, format)
		}
	}
}

func FuzzLogs(f *testing.F) {
	f.Add(postgresLog("2 BEGIN; P 'x'; SELECT $a$ $a$, E'\\'' | 2 ERROR:  missing | restart 1 | 3 C 'x' | 3 P 'x' | 3 R 'x'"))
	f.Add("#270115 13:30:00 server id 1\nSET TIMESTAMP=1800000000/*!*/;\nXA PREPARE X'78',X'',1\n/*!*/;\nXA COMMIT X'78',X'',1\n")
	f.Fuzz(func(t *testing.T, text string) {
		if format := Recognise([]byte(text)); format != Postgres && format != Binlog || strings.Contains(text, "|") || strings.Contains(text, "[pod/") {
			return
		}
		a, b := read(t, "a", text), read(t, "b", text)
		Join([]*Server{a, b}, Options{Ended: true})
		for _, r := range recordsOf(a) {
			if field := r.Lacks(); field != "" {
				t.Errorf("%v has no %s", r, field)
			}
		}
	})
}
