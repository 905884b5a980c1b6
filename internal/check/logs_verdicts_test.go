package check

import (
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/lockstep/lockstep/internal/format/logmap"
	"github.com/lockstep/lockstep/spec"
)

// logCase is the logs of a run that has ended, and the verdict that they deserve.
type logCase struct {
	name    string
	files   map[string]string
	mapping string
	want    spec.Verdict
	// says is a part of the reason or of a violation.
	says string
}

func (c logCase) run(t *testing.T) {
	t.Chdir(t.TempDir())
	write := func(name, text string) {
		if err := os.WriteFile(name, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	for name, text := range c.files {
		write(name, text)
	}
	run := Run{Ended: true}
	if c.mapping != "" {
		write("map.toml", c.mapping)
		var err error
		if run.Map, err = logmap.Load("map.toml"); err != nil {
			t.Fatal(err)
		}
	}
	got := run.Merge(t.Context(), slices.Sorted(maps.Keys(c.files)))
	said := got.Reason
	for _, v := range got.Violations {
		said += fmt.Sprint(v.Rule, v.Quotes)
	}
	if got.Verdict != c.want || got.Error != "" || !strings.Contains(said, c.says) {
		t.Errorf("got %v: %s%s\nwant %v: %s", got.Verdict, got.Error, said, c.want, c.says)
	}
}

// statementLog expands a script, whose lines are divided by "|" and a second apart.
// A line is a process and either a query or "LABEL:  text". The prefix may have %m, %p, %l and %e.
func statementLog(prefix, script string) string {
	var log strings.Builder
	for i, line := range strings.Split(script, "|") {
		process, text, _ := strings.Cut(strings.TrimSpace(line), " ")
		code := "00000"
		if !strings.Contains(text, ":  ") {
			text = "LOG:  statement: " + text
		} else if !strings.HasPrefix(text, "LOG") {
			code = "42704"
		}
		escapes := strings.NewReplacer("%m", fmt.Sprintf("2026-01-02 03:04:%02d.000 UTC", i), "%p", process, "%l", fmt.Sprint(100+i), "%e", code)
		log.WriteString(escapes.Replace(prefix) + text + "\n")
	}
	return strings.NewReplacer("P '", "PREPARE TRANSACTION '", "C '", "COMMIT PREPARED '", "R '", "ROLLBACK PREPARED '",
		"missing", `prepared transaction with identifier "x" does not exist`).Replace(log.String())
}

func TestVerdictsOnServersLogs(t *testing.T) {
	const (
		commits       = "2 BEGIN | 2 UPDATE t | 2 SELECT 1 | 2 SELECT 2 | 2 P 'x' | 2 C 'x'"
		failsAndTries = "3 BEGIN | 3 SELECT 1/0 | 3 ERROR:  zero | 3 STATEMENT:  SELECT 1/0 | 3 P 'x' | 3 C 'x' | 3 ERROR:  missing | 3 STATEMENT:  C 'x'"
		restart       = " | 1 LOG:  database system was interrupted | 1 LOG:  database system is ready to accept connections"
	)
	usual := func(script string) string { return statementLog("%m [%p] ", script) }
	// In these, server a commits x.
	b := func(log string) map[string]string { return map[string]string{"a.log": usual(commits), "b.log": log} }
	both := func(a, b string) map[string]string { return map[string]string{"a.log": usual(a), "b.log": usual(b)} }
	operator := func(message string) string {
		return `{"level":"info","logger":"postgres","record":{"log_time":"2026-01-02 03:04:04.000 UTC","process_id":"3",` + message + "}}\n"
	}
	for _, c := range []logCase{
		{name: "a failed transaction", files: b(usual(failsAndTries)), want: spec.Invalid, says: "validity"},
		{name: "no process", files: b(statementLog("%m ", failsAndTries)), want: spec.Invalid, says: "validity"},
		{name: "a code before the process", files: b(statementLog("%m %e %p ", failsAndTries)), want: spec.Invalid, says: "validity"},
		{name: "a code and no process", files: b(statementLog("%m %e ", failsAndTries)), want: spec.Invalid, says: "validity"},
		{name: "a transaction's id and no process", files: b(statementLog("%m xid: %p ",
			"0 BEGIN | 0 ERROR:  zero | 0 STATEMENT:  SELEC | 0 P 'x' | 0 SELECT 1 | 0 C 'x' | 0 SELECT 1 | 0 C 'x' | 0 SELECT 1 | 0 ERROR:  missing | 0 STATEMENT:  C 'x'")), want: spec.Valid},
		{name: "docker logs -t", files: b(strings.ReplaceAll("\n"+usual("3 P 'x' | 3 -- why\n\tR 'x';"), "\n", "\n2026-01-02T03:04:05.000000001Z ") + "\n"), want: spec.Invalid, says: "agreement"},
		{name: "a counter taken for the process", files: b(statementLog("%m [%l] ", failsAndTries)), want: spec.Undecided, says: "log_line_prefix"},
		{name: "another session's error", files: b(usual("3 BEGIN | 4 BEGIN | 4 ERROR:  zero | 4 STATEMENT:  SELEC | 3 P 'x' | 3 C 'x'")), want: spec.Valid},
		{name: "a lost prepared statement", files: b(usual(`3 P 'x' | 3 ERROR:  prepared statement "S_1" does not exist | 4 SELECT 1 | 4 SELECT 1 | 4 SELECT 1 | 4 C 'x'`)), want: spec.Valid},
		{name: "quotes", files: both("2 P 'it''s' | 2 C 'it''s'", `3 P E'it\'s' | 3 ROLLBACK PREPARED $q$it's$q$`), want: spec.Invalid, says: "agreement"},
		{name: "several lines", files: b(usual("3 P 'x' | 3 -- why\n\trollback\n\t prepared 'x';")), want: spec.Invalid, says: "agreement"},
		{name: "several lines without their tabs", files: b(usual("3 P 'x' | 3 -- why\n    R 'x';")), want: spec.Undecided, says: "b.log:3"},
		{name: "carriage returns", files: b(strings.ReplaceAll(usual("3 P 'x' | 3 R 'x'"), "\n", "\r")), want: spec.Invalid, says: "b.log:2"},
		{name: "a carriage return in a query", files: b(usual("3 SELECT '\r'; P 'x' | 3 R 'x'")), want: spec.Invalid, says: "b.log:2"},
		{name: "a torn finish", files: b(usual("3 P 'x'") + "2026-01-02 03:04:09.000 UTC [3] LOG:  statement: COMMIT PREP"), want: spec.Undecided, says: "b.log:2 is cut short"},
		{name: "a torn prefix", files: b(usual("3 P 'x'") + "2026-01-02 03:0"), want: spec.Undecided, says: "b.log:2 is cut short"},
		{name: "another torn query", files: b(strings.TrimSpace(usual("3 P 'x' | 3 SELECT 1"))), want: spec.Invalid, says: "termination"},
		{name: "no last line break", files: b(strings.TrimSpace(usual("3 P 'x' | 3 R 'x'"))), want: spec.Invalid, says: "agreement"},
		{name: "a branch that a start does not find", files: b(usual("3 P 'x' | 3 SELECT 1" + restart)), want: spec.Undecided, says: "recovered 0"},
		{name: "a commit that is interrupted", files: b(usual("3 P 'x' | 3 SELECT 1 | 3 SELECT 1 | 3 SELECT 1 | 3 SELECT 1 | 3 C 'x' | 3 FATAL:  terminating | 3 STATEMENT:  C 'x'")), want: spec.Undecided, says: "took effect"},
		{name: "only slow statements", files: b(usual("3 LOG:  duration: 310.2 ms  statement: P 'x'")), want: spec.Undecided, says: "log_min_duration_statement"},
		{name: "all durations", files: b(usual("3 LOG:  duration: 0.1 ms  statement: BEGIN | 3 LOG:  duration: 310.2 ms  statement: P 'x'")), want: spec.Invalid, says: "termination"},
		{
			name:  "names that only look like XIDs",
			files: both("2 P '7_1001_0001' | 3 P '7_1001_0002' | 2 C '7_1001_0001' | 3 R '7_1001_0002'", "4 P '7_1001_0001' | 5 P '7_1001_0002' | 4 C '7_1001_0001' | 5 R '7_1001_0002'"),
			want:  spec.Valid,
		},
		{
			name: "CloudNativePG",
			files: b(operator(`"error_severity":"LOG","message":"statement: PREPARE TRANSACTION 'x'"`) +
				operator(`"error_severity":"ERROR","message":"could not serialize access","query":"PREPARE TRANSACTION 'x'"`)),
			want: spec.Invalid, says: "validity",
		},
	} {
		t.Run(c.name, c.run)
	}
}

func TestVerdictsThroughMaps(t *testing.T) {
	const (
		jsonMap = `format = "json"
txn = "{txn}"
time = "{ts}"
[[rule]]
when.msg = "prepared"
event = "vote"
vote = "yes"
[[rule]]
when.msg = ["commit", "abort"]
event = "finish"
outcome = "{msg}"
`
		textRules = `
time = "{time}"
[[rule]]
pattern = 'prepared (?P<txn>\w+)?'
event = "vote"
vote = "yes"
txn = "{txn}"
[[rule]]
pattern = 'did (?P<outcome>commit|abort) (?P<txn>\w+)?'
event = "finish"
outcome = "{outcome}"
txn = "{txn}"
`
		textMap    = "format = 'text'\npattern = '^(?P<time>\\S+ \\S+) '" + textRules
		consoleMap = "format = 'json'\npattern = '^(?P<time>\\S+ \\S+) '" + textRules
	)
	entry := func(second int, message, txn string) string {
		return fmt.Sprintf(`{"ts":"2026-01-02T03:04:%02d.000Z","msg":%q,"txn":%q}`+"\n", second, message, txn)
	}
	line := func(second int, text string) string {
		return fmt.Sprintf("2026-01-02 03:04:%02d.000 INFO %s", second, text)
	}
	prepared, commit, abort := entry(1, "prepared", "t"), entry(5, "commit", "t"), entry(5, "abort", "t")
	b := func(log string) map[string]string { return map[string]string{"a.log": prepared + commit, "b.log": log} }
	withServers := func(log string) map[string]string {
		return map[string]string{"a.log": statementLog("%m [%p] ", "2 P 'x' | 2 C 'x'"), "b.log": statementLog("%m [%p] ", "3 P 'x' | 3 C 'x'"), "c.log": log}
	}
	textB := func(log string) map[string]string {
		return map[string]string{"a.log": line(1, "prepared t\n") + line(5, "did commit t\n"), "b.log": line(1, "prepared t\n") + log}
	}
	for _, c := range []logCase{
		{name: "agreeing", mapping: jsonMap, files: b(prepared + "other\n" + commit), want: spec.Valid},
		{name: "carriage returns", mapping: textMap, files: map[string]string{
			"a.log": line(1, "prepared t\r") + line(5, "did commit t\r"), "b.log": line(1, "prepared t\r") + line(2, "idle\r") + line(5, "did abort t\r\n"),
		}, want: spec.Invalid, says: "b.log:3"},
		{name: "a log that no rule fits", mapping: jsonMap, files: b(`{"message":"abort"}` + "\n"), want: spec.Undecided, says: "no rule matched a line of b.log"},
		{name: "a torn object with spaces", mapping: jsonMap, files: b(prepared + commit + `{ "msg": "abort", "tx` + "\n"), want: spec.Undecided, says: "b.log:3"},
		{name: "an object with spaces after text", mapping: jsonMap, files: b(prepared + "host: " + strings.Replace(abort, "{", "{ ", 1)), want: spec.Invalid, says: "agreement"},

		{name: "text written onto a torn name", mapping: textMap, files: textB(line(5, "did commit t") + line(9, "starting\n")), want: spec.Undecided, says: "b.log:2 is cut short"},
		{name: "text written onto a torn word", mapping: textMap, files: textB(line(5, "did com") + line(9, "starting\n")), want: spec.Undecided, says: "b.log:2 is cut short"},
		{name: "text written onto a space", mapping: textMap, files: textB(line(5, "did commit ") + line(9, "starting\n")), want: spec.Undecided, says: "b.log:2 is cut short"},
		{name: "an event written onto a torn time", mapping: textMap, files: textB("2026-01-02 03:0" + line(9, "did abort t\n")), want: spec.Invalid, says: "agreement"},
		{name: "a message with a time", mapping: textMap, files: textB(line(5, "did commit t at 2026-01-02 03:04:05 UTC, in run-2026-01-02T03:04:05\n")), want: spec.Valid},

		{name: "fields after a message", mapping: consoleMap, files: textB(line(5, `did abort {"txn": "t"}`+"\n")), want: spec.Invalid, says: `INFO did abort {"txn": "t"}`},

		{name: "named containers", mapping: jsonMap, files: map[string]string{
			"all.log": "stock  | " + prepared + "pay    | " + prepared + "stock  | " + commit,
		}, want: spec.Invalid, says: "termination"},
		{name: "a database among the containers", mapping: jsonMap, files: map[string]string{
			"all.log": "db-1  | " + statementLog("%m [%p] ", "1 LOG:  ready") + "a-1   | " + prepared + "a-1   | " + commit + "b-1   | " + prepared + "b-1   | " + abort,
		}, want: spec.Invalid, says: "agreement"},
		{name: "a coarser clock in the same file", mapping: jsonMap, files: map[string]string{
			"a.log": "a-1  | " + prepared + "b-1  | " + strings.Replace(prepared, ".000", "", 1) + "b-1  | " + strings.Replace(commit, ".000", "", 1) + "a-1  | " + entry(6, "commit", "t"),
			"c.log": strings.Replace(entry(5, "prepared", "t"), ".000", ".500", 1) + entry(6, "commit", "t"),
		}, want: spec.Valid},

		{name: "a log that disagrees with the servers", mapping: jsonMap, files: withServers(entry(0, "prepared", "x") + entry(5, "abort", "x")), want: spec.Invalid, says: "agreement"},
		{name: "a log with other names than the servers", mapping: jsonMap, files: withServers(prepared + abort), want: spec.Undecided, says: "share no transaction"},

		{name: "rotated", mapping: jsonMap, files: map[string]string{"a.log.1": prepared, "a.log": commit, "b.log": prepared + abort}, want: spec.Invalid, says: "agreement"},
		{name: "two nodes named like rotated files", mapping: jsonMap, files: map[string]string{
			"bank.log.8001": prepared + commit, "bank.log.8002": entry(2, "prepared", "t"),
		}, want: spec.Undecided, says: "overlap"},
	} {
		t.Run(c.name, c.run)
	}
}
