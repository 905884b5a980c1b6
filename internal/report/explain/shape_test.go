package explain

import (
	"bytes"
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/lockstep/lockstep/internal/format/sqltext"
)

func TestTemplates(t *testing.T) {
	for want, texts := range map[string][]string{
		"update t set n = n - ? where id in (?) and k >= ?": {
			"UPDATE `t` SET n=n-1 /* trace 7 */ WHERE id IN (1, -2, 3) AND k>='a''b'", "begin;\nupdate t set n = n - 2.5 where id in (?) and k >= -1;",
		},
		"update t set n = case when (id = ?) then ? else n end where id in (?::uuid)": {
			"update t set n = case when (id = 1) then 2 else n end where id in ('a'::uuid)",
			"update t set n = case when (id = 1) then 2 when (id = 3) then null else n end where id in ('a'::uuid, 'b'::uuid, 'c'::uuid)",
		},
		"delete from t where a = ? and b = ?": {"delete from t where a = 1 and b = 2 or a = 3 and b = 4 or a = 5 and b = 6"},
		"insert into t1 (a, b) values (?, now ())": {
			"insert into t1 (a,b) values (1,now())", "insert into t1 (a,b) values ('x',now()),(NULL,now()),(3,no", "insert into t1 (a,b) values (1,now()),",
		},
	} {
		for _, text := range texts {
			if got := templateOf(parseStatements(text, sqltext.MySQL)); got != want {
				t.Errorf("%q: got %q, want %q", text, got, want)
			}
		}
	}
}

func TestShapeIgnoresRowsAndVictimButNotTablesOrModes(t *testing.T) {
	shape := func(file string, replace ...string) string {
		return readAll(t, strings.NewReplacer(replace...).Replace(load(t, "testdata/"+file)))[0].Shape
	}
	const innodb, postgres = "mariadb-10.11/opposite_equal.log.txt", "misread/pg-comments.log"
	for name, c := range map[string]struct {
		file    string
		replace []string
		same    bool
	}{
		"rows":      {innodb, []string{"id=1", "id=77", "80000001", "8000004d"}, true},
		"a table":   {innodb, []string{"`accounts`", "`ledger`"}, false},
		"an index":  {innodb, []string{"index PRIMARY", "index k"}, false},
		"a mode":    {innodb, []string{" locks rec but not gap", ""}, false},
		"a column":  {innodb, []string{"set bal", "set due"}, false},
		"a comment": {postgres, []string{"app:web", "app:job"}, true},
		"a victim":  {postgres, []string{"21559:", "21582:", "21582:", "21559:", `"acc"`, `"other"`}, true},
	} {
		if same := shape(c.file) == shape(c.file, c.replace...); same != c.same {
			t.Errorf("with other %s, the shape is the same: %v", name, same)
		}
	}
	if shape(innodb) != shape("mariadb-10.11/ring3.log.txt") {
		t.Error("the length of the cycle changes the shape")
	}
}

func TestShapeDoesNotDependOnWhereTheServerCutAStatement(t *testing.T) {
	const postgresLimit = 1023
	report := load(t, "testdata/misread/pg-upgrade.log")
	for name, write := range map[string]func(size int) string{
		"a wide row": func(size int) string {
			text := "update par set note = '" + strings.Repeat("x", size) + "'"
			for column := range 100 {
				text += fmt.Sprintf(", column_%d = %d", column, size)
			}
			return text
		},
		"many rows": func(size int) string {
			return "insert into par (id, at) values (0, now())" + strings.Repeat(", (12345, now())", size) + " returning id"
		},
	} {
		shapes := map[string]bool{}
		for size := range 100 {
			text := write(size)
			shapes[readAll(t, strings.ReplaceAll(report, "update par set n=n+1 where id=1", text[:min(len(text), postgresLimit)]))[0].Shape] = true
		}
		if len(shapes) != 1 {
			t.Errorf("%s has %d shapes", name, len(shapes))
		}
	}
}

func TestThreeHundredDeadlocksFitOnTwoScreens(t *testing.T) {
	var groups Groups
	clock := regexp.MustCompile(`2027-\d\d-\d\d \d\d:\d\d:\d\d`)
	for i := range 300 {
		file := []string{"ring3", "gap_insert", "gap_insert", "fk_equal", "gap_insert", "fk_equal"}[i%6]
		text := strings.ReplaceAll(load(t, "testdata/mariadb-10.11/"+file+".log.txt"), "values (1", fmt.Sprint("values (", i))
		groups.Add(readAll(t, clock.ReplaceAllString(text, fmt.Sprintf("2027-01-02 %02d:%02d:00", 14-i/60, i%60)))[0], "<b>.log")
	}
	text := groups.Text()
	titles := regexp.MustCompile(`(?m)^(\d+) deadlocks of shape \w+: ([\w-]+), first 2027-01-02 10:0\d:00, last 2027-01-02 14:5\d:00$`).FindAllStringSubmatch(text, -1)
	var got []string
	for _, title := range titles {
		got = append(got, title[1:]...)
	}
	const screen = 30
	if strings.Join(got, " ") != "150 gap-insert 100 foreign-key 50 opposite-order" || strings.Count(text, "\n") > 2*screen {
		t.Error(text)
	}
	var page bytes.Buffer
	if err := groups.WriteHTML(&page); err != nil || strings.Contains(page.String(), "<b>.log") {
		t.Fatalf("%v\n%s", err, &page)
	}
	charted := 0
	for _, m := range regexp.MustCompile(`<title>(\d+) deadlocks? from`).FindAllStringSubmatch(page.String(), -1) {
		charted += atoi(m[1])
	}
	if charted != 300 {
		t.Errorf("the chart has %d deadlocks", charted)
	}
}
