package engine_test

import (
	"fmt"
	"strconv"
	"strings"
	"testing"

	"github.com/cockroachdb/datadriven"

	"github.com/lockstep/lockstep/ref/lock/engine"
	"github.com/lockstep/lockstep/ref/lock/pattern"
	"github.com/lockstep/lockstep/spec"
)

// The victims and weights are MariaDB 10.11's, as TestServersLockAsTheReferenceDoes
// checks afresh.
func TestEachPatternKillsWhomInnoDBDoes(t *testing.T) {
	reported := map[string]struct {
		victim  spec.Txn
		weights [len(clients)]int
	}{
		"opposite-order": {"B", [...]int{4, 4, 0, 0}},
		"foreign-key":    {"B", [...]int{6, 6, 0, 0}},
		"gap-insert":     {"B", [...]int{4, 4, 0, 0}},
		"duplicate-key":  {"C", [...]int{0, 4, 4, 0}},
		"batch":          {"B", [...]int{11, 4, 0, 0}},
	}
	for _, p := range pattern.All() {
		r := newReference(pattern.Tables(), engine.Settings{})
		for _, step := range p.Steps {
			r.execute(step.Txn, step.Statement)
		}
		want := reported[p.Name]
		if len(r.deadlocks) != 1 || clients[r.deadlocks[0].victim] != want.victim || r.deadlocks[0].weights != want.weights {
			t.Errorf("%s: deadlocks %+v, want %+v", p.Name, r.deadlocks, want)
		}
		if r.checker.Verdict() != spec.Valid {
			t.Errorf("%s: %v", p.Name, r.checker.Violations())
		}
	}
}

var verbs = map[string]engine.Verb{
	"share": engine.SelectForShare, "lock": engine.SelectForUpdate, "update": engine.Update, "insert": engine.Insert,
	"read-table": engine.LockRead, "write-table": engine.LockWrite, "commit": engine.Commit, "rollback": engine.Rollback,
}

// Each line of a script is "CLIENT VERB [TABLE [KEY [THROUGH or PARENT]]]" or
// "CLIENT timeout", on the patterns' tables.
func TestScripts(t *testing.T) {
	datadriven.RunTest(t, "testdata/scripts", func(t *testing.T, script *datadriven.TestData) string {
		r := newReference(pattern.Tables(), engine.Settings{TableLocksUnseen: script.HasArg("unseen")})
		var out strings.Builder
		for line := range strings.Lines(script.Input) {
			words := append(strings.Fields(line), "", "", "")
			var result outcome
			if client := spec.Txn(words[0]); words[1] == "timeout" {
				result = r.timeout(client)
			} else {
				key, _ := strconv.Atoi(words[3])
				other, _ := strconv.Atoi(words[4])
				result = r.execute(client, engine.Statement{Verb: verbs[words[1]], Table: words[2], Key: key, Through: other, Parent: other})
			}
			fmt.Fprintln(&out, result)
		}
		if violations := r.checker.Violations(); len(violations) > 0 {
			t.Error(violations)
		}
		return out.String()
	})
}

type silence struct{}

func (silence) Emit(spec.Event) {}

// A missing row has no lock of its own, so reading it locks its gap.
func Example() {
	db := engine.New("db", []engine.Table{{Name: "seats", Keys: []int{10, 20}}}, engine.Settings{})
	run := func(txn spec.Txn, verb engine.Verb, key int) {
		statement := engine.Statement{Verb: verb, Table: "seats", Key: key}
		fmt.Println(txn, statement, db.Execute(txn, statement, silence{}))
	}
	run("A", engine.SelectForUpdate, 15)
	run("B", engine.Insert, 16)
	run("A", engine.Commit, 0)
	// Output:
	// A SELECT * FROM seats WHERE id = 15 FOR UPDATE [{A ok}]
	// B INSERT INTO seats VALUES (16, 0) []
	// A COMMIT [{A ok} {B ok}]
}
