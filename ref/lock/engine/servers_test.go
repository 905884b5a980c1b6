//go:build servers

package engine_test

import (
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/lockstep/lockstep/internal/testtools/dbtest"
	"github.com/lockstep/lockstep/ref/lock/engine"
	"github.com/lockstep/lockstep/ref/lock/pattern"
	"github.com/lockstep/lockstep/spec"
)

var (
	schedules = flag.Uint64("schedules", 60, "how many random schedules of each workload go to each server")
	firstSeed = flag.Uint64("seed", 1, "the seed of the first schedule")
)

const scheduleLength = 30

var emptyTable = engine.Table{Name: "nothing"}

func TestServersLockAsTheReferenceDoes(t *testing.T) {
	for _, product := range dbtest.InnoDBs() {
		t.Run(string(product), func(t *testing.T) {
			db := startInnoDB(t, product)
			db.create([]engine.Table{emptyTable})
			for _, p := range pattern.All() {
				t.Run(p.Name, func(t *testing.T) { comparePattern(db.in(t), p) })
			}
			t.Run("timeout", func(t *testing.T) { compareTimeout(db.in(t)) })
			t.Run("end-of-range", func(t *testing.T) { compareEndOfRange(db.in(t)) })
			for _, w := range workloads {
				if product == dbtest.MariaDB || !w.ranges {
					t.Run(w.name, func(t *testing.T) { compareSchedules(db.in(t), w) })
				}
			}
		})
	}
}

func (db *innodb) in(t *testing.T) *innodb {
	scoped := *db
	scoped.t = t
	return &scoped
}

// duet gives the same statements to the reference and to a server.
type duet struct {
	db         *innodb
	ref        *reference
	transcript []string
	steps      []pattern.Step

	// The rest is about the latest step. waits is the graph just before it.
	step          pattern.Step
	waits         spec.Graph
	expected, got outcome
}

func newDuet(db *innodb, tables []engine.Table) *duet {
	return &duet{db: db, ref: newReference(append(tables, emptyTable), engine.Settings{})}
}

func (d *duet) play(step pattern.Step) (agree bool) {
	// MySQL's status leaves out a transaction until it has asked for an X lock.
	if d.db.product == dbtest.MySQL && step.Statement.Verb == engine.SelectForShare && d.expected[clientOf(step.Txn)].weight == 0 {
		if !d.play(pattern.Step{Txn: step.Txn, Statement: engine.Statement{Verb: engine.SelectForUpdate, Table: emptyTable.Name}}) {
			return false
		}
	}
	d.step, d.steps, d.waits = step, append(d.steps, step), d.ref.checker.Graph()
	d.db.begin(step.Txn, step.Statement)
	return d.compare(fmt.Sprintf("%s> %s", step.Txn, step.Statement), d.ref.execute(step.Txn, step.Statement))
}

func (d *duet) compare(what string, expected outcome) (agree bool) {
	d.expected, d.got = expected, d.db.observe(expected)
	d.transcript = append(d.transcript, fmt.Sprintf("%-72s %s", what, d.got))
	return d.got == expected
}

func (d *duet) String() string {
	return fmt.Sprintf("%s\n%72s %s", strings.Join(d.transcript, "\n"), "but the reference has", d.expected)
}

func comparePattern(db *innodb, p pattern.Pattern) {
	db.create(pattern.Tables())
	defer db.rollBackAll()
	d := newDuet(db, pattern.Tables())
	for _, step := range p.Steps {
		if !d.play(step) && !d.isRaceOfTwins() && (db.product != dbtest.MySQL || !d.onlyWeightsDiffer()) {
			db.t.Fatal(d)
		}
	}
	if len(d.ref.deadlocks) != 1 {
		db.t.Fatalf("the pattern does not end in a deadlock:\n%s", d)
	}
}

func compareTimeout(db *innodb) {
	db.create(pattern.Tables())
	defer db.rollBackAll()
	db.tell("B", "SET innodb_lock_wait_timeout = 2")
	defer db.tell("B", "SET innodb_lock_wait_timeout = DEFAULT")
	d := newDuet(db, pattern.Tables())
	play := func(client spec.Txn, verb engine.Verb, key, through int) {
		if !d.play(pattern.Step{Txn: client, Statement: engine.Statement{Verb: verb, Table: "accounts", Key: key, Through: through}}) {
			db.t.Fatal(d)
		}
	}
	play("A", engine.SelectForShare, 3, 0)
	play("B", engine.Update, 1, 5)
	play("C", engine.SelectForShare, 3, 0)
	for len(db.ended) == 0 {
		time.Sleep(10 * time.Millisecond)
	}
	if !d.compare("B times out", d.ref.timeout("B")) {
		db.t.Fatal(d)
	}
	play("D", engine.Update, 2, 0)
}

