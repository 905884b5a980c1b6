// Package txnsim records the histories of a simulated multi-version database
// that provides a chosen isolation level, and takes the liberties that it allows.
package txnsim

import (
	"math/rand/v2"
	"slices"

	"github.com/lockstep/lockstep/isolation"
)

// Txn is a recorded transaction.
type Txn = isolation.Txn[int, int]

// Config describes a database and its clients.
type Config struct {
	Seed  uint64
	Level isolation.Level
	Lists bool // or else registers
	// Keys is the number in use at a time.
	Txns, Clients, Keys int
	// WritesPerKey, if not zero, is how many writes a key gets before a new key replaces it.
	WritesPerKey int
	// Info is the share of commits whose outcome the client does not learn. Half of
	// them take effect, and may do so long after the client has given up.
	Info float64
	// Lag is the most commits by which a snapshot is stale, where the level allows that.
	Lag int
	// Skew is the most steps by which a client's clock is wrong. Only a level without real time survives it.
	Skew int
}

// maxOps is the size of the largest transaction, as in Jepsen's workloads.
const maxOps = 4

type access struct {
	key, value int
	writes     bool
}

// key holds the committed writes in order, with the number of the commit that made each.
type key struct {
	values, commits []int
	issued          int
}

type transaction struct {
	index    int // in the history
	accesses []access
	done     int // accesses
	// snapshot is a number of commits, or -1 before the transaction begins.
	snapshot int
	// unchanged holds the keys that nobody else may write between a commit number and this transaction's commit.
	unchanged map[int]int
	doomed    bool
	ended     bool
}

type client struct {
	process, lastCommit, clockError int
	running                         *transaction
}

type database struct {
	Config
	random   *rand.Rand
	history  []Txn
	keys     []key
	active   []int
	clients  []client
	orphans  []*transaction // whose clients gave up before they committed
	commits  int
	now      int64
	finished int
}

// Run returns a history in order of call.
func Run(config Config) []Txn {
	db := &database{
		Config: config, random: rand.New(rand.NewPCG(config.Seed, 0)), history: make([]Txn, 0, config.Txns),
		keys: make([]key, config.Keys), clients: make([]client, config.Clients),
	}
	for k := range config.Keys {
		db.active = append(db.active, k)
	}
	for i := range db.clients {
		db.clients[i] = client{process: i, clockError: db.random.IntN(config.Skew + 1)}
	}
	for ; db.finished < config.Txns; db.now++ {
		db.step(&db.clients[db.random.IntN(config.Clients)])
		if len(db.orphans) > 0 && db.random.IntN(50*config.Clients) < len(db.orphans) {
			db.commit(db.orphans[0])
			db.orphans = db.orphans[1:]
		}
	}
	return db.history
}

func (db *database) step(c *client) {
	t := c.running
	switch {
	case t == nil && len(db.history) < db.Txns:
		c.running = db.invoke(c)
	case t == nil:
	case t.ended:
		db.history[t.index].Return, c.running = db.now+int64(c.clockError), nil
		db.finished++
	case t.snapshot < 0:
		db.begin(c, t)
	case t.done < len(t.accesses) && !db.runsAtCommit(t):
		db.perform(t)
	case db.random.Float64() < db.Info:
		if t.ended, c.process = true, c.process+db.Clients; db.random.IntN(2) == 0 {
			db.orphans = append(db.orphans, t)
		}
		for db.runsAtCommit(t) && t.done < len(t.accesses) {
			db.perform(t)
		}
	default:
		if db.runsAtCommit(t) {
			t.snapshot = db.commits
		}
		for t.done < len(t.accesses) {
			db.perform(t)
		}
		t.ended, db.history[t.index].Status = true, isolation.Fail
		if db.commit(t) {
			db.history[t.index].Status, c.lastCommit = isolation.OK, db.commits
			if !t.writes() {
				c.lastCommit = t.snapshot
			}
		}
	}
}

func (t *transaction) writes() bool {
	return slices.ContainsFunc(t.accesses, func(a access) bool { return a.writes })
}

