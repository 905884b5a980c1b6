package explain

import (
	"path/filepath"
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

// explanation is the text of a file's only deadlock, or the advice for a file without one, on one line.
func explanation(t *testing.T, text string) string {
	t.Helper()
	reader := NewReader(strings.NewReader(text))
	var all []string
	for d, err := range reader.Deadlocks() {
		if err != nil {
			t.Fatal(err)
		}
		all = append(all, d.Text())
	}
	switch len(all) {
	case 0:
		return reader.Advice()
	case 1:
		return strings.Join(strings.Fields(all[0]), " ")
	default:
		t.Fatalf("read %v", all)
		return ""
	}
}

// expectPhrases checks that a text has each phrase, but none of those that start with "!".
func expectPhrases(t *testing.T, name, text string, phrases ...string) {
	t.Helper()
	for _, phrase := range phrases {
		if words, isForbidden := strings.CutPrefix(phrase, "!"); strings.Contains(text, words) == isForbidden {
			t.Errorf("%s: want %q in: %s", name, phrase, text)
		}
	}
}

func TestReportsThatAreEasyToMisread(t *testing.T) {
	right := map[string][]string{
		"pg-upgrade.log":               {"Pattern lock-upgrade", "Take the strongest lock first"},
		"pg-advisory.log":              {"keeps its session's advisory locks", "Unlock before a retry", "pg_advisory_xact_lock", "!Retry it"},
		"pg-index-concurrently.log":    {"older snapshot", "Poll with pg_try_advisory_lock"},
		"pg-begin-batch.log":           {"Pattern batch"},
		"pg-unique-insert.log":         {"opposite-order", "unique key in index u_pkey", "!of u_pkey", "!FOR UPDATE"},
		"pg-comments.log":              {"runs /* charge the customer */ UPDATE acc SET b = b - 1 /* fee */ WHERE id = 2", "Pattern opposite-order"},
		"pg-quotes.csv":                {`runs update "a" set`, "(0,1) of a "},
		"pg-no-statements.log":         {"runs unknown", "Pattern unknown", "track_activities", "!command string"},
		"my-upsert-read-committed.log": {"upsert-gap", "!ON DUPLICATE", "!READ COMMITTED"},
		"my-upsert-three.log":          {"upsert-same-key", "!ON DUPLICATE", "!READ COMMITTED"},
		"my-docker-json.txt":           {"Pattern foreign-key", "runs insert into kid(p) values (1) holds"},
		"my-client-error.txt":          {"1213", "SHOW ENGINE INNODB STATUS", "innodb_print_all_deadlocks"},
		"my-long-key.txt":              {`01/"... cut short by InnoDB; record 2`, `01/"... cut short by InnoDB; record 3`, "was 1s old", "GET_LOCK"},
		"my-negative-key.txt":          {"row (-1)", "row (1094861636)"},
		"my-spatial.txt":               {"holds a predicate lock on a region of spatial index p", "!row (", "!gap"},
		"my-aurora.txt":                {`row ("alfa")`, `row ("beta")`},
		"my-5.1.txt":                   {"time 2012-03-04 09:10:11"},
	}
	paths, _ := filepath.Glob("testdata/misread/*")
	if len(paths) != len(right) {
		t.Fatalf("%d files for %d answers", len(paths), len(right))
	}
	for name, phrases := range right {
		expectPhrases(t, name, explanation(t, load(t, "testdata/misread/"+name)), phrases...)
	}
}

func TestVariationsOfThoseReports(t *testing.T) {
	for name, c := range map[string]struct {
		file string
		// replace has pairs of old and new text.
		replace, want []string
	}{
		"parameters hide the row": {"pg-upgrade.log", []string{"id=1", "id=$1"}, []string{"Pattern opposite-order", "does not show the parameters"}},
		"an upgrade in other words": {
			"pg-upgrade.log", []string{"20955: update par set n=n+1 where id=1", `20955: BEGIN; SELECT * FROM public."par" WHERE par.id = '1' FOR UPDATE`},
			[]string{"lock-upgrade"},
		},
		"one key in two tables":        {"pg-upgrade.log", []string{"20955: update par", "20955: update kid"}, []string{"Pattern opposite-order"}},
		"a range is no single row":     {"pg-upgrade.log", []string{"id=1", "id>=1"}, []string{"Pattern opposite-order"}},
		"transaction advisory locks":   {"pg-advisory.log", []string{"advisory_lock", "advisory_xact_lock"}, []string{"advisory-order", "Retry it", "!use pg_advisory_xact"}},
		"a batch behind SET and WITH":  {"pg-begin-batch.log", []string{"begin; ", "START TRANSACTION; SET LOCAL x = 1; WITH a AS (SELECT 1) "}, []string{"Pattern batch"}},
		"a batch in a comment is none": {"pg-begin-batch.log", []string{"where id < 900", "-- where id < 900\n\twhere id = 9"}, []string{"Pattern opposite-order"}},
		"ON CONFLICT names the table": {
			"pg-unique-insert.log", []string{",1)", ",1) on conflict do nothing", `"u_pkey"`, `"u"`}, []string{"a unique key of u ", "!in index"},
		},
		"an unsigned key":       {"my-negative-key.txt", []string{"id=1094861636", "id=3242345284"}, []string{"row (3242345284)"}},
		"a very negative key":   {"my-negative-key.txt", []string{"id=-1", "id=-2000000000", "7fffffff", "08ca6c00"}, []string{"row (-2000000000)"}},
		"a number like text":    {"my-negative-key.txt", []string{"c1424344", "41424344"}, []string{"row (1094861636)"}},
		"keys without literals": {"my-negative-key.txt", []string{"id=-1", "id=?", "id=1094861636", "id=?"}, []string{"row (-1)", "row (1094861636)"}},
		"a doubtful key":        {"my-negative-key.txt", []string{"7fffffff", "1bffffff"}, []string{"row (0x1bffffff)"}},
		"the least bigint": {
			"my-negative-key.txt", []string{"id=-1", "id=-9223372036854775808", "7fffffff", "0000000000000000"}, []string{"row (-9223372036854775808)"},
		},
		"a key that is not the first column": {"my-upsert-three.log", []string{"(k,n)", "(n,k)", "('q',1)", "(1,'q')"}, []string{"upsert-same-key"}},
		"a date":                             {"my-negative-key.txt", []string{"id=-1", "id='2020-02-29'", "7fffffff", "8fc85d"}, []string{"row (2020-02-29)"}},
		"a key in UTF-8":                     {"my-aurora.txt", []string{"616c6661", "c3a974c3a9"}, []string{`row ("été")`}},
		"an old deadlock":                    {"my-long-key.txt", []string{"2027-01-04 21:33:26", "2027-03-05 21:33:26"}, []string{"was 60 days old"}},
		"a status without one": {
			"my-long-key.txt", []string{"TRANSACTION", "", "DEADLOCK", ""}, []string{"shows no deadlock", "metadata locks"},
		},
		"CSV from a spreadsheet": {
			"pg-quotes.csv", []string{`,"See server log for query details.",`, ";See server log for query details.;"}, []string{`"a" set v=1 where id = any('{2}'); holds`, "(0,1) of a "},
		},
		"a timeout": {"my-client-error.txt", []string{"Deadlock found when trying to get lock", "Lock wait timeout exceeded"}, []string{"db inspect"}},
	} {
		text := load(t, "testdata/misread/"+c.file)
		expectPhrases(t, name, explanation(t, strings.NewReplacer(c.replace...).Replace(text)), c.want...)
	}
}

func TestUpsertsThatAgreeOutsideTheirKeyHaveTwoKeys(t *testing.T) {
	text := strings.Replace(load(t, "testdata/misread/my-upsert-three.log"), "('q',1)", "('r',1)", 1)
	expectPhrases(t, "two keys", explanation(t, text), "upsert-gap", "!GET_LOCK on it")
}

func TestLongInsertIsNoBatch(t *testing.T) {
	text := regexp.MustCompile(`(?m)^update accounts .*`).ReplaceAllString(load(t, "testdata/mariadb-10.11/opposite_equal.log.txt"), "replace into accounts values (1, 0)")
	expectPhrases(t, "upserts", explanation(t, strings.Replace(text, " 2 row lock(s)", " 900 row lock(s)", 1)), "insert-order")
}

// Newer servers let the holder of a row pass those who have queued for it.
func TestExclusiveHolderIsNotToldToLockFirst(t *testing.T) {
	const report = `*** (1) TRANSACTION:
TRANSACTION 71, ACTIVE 2 sec starting index read
LOCK WAIT 2 lock struct(s), heap size 1136, 1 row lock(s)
MySQL thread id 8, OS thread handle 1, query id 30 localhost shop updating
delete from cart where id = 9
*** (1) WAITING FOR THIS LOCK TO BE GRANTED:
RECORD LOCKS space id 5 page no 3 n bits 72 index PRIMARY of table shop.cart trx id 71 lock_mode X locks rec but not gap waiting
*** (2) TRANSACTION:
TRANSACTION 70, ACTIVE 3 sec inserting
3 lock struct(s), heap size 1136, 2 row lock(s), undo log entries 1
MySQL thread id 7, OS thread handle 2, query id 31 localhost shop update
insert into cart values (9, 1)
*** (2) HOLDS THE LOCK(S):
RECORD LOCKS space id 5 page no 3 n bits 72 index PRIMARY of table shop.cart trx id 70 lock_mode X locks rec but not gap
*** (2) WAITING FOR THIS LOCK TO BE GRANTED:
RECORD LOCKS space id 5 page no 3 n bits 72 index PRIMARY of table shop.cart trx id 70 lock mode S waiting
*** WE ROLL BACK TRANSACTION (1)
`
	expectPhrases(t, "delete, then insert", explanation(t, report), "gap-upgrade", "update it in place", "!FOR UPDATE")
}

func TestLaterStatusDoesNotRepeatItsDeadlock(t *testing.T) {
	status := load(t, "testdata/misread/my-long-key.txt")
	if all := readAll(t, status+strings.Replace(status, "21:33:26", "21:33:41", 1)); len(all) != 1 {
		t.Errorf("read %v", texts(all))
	}
}
