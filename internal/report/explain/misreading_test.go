package explain

import (
	"regexp"
	"strings"
	"testing"
)

func TestWordsInAStatementDoNotMislead(t *testing.T) {
	const postgresUpdate = "Process 8817: update accounts set bal=bal+1 where id between 1 and 10"
	for name, c := range map[string]struct {
		file, old, new string
		want           Pattern
	}{
		"a table called TRANSACTIONS":  {"mysql-8.0/opposite_equal.status.txt", "update accounts ", "UPDATE TRANSACTIONS\n", OppositeOrder},
		"a column named as its parent": {"mysql-8.0/fk_equal.status.txt", "into orders ", "into orders (id, accounts) ", ForeignKey},
		"a short list of keys":         {"postgresql-15/batch_vs_single.log.txt", "between 1 and 10", "IN ($1, 8)", OppositeOrder},
		"a subquery":                   {"postgresql-15/batch_vs_single.log.txt", "between 1 and 10", "IN (select id from due)", Batch},
		"a WHERE that the server cut off": {
			"postgresql-15/batch_vs_single.log.txt", postgresUpdate, "Process 8817: update accounts set " + strings.Repeat("a = $1, ", 125), OppositeOrder,
		},
	} {
		text := load(t, "testdata/"+c.file)
		all := readAll(t, strings.ReplaceAll(text, c.old, c.new))
		if !strings.Contains(text, c.old) || len(all) != 1 || all[0].Pattern != c.want || all[0].VictimInferred {
			t.Errorf("%s: want %s, got %v", name, c.want, texts(all))
		}
	}
}

func TestPlaceInTheServersSourceChangesNothing(t *testing.T) {
	text := load(t, "testdata/mysql-8.0/ring3.status.txt")
	marked := regexp.MustCompile(`(?m)^\*\*\* .*`).ReplaceAllString(text, "[Note] [InnoDB] $0  (lock0lock.cc:6496)")
	if want, got := texts(readAll(t, text)), texts(readAll(t, marked)); len(got) != 1 || got[0] != want[0] {
		t.Errorf("want %v, got %v", want, got)
	}
}

func TestNextEntryOfAStructuredLogIsNoContext(t *testing.T) {
	const (
		waits = "Process 7 waits for ShareLock on transaction 91; blocked by process 8.\n" +
			"Process 8 waits for ShareLock on transaction 90; blocked by process 7.\n" +
			"Process 7: delete from t where id = 1\nProcess 8: delete from t where id = 2"
		other = "SELECT 1 FROM ONLY p x WHERE id = $1 FOR KEY SHARE OF x"
	)
	for _, log := range []string{
		`2024-05-06 07:08:09.100 UTC,ERROR,"` + waits + `","See server log for query details.",,` + "\n" +
			`2024-05-06 07:08:09.200 UTC,LOG,"process 9 still waiting",,"` + other + `"`,
		`{"timestamp":"2024-05-06 07:08:09.100 UTC","detail":"` + strings.ReplaceAll(waits, "\n", `\n`) +
			`","hint":"See server log for query details."}` + "\n" + `{"timestamp":"2024-05-06 07:08:09.200 UTC","context":"` + other + `"}`,
	} {
		if all := readAll(t, log); len(all) != 1 || all[0].Pattern != OppositeOrder {
			t.Errorf("%s\nis read as %v", log, texts(all))
		}
	}
}