// Only MySQL leaves the record beyond a range unlocked.
func compareEndOfRange(db *innodb) {
	db.create(pattern.Tables())
	defer db.rollBackAll()
	d := newDuet(db, pattern.Tables())
	d.play(pattern.Step{Txn: "A", Statement: engine.Statement{Verb: engine.SelectForUpdate, Table: "seats", Key: 11, Through: 19}})
	d.play(pattern.Step{Txn: "B", Statement: engine.Statement{Verb: engine.Update, Table: "seats", Key: 20}})
	if b := clientOf("B"); !d.expected[b].blocked || d.got[b].blocked == (db.product == dbtest.MySQL) {
		db.t.Fatal(d)
	}
}

// workload draws statements on the table "seats", whose keys are multiples of 10.
type workload struct {
	name string
	rows int
	// gaps says that it locks gaps, and ranges that it reads ranges, which MySQL
	// ends sooner than MariaDB and the reference do.
	gaps, ranges bool
	draw         func(random *rand.Rand) engine.Statement
}

func pick[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

var workloads = []workload{
	{name: "updates", rows: 4, draw: func(random *rand.Rand) engine.Statement {
		return engine.Statement{Verb: pick(random, engine.Update, engine.SelectForUpdate), Key: pick(random, 10, 20, 30, 40)}
	}},
	{name: "reads-and-updates", rows: 5, draw: func(random *rand.Rand) engine.Statement {
		return engine.Statement{
			Verb: pick(random, engine.Update, engine.Update, engine.SelectForShare, engine.SelectForShare, engine.SelectForUpdate),
			Key:  pick(random, 10, 20, 30, 40, 50),
		}
	}},
	{name: "gaps-and-inserts", rows: 3, gaps: true, draw: func(random *rand.Rand) engine.Statement {
		return engine.Statement{
			Verb: pick(random, engine.Update, engine.SelectForShare, engine.Insert, engine.Insert),
			Key:  pick(random, 10, 13, 16, 20, 25, 30, 35),
		}
	}},
	{name: "ranges", rows: 5, ranges: true, draw: func(random *rand.Rand) engine.Statement {
		key := pick(random, 10, 13, 20, 25, 30, 35, 40, 50)
		return engine.Statement{
			Verb: pick(random, engine.Update, engine.SelectForShare, engine.SelectForUpdate),
			Key:  key, Through: key + pick(random, 0, 0, 4, 10),
		}
	}},
}

func (w workload) tables() []engine.Table {
	return []engine.Table{{Name: "seats", Keys: []int{10, 20, 30, 40, 50}[:w.rows]}}
}

// next draws a statement for a client that does not wait.
func (w workload) next(random *rand.Rand, now outcome) pattern.Step {
	client := random.IntN(len(clients))
	for now[client].blocked {
		client = random.IntN(len(clients))
	}
	statement := w.draw(random)
	statement.Table = "seats"
	if random.IntN(7) == 0 {
		statement = engine.Statement{Verb: pick(random, engine.Commit, engine.Rollback)}
	}
	return pattern.Step{Txn: clients[client], Statement: statement}
}

// compareSchedule ends a schedule at its first difference. It returns the duet too if that has no known reason.
func compareSchedule(db *innodb, w workload, seed uint64) (counts map[string]int, unexplained *duet) {
	if seed == *firstSeed || w.gaps {
		db.create(w.tables())
	}
	defer db.rollBackAll()
	counts = map[string]int{}
	d, random := newDuet(db, w.tables()), rand.New(rand.NewPCG(seed, 0))
	for range scheduleLength {
		if !d.play(w.next(random, d.expected)) {
			reason, known := d.reason(w.gaps)
			if counts["schedules that differ: "+reason]++; known {
				return counts, nil
			}
			return counts, d
		}
		counts["statements that agree"]++
		counts["victims that agree"] += len(d.ref.deadlocks)
		if d.got[clientOf(d.step.Txn)].blocked {
			counts["waits that agree"]++
		}
	}
	counts["schedules that agree to the end"]++
	return counts, nil
}

// replays is how often a difference must come again to be no race. The server's
// threads can race at one step, and leave a trace that shows only at a later one.
const replays = 4

// compareSchedules allows only the differences that docs/locks.md states.
func compareSchedules(db *innodb, w workload) {
	counts := map[string]int{}
	for seed := *firstSeed; seed < *firstSeed+*schedules; seed++ {
		found, unexplained := compareSchedule(db, w, seed)
		for replay := 0; unexplained != nil && replay < replays; replay++ {
			counts["replays after a difference with no known reason"]++
			found, unexplained = compareSchedule(db, w, seed)
		}
		if unexplained != nil {
			db.t.Errorf("-seed %d:\n%s", seed, unexplained)
		}
		for name, count := range found {
			counts[name] += count
		}
	}
	for _, name := range slices.Sorted(maps.Keys(counts)) {
		db.t.Logf("%6d %s", counts[name], name)
	}
	if counts["victims that agree"] < int(*schedules/5) {
		db.t.Error("too few deadlocks were compared")
	}
}
