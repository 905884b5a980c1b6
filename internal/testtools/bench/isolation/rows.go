package main

import (
	"github.com/lockstep/lockstep/internal/testtools/txnsim"
	"github.com/lockstep/lockstep/isolation"
)

type row struct {
	table, name string
	// config describes the database, and level is the one that is asked for.
	config  txnsim.Config
	level   isolation.Level
	verdict string
	// plant, if set, adds an anomaly.
	plant func([]txnsim.Txn) []txnsim.Txn
}

const (
	strict   = isolation.StrictSerializable
	serial   = isolation.Serializable
	strongSI = isolation.StrongSnapshotIsolation
	snapshot = isolation.SnapshotIsolation
)

// lists has the shape of Elle's default workload: 1 to 4 operations, and 32 appends to a key.
func lists(level isolation.Level, txns int) txnsim.Config {
	return txnsim.Config{Level: level, Lists: true, Txns: txns, Clients: 10, Keys: 10, WritesPerKey: 32, Info: 0.002}
}

func registers(level isolation.Level, lag, skew int) txnsim.Config {
	return txnsim.Config{Level: level, Txns: 20_000, Clients: 30, Keys: 100, Info: 0.02, Lag: lag, Skew: skew}
}

var rows = []row{
	{"ratio", "100,000 list-append, serializable store", lists(strict, 100_000), serial, "valid", nil},
	{"ratio", "100,000 list-append, read-committed store", lists(isolation.ReadCommitted, 100_000), serial, "invalid", nil},
	{"ratio", "100,000 list-append, huge real-time component", lists(strict, 100_000), strict, "invalid", addStaleReader},
	{"ratio", "100,000 list-append, huge data component", lists(strict, 100_000), serial, "invalid", joinTheEnds},

	{"growth", "250,000 list-append, serializable store", lists(strict, 250_000), strict, "valid", nil},
	{"growth", "1,000,000 list-append, serializable store", lists(strict, 1_000_000), strict, "valid", nil},
	{"growth", "1,000,000 list-append, snapshot store", lists(strongSI, 1_000_000), snapshot, "valid", nil},
	{"growth", "1,000,000 list-append, huge real-time component", lists(strict, 1_000_000), strict, "invalid", addStaleReader},
	{"growth", "1,000,000 list-append, huge data component", lists(strict, 1_000_000), serial, "invalid", joinTheEnds},

	{"registers", "20,000 rw-register, serializable store", registers(strict, 0, 0), serial, "valid", nil},
	{"registers", "20,000 rw-register, serializable store", registers(strict, 0, 0), snapshot, "valid", nil},
	{"registers", "20,000 rw-register, snapshot store", registers(strongSI, 0, 0), snapshot, "valid", nil},
	{"registers", "20,000 rw-register, snapshot store", registers(strongSI, 0, 0), serial, "invalid", nil},

	// Here the clock misleads, so the search has no real-time order to lean on.
	{"hard", "20,000 rw-register, serializable, stale reads", registers(serial, 100, 0), serial, "valid", nil},
	{"hard", "20,000 rw-register, snapshot, stale reads", registers(snapshot, 30, 0), snapshot, "valid", nil},
	{"hard", "20,000 rw-register, snapshot, stale reads", registers(snapshot, 30, 0), serial, "invalid", nil},
	{"hard", "20,000 rw-register, serializable, skewed clocks", registers(serial, 100, 1000), serial, "valid", nil},
	{"hard", "20,000 rw-register, snapshot, skewed clocks", registers(snapshot, 30, 1000), snapshot, "valid", nil},
	{"hard", "20,000 rw-register, read-committed store", registers(isolation.ReadCommitted, 0, 0), snapshot, "invalid", nil},
}

func (r row) history(seed uint64) []txnsim.Txn {
	r.config.Seed = seed
	txns := txnsim.Run(r.config)
	if r.plant != nil {
		txns = r.plant(txns)
	}
	return txns
}

// No simulated transaction has this key or this process.
const spareKey, spareProcess = 100_000_000, 100_000_000

// addStaleReader adds a last transaction that misses a first one. Real-time order then puts all the others on cycles.
func addStaleReader(txns []txnsim.Txn) []txnsim.Txn {
	end := txns[len(txns)-1].Call + 1_000_000
	return append(txns,
		txnsim.Txn{Process: spareProcess, Call: 0, Return: 1, Status: isolation.OK, Ops: []isolation.Op[int, int]{isolation.Append(spareKey, 1)}},
		txnsim.Txn{Process: spareProcess + 1, Call: end, Return: end + 1, Status: isolation.OK, Ops: []isolation.Op[int, int]{isolation.ReadList(spareKey, []int{})}},
	)
}

// joinTheEnds makes the last transactions miss appends of the first. Reads and writes
// alone then put nearly all the others on cycles, the shortest of which has thousands of edges.
func joinTheEnds(txns []txnsim.Txn) []txnsim.Txn {
	for i := range 10 {
		first, last := &txns[i], &txns[len(txns)-1-i]
		first.Ops = append(first.Ops, isolation.Append(spareKey, i+1))
		last.Ops = append(last.Ops, isolation.ReadList(spareKey, []int{}))
	}
	return txns
}
