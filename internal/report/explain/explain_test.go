package explain

import (
	"cmp"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"unicode"

	"github.com/cockroachdb/datadriven"
	gocmp "github.com/google/go-cmp/cmp"
)

func readAll(t testing.TB, text string) []*Deadlock {
	t.Helper()
	var all []*Deadlock
	for d, err := range NewReader(strings.NewReader(text)).Deadlocks() {
		if err != nil {
			t.Fatal(err)
		}
		all = append(all, d)
	}
	return all
}

func load(t testing.TB, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

// captures lists the logs and statuses that hold one deadlock each.
func captures(t testing.TB) []string {
	paths, _ := filepath.Glob("testdata/*/*.txt")
	paths = slices.DeleteFunc(paths, regexp.MustCompile("statements|soft_edge|misread").MatchString)
	if len(paths) != 47 {
		t.Fatalf("%d captures", len(paths))
	}
	return paths
}

// clientsView gives, from what the connections saw, the statement that failed
// and those that had to wait.
func clientsView(transcript string) (failed string, waited []string) {
	latest := map[string]string{}
	for _, m := range regexp.MustCompile(`(?m)^ *[\d.]+ (\w)([<> ]) (.*)`).FindAllStringSubmatch(transcript, -1) {
		switch connection, text := m[1], m[3]; {
		case m[2] == ">":
			latest[connection] = text
		case strings.HasPrefix(text, "ERROR"):
			failed = latest[connection]
		case strings.Contains(text, "(blocked)"):
			waited = append(waited, latest[connection])
		}
	}
	return failed, waited
}

func TestCapturesAgreeWithWhatTheClientsSaw(t *testing.T) {
	patterns := map[string]Pattern{
		"batch_vs_single": Batch, "dup3_unique": DuplicateKey, "fk_a_heavy_a_closes": ForeignKey, "fk_equal": ForeignKey,
		"gap_insert": GapInsert, "opposite_equal": OppositeOrder, "ring3": OppositeOrder, "upgrade_behind_waiter": Other,
	}
	for _, path := range captures(t) {
		t.Run(path, func(t *testing.T) {
			name, _, _ := strings.Cut(filepath.Base(path), ".")
			failed, waited := clientsView(load(t, filepath.Join(filepath.Dir(path), name+".statements.txt")))
			all := readAll(t, load(t, path))
			if len(all) != 1 || !all[0].Closed || all[0].Victim == nil {
				t.Fatalf("read %+v", all)
			}
			d := all[0]
			if d.Pattern != patterns[name] || d.Victim.Statement != failed || len(d.Transactions) != cmp.Or(map[string]int{"ring3": 3}[name], 2) {
				t.Errorf("want %s with victim %q, got\n%s", patterns[name], failed, d.Text())
			}
			if bare := strings.Contains(path, "9.6") && strings.Contains(path, ".log"); d.VictimInferred != bare || (d.Time == "") != bare {
				t.Errorf("only MySQL 9's log lacks the victim and the time:\n%s", d.Text())
			}
			for _, statement := range waited {
				if !d.any(func(txn *Transaction) bool { return txn.Statement == statement }) {
					t.Errorf("%q is missing", statement)
				}
			}
			checkWaits(t, d, name == "upgrade_behind_waiter")
		})
	}
}

// checkWaits checks that each point update waits for the row that it names, and
// that the report shows who has it.
func checkWaits(t *testing.T, d *Deadlock, mayInfer bool) {
	for i, txn := range d.Transactions {
		held := d.blockerOf(i).Holds
		if held.Inferred && !mayInfer {
			t.Errorf("the lock that %s waits for is inferred", txn.ID)
		}
		if _, id, found := strings.Cut(txn.Statement, "where id="); found && d.Engine == InnoDB && (txn.Wants.Key != id || held.Key != id) {
			t.Errorf("%q waits for %+v", txn.Statement, held)
		}
	}
}

func texts(all []*Deadlock) (texts []string) {
	for _, d := range all {
		texts = append(texts, d.Text())
	}
	return texts
}

func TestPastingChangesNothing(t *testing.T) {
	margin := func(prefix string) func(string) string {
		return func(text string) string { return prefix + strings.ReplaceAll(text, "\n", "\n"+prefix) }
	}
	wrapLines := func(wrap func(string) string) func(string) string {
		return func(text string) string {
			var wrapped strings.Builder
			for line := range strings.SplitSeq(text, "\n") {
				wrapped.WriteString(wrap(line) + "\n")
			}
			return wrapped.String()
		}
	}
	pastes := map[string]func(string) string{
		"quoted":   margin("> "),
		"indented": margin("    "),
		"syslog":   margin("Jan  2 16:32:47 db1 server[88]: "),
		"CRLF":     strings.NewReplacer("\n", "\r\n").Replace,
		"CR":       strings.NewReplacer("\n", "\r").Replace,
		"spaced":   strings.NewReplacer("\n", " \n\n").Replace,
		"Docker": wrapLines(func(line string) string {
			return `{"log":` + strconv.Quote(line+"\n") + `,"stream":"stderr","time":""}`
		}),
		"journald": wrapLines(func(line string) string { return `{"PRIORITY":"6","MESSAGE":` + strconv.Quote(line) + `}` }),
		"compose":  margin("db-1  | "),
		"one line": strings.NewReplacer("\n\t", `\n`, "\n", `\n`).Replace,
		"in a mail": func(text string) string {
			return "Hello,\nthis TRANSACTION hangs:\n```\n" + text + "```\nAny idea?\n"
		},
	}
	for _, path := range captures(t) {
		text := load(t, path)
		for name, paste := range pastes {
			if diff := gocmp.Diff(texts(readAll(t, text)), texts(readAll(t, paste(text)))); diff != "" {
				t.Errorf("%s, %s: %s", path, name, diff)
			}
		}
	}
}

func TestLogOfManyGivesEachAsIfAlone(t *testing.T) {
	var log strings.Builder
	var want []string
	for _, path := range captures(t) {
		text := load(t, path)
		for range 3 {
			log.WriteString(text)
			want = append(want, texts(readAll(t, text))...)
		}
	}
	got := texts(readAll(t, log.String()))
	slices.Sort(got)
	slices.Sort(want)
	if diff := gocmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestCutOffReportNeverNamesAnotherVictim(t *testing.T) {
	for _, path := range captures(t) {
		if !strings.Contains(path, "ring3.log") {
			continue
		}
		lines := strings.SplitAfter(load(t, path), "\n")
		victim := readAll(t, strings.Join(lines, ""))[0].Victim.ID
		for n := range lines {
			for _, d := range readAll(t, strings.Join(lines[:n], "")) {
				if d.Victim != nil && d.Victim.ID != victim || d.Closed && len(d.Transactions) != 3 {
					t.Fatalf("%s cut after line %d:\n%s", path, n, d.Text())
				}
			}
		}
	}
}

func TestReorderedQueueHasNoVictim(t *testing.T) {
	all := readAll(t, load(t, "testdata/postgresql-15/soft_edge.log.txt"))
	if len(all) != 1 || !all[0].Avoided || all[0].Victim != nil {
		t.Errorf("read %v", texts(all))
	}
}

func TestLayouts(t *testing.T) {
	datadriven.RunTest(t, "testdata/layouts", func(t *testing.T, d *datadriven.TestData) string {
		return strings.ReplaceAll(strings.Join(texts(readAll(t, d.Input)), ""), "\n\n", "\n")
	})
}

type endless string

func (e endless) Read(p []byte) (int, error) { return copy(p, e), nil }

func TestLogIsReadAsAStream(t *testing.T) {
	count := 0
	for _, err := range NewReader(endless(load(t, "testdata/mysql-9.6/gap_insert.log.txt"))).Deadlocks() {
		if count++; count == 100 && err == nil {
			return
		}
	}
	t.Errorf("an endless log ended after %d deadlocks", count)
}

func FuzzRead(f *testing.F) {
	misread, _ := filepath.Glob("testdata/misread/*")
	for _, path := range slices.Concat(captures(f), misread, []string{"testdata/layouts"}) {
		f.Add(load(f, path))
	}
	f.Fuzz(func(t *testing.T, text string) {
		for d, err := range NewReader(strings.NewReader(text)).Deadlocks() {
			if err != nil {
				return
			}
			if d.Victim != nil && !slices.Contains(d.Transactions, d.Victim) || d.Pattern == "" {
				t.Errorf("read %+v", d)
			}
			var groups Groups
			if groups.Add(d, "file"); groups.WriteHTML(io.Discard) != nil {
				t.Errorf("no page for %+v", d)
			}
			if strings.ContainsFunc(d.Text()+groups.Text(), func(r rune) bool { return r != '\n' && unicode.IsControl(r) }) {
				t.Errorf("control character in %q", d.Text())
			}
		}
	})
}

func BenchmarkRead(b *testing.B) {
	for name, text := range map[string]string{
		"deadlocks": load(b, "testdata/mysql-8.0/ring3.log.txt"),
		"postgres":  load(b, "testdata/postgresql-15/opposite_equal.log.txt"),
		"noise":     "2024-05-06 07:08:09.100 UTC [41] LOG:  duration: 0.412 ms  statement: select * from t where id = 7\n",
	} {
		b.Run(name, func(b *testing.B) {
			log := strings.Repeat(text, 4<<20/len(text))
			b.SetBytes(int64(len(log)))
			for b.Loop() {
				var groups Groups
				for d, err := range NewReader(strings.NewReader(log)).Deadlocks() {
					if err != nil {
						b.Fatal(err)
					}
					groups.Add(d, name)
				}
			}
		})
	}
}
