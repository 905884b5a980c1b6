package logmap

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/lockstep/lockstep/internal/format/eventlog"
	"github.com/lockstep/lockstep/internal/format/loglines"
	"github.com/lockstep/lockstep/spec"
)

// commitRules serve JSON and logfmt alike.
const commitRules = `
txn = "{tx.id}"
[words.outcome]
ok = "commit"
[[rule]]
when.msg = "prepared"
absent = ["err"]
event = "vote"
vote = "yes"
[[rule]]
when = { msg = ["applied", "undone"], tx.final = true }
event = "finish"
outcome = "{result}"
optional = true
`

const (
	jsonMap   = `format = "json"` + commitRules
	logfmtMap = `format = "logfmt"` + commitRules
	textMap   = `
format = "text"
pattern = '^(?P<time>\S+ \S+) \[(?P<node>\w+)\]'
time = "{time}"
time_zone = "+01:00"
node = "{node}"
txn = "{txn}"
[words.node]
k1 = "K"
[[rule]]
pattern = 'starting (?P<txn>\w+) on (?P<nodes>.*)\.'
event = "begin"
participants = "{nodes}"
[[rule]]
pattern = '(?P<event>(?i:wait|grant)) (?P<txn>\w+) (?P<table>\w+)/(?P<row>\d+) (?P<mode>\w+)'
event = "{event}"
lock = "{table}:{row}"
mode = "{mode}"
optional = true
`
)