// runsAtCommit reports whether a transaction does all its work at the instant of its commit.
func (db *database) runsAtCommit(t *transaction) bool {
	return db.Level.Implies(isolation.Serializable) && t.writes()
}

func (db *database) invoke(c *client) *transaction {
	t := &transaction{index: len(db.history), snapshot: -1, unchanged: map[int]int{}}
	for range 1 + db.random.IntN(maxOps) {
		slot := db.random.IntN(db.Keys)
		a := access{key: db.active[slot], writes: db.random.IntN(2) == 0}
		if a.writes {
			db.keys[a.key].issued++
			if a.value = db.keys[a.key].issued; a.value == db.WritesPerKey {
				db.active[slot], db.keys = len(db.keys), append(db.keys, key{})
			}
		}
		t.accesses = append(t.accesses, a)
	}
	db.history = append(db.history, Txn{Process: c.process, Call: db.now + int64(c.clockError), Ops: make([]isolation.Op[int, int], 0, len(t.accesses))})
	return t
}

func (db *database) begin(c *client, t *transaction) {
	t.snapshot = db.commits
	if !db.Level.Implies(isolation.StrongSnapshotIsolation) {
		t.snapshot = max(0, db.commits-db.random.IntN(db.Lag+1))
	}
	if db.Level.Implies(isolation.StrongSessionSnapshotIsolation) {
		t.snapshot = max(t.snapshot, c.lastCommit)
	}
}

// perform does a transaction's next access.
func (db *database) perform(t *transaction) {
	a, record := t.accesses[t.done], &db.history[t.index]
	own := t.written(a.key)
	t.done++
	if a.writes {
		op := isolation.Write(a.key, a.value)
		if db.Lists {
			op = isolation.Append(a.key, a.value)
		}
		if record.Ops = append(record.Ops, op); db.Level.Implies(isolation.SnapshotIsolation) {
			t.unchanged[a.key] = t.snapshot
		}
		return
	}
	snapshot := t.snapshot
	if !db.Level.Implies(isolation.ReadAtomic) {
		snapshot = db.commits
	}
	k := &db.keys[a.key]
	visible, _ := slices.BinarySearch(k.commits, snapshot+1)
	if _, pinned := t.unchanged[a.key]; db.Lists && len(own) > 0 && !pinned {
		t.unchanged[a.key] = snapshot
	}
	if other := db.clients[db.random.IntN(db.Clients)].running; db.Level == isolation.ReadUncommitted && len(own) == 0 && other != nil && !other.ended {
		// The dirty read is of a transaction that will roll back.
		own = other.written(a.key)
		other.doomed = other.doomed || len(own) > 0
	}
	switch seen := k.values[:visible:visible]; {
	case db.Lists:
		record.Ops = append(record.Ops, isolation.ReadList(a.key, append(seen, own...)))
	case len(own) > 0:
		record.Ops = append(record.Ops, isolation.ReadValue(a.key, own[len(own)-1]))
	case visible > 0:
		record.Ops = append(record.Ops, isolation.ReadValue(a.key, seen[visible-1]))
	default:
		record.Ops = append(record.Ops, isolation.ReadNil[int, int](a.key))
	}
}

func (t *transaction) written(key int) (values []int) {
	for _, a := range t.accesses[:t.done] {
		if a.writes && a.key == key {
			values = append(values, a.value)
		}
	}
	return values
}

func (db *database) commit(t *transaction) bool {
	for k, since := range t.unchanged {
		if commits := db.keys[k].commits; len(commits) > 0 && commits[len(commits)-1] > since {
			return false
		}
	}
	if t.doomed || db.runsAtCommit(t) && db.readsChanged(t) {
		return false
	}
	db.commits++
	for _, a := range t.accesses {
		if k := &db.keys[a.key]; a.writes {
			k.values, k.commits = append(k.values, a.value), append(k.commits, db.commits)
		}
	}
	return true
}

func (db *database) readsChanged(t *transaction) bool {
	return slices.ContainsFunc(t.accesses, func(a access) bool {
		commits := db.keys[a.key].commits
		return len(commits) > 0 && commits[len(commits)-1] > t.snapshot
	})
}