func compile(t testing.TB, text string) *Map {
	t.Helper()
	m, err := read(strings.NewReader(text))
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func readAll(m *Map, text string) (records []eventlog.Record, caveats eventlog.Caveats, err error) {
	log, err := m.Read(loglines.NewReader(strings.NewReader(text)), []string{"a.log"}, "a", func(r *eventlog.Record) error {
		records = append(records, *r)
		return nil
	})
	return records, m.Caveats([]*Log{log}), err
}

// summary gives each event after its line, then any error or doubt.
func summary(m *Map, text string) string {
	records, caveats, err := readAll(m, text)
	var parts []string
	for _, r := range records {
		parts = append(parts, fmt.Sprint(r.Line, " ", r.Event))
	}
	if err != nil {
		return strings.Join(append(parts, err.Error()), "; ")
	}
	for _, doubt := range caveats.Doubts {
		parts = append(parts, doubt.Reason)
	}
	return strings.Join(parts, "; ")
}

func TestLines(t *testing.T) {
	const (
		vote     = `{"msg":"prepared","tx":{"id":"t"}}` + "\n"
		pairs    = "level=info msg=prepared tx.id=t\n"
		voted    = "1 a: vote t yes"
		hidden   = ", and could hold an event that can't be read"
		torn     = voted + "; a.log:2 is cut short or malformed" + hidden
		starting = "2026-01-02 04:04:05,678 [c] starting t on k1, S.\n"
	)
	for _, c := range []struct{ mapping, log, want string }{
		{jsonMap, vote + "panic: prepared\n{a b}\n" + `{"msg":"prepared","err":"x"}` + "\n" + `{"other":{"msg":"prepared"}}`, voted},
		{jsonMap, `{ "tx.id": 12345678901234567890, "msg": "\u0070repared", "err": null }`, "1 a: vote 12345678901234567890 yes"},
		{jsonMap, "2026-01-02T03:04:05Z " + vote, voted},
		{jsonMap, vote + `{"msg":"undone","tx":{"id":"t","final":true},"result":"ABORT"}`, voted + "; 2 a: finish t abort"},
		{jsonMap, `{"msg":"prepared"}`, `line 1: the rule on line 5 of the map (vote) matches, but the line has no "tx.id"`},
		{jsonMap, `{"msg":"applied","tx":{"id":"t","final":true},"result":"fine"}`, `line 1: the rule on line 10 of the map (finish) matches, but "fine" is no outcome: ` +
			"want one of commit, abort, unknown, or a translation under [words.outcome]"},
		{jsonMap, `{"msg":"ready"}`, "the rule on line 5 of the map (vote) matched no line: correct it, or set optional = true if a run need not have such a line"},

		{jsonMap, vote + `{"msg":"appl`, torn},
		{jsonMap, vote + `{"time":"20` + vote, voted + "; 2 a: vote t yes; a.log:2 is cut short or malformed" + hidden},
		{jsonMap, vote + `{"msg":"applied","result":"ok","tx":{"final":true,"id":"t`, torn},
		{jsonMap, vote + `{"msg":"applied","result":"ok","tx":{"final":true,"id":12`, torn},
		{jsonMap, vote + `{"msg":"applied","result":"ok","tx":{"final":true,"id":"t"},"ho`, voted + "; 2 a: finish t commit"},
		{jsonMap, vote + `{"msg":"serv`, voted},
		{jsonMap, vote + "\x00\x00\x00", torn},

		{logfmtMap, pairs + `level=info msg="applied" tx.id="t 2" tx.final=true result=ok` + "\nnot \"logfmt\n", voted + "; 2 a: finish t 2 commit"},
		{logfmtMap, pairs + `level=info msg=served note="level=info msg=prepared tx.id=u"` + "\n", voted},
		{logfmtMap, pairs + "level=info msg=app" + pairs, voted + "; 2 a: vote t yes; a.log:2 is cut short or malformed" + hidden},
		{logfmtMap, pairs + "level=info msg=applied tx.final=true result=ok tx.id=t", voted + "; a.log:2 has no line break, so it may be cut short" + hidden},
		{logfmtMap, pairs + `level=info msg="serv`, voted},

		{textMap, starting + "\tat a.b.C\n2026-01-02 04:04:06 [k1] GRANT t acct/7 x\n", "1 c: begin t [K S]; 3 K: grant t acct:7 X"},
		{textMap, "starting t on K.\n", `line 1: the rule on line 10 of the map (begin) matches, but the line has no "node"`},
		{textMap, "2 Jan [c] starting t on K.\n", `line 1: the rule on line 10 of the map (begin) matches, but the time "2 Jan" is in no known spelling: see time_layout and time_unit`},
	} {
		if got := summary(compile(t, c.mapping), c.log); got != c.want {
			t.Errorf("%s\n got %s\nwant %s", c.log, got, c.want)
		}
	}
	records, caveats, _ := readAll(compile(t, textMap), starting+"other\n")
	if want := time.Date(2026, 1, 2, 3, 4, 5, 678e6, time.UTC); records[0].Time != want.UnixNano() || records[0].Text+"\n" != starting || caveats.Skipped != 1 {
		t.Errorf("got %+v and %+v", records, caveats)
	}
}

// However a crash cuts the log, what is read is true, and a lost event is owned up to.
func TestEveryCutOfALine(t *testing.T) {
	for mapping, line := range map[string]string{
		jsonMap:   `{"level":"info","msg":"applied","result":"ok","tx":{"final":true,"id":"t\\12"},"host":"h"}`,
		logfmtMap: `level=info msg=applied result="ok" tx.final=true tx.id=t\12 host=h`,
	} {
		m := compile(t, strings.Replace(mapping, `vote = "yes"`, "vote = 'yes'\noptional = true", 1))
		for length := 1; length <= len(line); length++ {
			got := summary(m, line[:length])
			if got != `1 a: finish t\12 commit` && (!strings.HasPrefix(got, "a.log:1 ") || length == len(line)) {
				t.Errorf("%s gives %q", line[:length], got)
			}
		}
	}
}

func TestATornLineExplainsOnlyWhatItCouldChange(t *testing.T) {
	_, caveats, _ := readAll(compile(t, jsonMap), `{"msg":"prepared","tx":{"id":"u"}}`+"\n"+`{"msg":"applied","tx":{"id":"t","final":true},"result":"o`)
	for _, c := range []struct {
		rule spec.Rule
		txn  spec.Txn
		want bool
	}{{spec.Termination, "t", true}, {spec.Termination, "u", false}, {spec.Validity, "t", false}, {spec.Agreement, "t", false}} {
		if got := caveats.Doubts[0].Explains(spec.Violation{Rule: c.rule, Txn: c.txn}); got != c.want {
			t.Errorf("%s of %s: got %v", c.rule, c.txn, got)
		}
	}
}

func TestEventsOfSingleLines(t *testing.T) {
	m := compile(t, jsonMap)
	if err := m.Unmatched(); err == nil || strings.Contains(err.Error(), "finish") {
		t.Errorf("before any line: %v", err)
	}
	events, err := m.Events("K", []byte(`{"msg":"prepared","tx":{"id":"t"}}`+"\n"))
	if fmt.Sprint(events) != "[K: vote t yes]" || err != nil || m.Unmatched() != nil || m.HasBegins() {
		t.Errorf("got %v, %v, %v", events, err, m.Unmatched())
	}
	if _, err := m.Events("K", []byte(`{"msg":"prepared"}`)); err == nil {
		t.Error("a line without its transaction was accepted")
	}
}

func TestAShippedMapIsFoundBesideItsProgram(t *testing.T) {
	t.Chdir(t.TempDir())
	if err := os.WriteFile("dtm", []byte("\x7fELF"), 0o600); err != nil {
		t.Fatal(err)
	}
	if _, err := Load("dtm"); err != nil {
		t.Error(err)
	}
	if _, err := Load("./dtm"); err == nil {
		t.Error("a program was read as a map")
	}
}

func TestBadMaps(t *testing.T) {
	const rule = "format = 'json'\n[[rule]]\nwhen.msg = 'x'\n"
	for text, want := range map[string]string{
		"format = 'xml'":                      `format is "xml"`,
		"format = 'json'":                     "no [[rule]]",
		"format: json":                        "line 1: ",
		rule + "evnt = 'crash'":               `line 4: a map has no key "rule.evnt"`,
		rule + "event = 'prepare'":            `the rule on line 2: "prepare" is no event`,
		rule + "event = 'vote'\ntxn = '{t}'":  "a vote event needs vote",
		rule + "event = 'forget'\ntxn = 'id'": `txn is "id" for every line`,
		rule + "event = 'crash'\nnode = '{n'": "no template",
		rule + "pattern = '('":                "missing closing )",
		rule + "[words.vote]\nok = 'aye'":     `[words.vote]: "aye" is no vote`,
		"time_unit = 'days'\n" + rule:         "time_unit",
		"time_zone = 'Mars'\n" + rule:         "time_zone",

		"format = 'json'\n[[rule]]\nevent = 'crash'":                              "it needs when, match or pattern",
		"format = 'text'\n[[rule]]\npattern = 'x'\nevent = 'forget'\ntxn = '{t}'": "no pattern has a group (?P<t>...)",
	} {
		if _, err := read(strings.NewReader(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s\n got %v\nwant %s", text, err, want)
		}
	}
}

// Dismissing lines by their needles must change no result.
func FuzzLines(f *testing.F) {
	f.Add(`{"msg":"prepared","tx":{"id":"t"}}{"msg":"appl` + "\nlevel=a msg=prepared tx.id=\"t\n1767323045 x [c] wait t a/1 X")
	var quick, thorough []*Map
	for _, text := range []string{jsonMap, textMap, logfmtMap} {
		quick, thorough = append(quick, compile(f, text)), append(thorough, compile(f, text))
		for _, r := range thorough[len(thorough)-1].rules {
			r.needles = nil
		}
	}
	f.Fuzz(func(t *testing.T, text string) {
		for i := range quick {
			got, _, _ := readAll(quick[i], text)
			want, _, _ := readAll(thorough[i], text)
			if fmt.Sprint(got) != fmt.Sprint(want) {
				t.Errorf("got %v, want %v", got, want)
			}
		}
	})
}
