package inspect

import (
	"context"
	"fmt"
	"strconv"
	"strings"
)

// postgresLocksQuery lists the locks that someone waits for. It adds tuple locks, which
// name the row behind a wait for a transaction, and each prepared transaction's lock on
// its own id, which ties its other locks to it. waitstart is new in PostgreSQL 14.
const postgresLocksQuery = `WITH locks AS MATERIALIZED (
		SELECT l.*, concat_ws(':', locktype, database, relation, page, tuple, virtualxid, transactionid, classid, objid, objsubid) AS tag,
			CASE WHEN NOT granted THEN (to_jsonb(l) ->> 'waitstart')::timestamptz END AS since
		FROM pg_locks l)
	SELECT pid, virtualtransaction, granted, mode, locktype, tag,
		CASE WHEN database IN (0, (SELECT oid FROM pg_database WHERE datname = current_database())) THEN relation::regclass::text
			ELSE 'relation ' || relation END,
		page, tuple, transactionid, classid, objid, objsubid, since, extract(epoch FROM clock_timestamp() - since),
		CASE WHEN NOT granted THEN array_to_string(pg_blocking_pids(pid), ' ') END
	FROM locks
	WHERE tag IN (SELECT tag FROM locks WHERE NOT granted) OR locktype = 'tuple' OR pid IS NULL AND locktype = 'transactionid'
	ORDER BY since, pid`

// postgresLock is a row of pg_locks.
type postgresLock struct {
	pid, owner                 string
	granted                    bool
	mode, kind, tag            string
	relation, page, tuple, xid string
	classID, objectID, keyForm string
	since                      string
	age                        Age
	blockers                   []string
}

// postgresConflicts is the table "Conflicting Lock Modes" of PostgreSQL's manual.
var postgresConflicts = newConflictTable(
	"AccessShareLock          .......X",
	"RowShareLock             ......XX",
	"RowExclusiveLock         ....XXXX",
	"ShareUpdateExclusiveLock ...XXXXX",
	"ShareLock                ..XX.XXX",
	"ShareRowExclusiveLock    ..XXXXXX",
	"ExclusiveLock            .XXXXXXX",
	"AccessExclusiveLock      XXXXXXXX",
)

// postgresLocks indexes one reading of pg_locks.
type postgresLocks struct {
	waiting []*postgresLock
	// requests has the same by process.
	requests map[string]*postgresLock
	// holders has the granted locks by tag.
	holders map[string][]*postgresLock
	// heldTuple has the tuple lock of each process that is first in line for a row.
	heldTuple map[string]*postgresLock
	// prepared finds a prepared transaction by the owner of its locks.
	prepared map[string]*Session
}

func (r *postgresReader) readWaits(ctx context.Context) error {
	if !r.mayWait {
		return nil
	}
	rows, err := r.conn.Query(ctx, postgresLocksQuery)
	locks := postgresLocks{
		requests: map[string]*postgresLock{}, holders: map[string][]*postgresLock{},
		heldTuple: map[string]*postgresLock{}, prepared: map[string]*Session{},
	}
	for _, row := range rows {
		l := &postgresLock{
			pid: row[0], owner: row[1], granted: row[2] == "t", mode: row[3], kind: row[4], tag: row[5],
			relation: row[6], page: row[7], tuple: row[8], xid: row[9], classID: row[10], objectID: row[11], keyForm: row[12],
			since: row[13], age: parseAge(row[14]), blockers: strings.Fields(row[15]),
		}
		if !l.granted {
			locks.waiting, locks.requests[l.pid] = append(locks.waiting, l), l
			continue
		}
		locks.holders[l.tag] = append(locks.holders[l.tag], l)
		if l.kind == "tuple" {
			locks.heldTuple[l.pid] = l
		}
		if l.pid == "" && r.byXID[l.xid] != nil {
			locks.prepared[l.owner] = r.byXID[l.xid]
		}
	}
	for _, request := range locks.waiting {
		r.addWaits(request, locks)
	}
	return err
}

func (r *postgresReader) addWaits(request *postgresLock, locks postgresLocks) {
	waiter := r.byPID[request.pid]
	if waiter == nil {
		return // It connected after the sessions were read.
	}
	statement := r.statements[waiter]
	wait := Wait{
		Waiter: waiter, Lock: request.describe(locks.heldTuple[request.pid]), Age: request.age,
		request: statement.time + " " + request.tag + " " + request.since,
	}
	if wait.Age == UnknownAge {
		wait.Age = statement.age
	}
	added := map[*Session]bool{nil: true}
	add := func(blocker *Session, queued bool) {
		if !added[blocker] {
			w := wait
			w.Blocker, w.Queued, added[blocker] = blocker, queued, true
			r.waits = append(r.waits, &w)
		}
	}
	// Of those who want a row, only the first waits for its holder, and the others for the
	// first one's tuple lock. They get an edge to the holder too, or the first in line
	// could be named as a victim, whose end would free nobody.
	holderRequest := request
	for _, first := range locks.holders[request.tag] {
		if request.kind == "tuple" && locks.requests[first.pid] != nil && postgresConflicts.blocks(first.mode, request.mode) {
			holderRequest = locks.requests[first.pid]
		}
	}
	for _, holder := range r.holdersAgainst(holderRequest, locks) {
		if holder != waiter {
			add(holder, holderRequest.kind == "tuple")
		}
	}
	hasHolder := len(added) > 1
	for _, pid := range request.blockers {
		// One who is ahead with the same request waits for the same holders. Leaving those
		// out keeps a long queue from having an edge for each pair.
		ahead := locks.requests[pid]
		if !hasHolder || ahead == nil || ahead.tag != request.tag || ahead.mode != request.mode {
			add(r.byPID[pid], true)
		}
	}
}

// holdersAgainst lists those who hold a lock that conflicts with request. It finds the
// prepared transactions too, for which pg_blocking_pids gives only 0.
func (r *postgresReader) holdersAgainst(request *postgresLock, locks postgresLocks) (holders []*Session) {
	for _, held := range locks.holders[request.tag] {
		switch {
		case !postgresConflicts.blocks(held.mode, request.mode):
		case held.pid == "":
			holders = append(holders, locks.prepared[held.owner])
		default:
			holders = append(holders, r.byPID[held.pid])
		}
	}
	return holders
}

// describe says what a request is for. heldTuple is the requester's tuple lock, or nil.
func (l *postgresLock) describe(heldTuple *postgresLock) string {
	switch l.kind {
	case "tuple":
		return fmt.Sprintf("the row at (%s,%s) of %s", l.page, l.tuple, l.relation)
	case "transactionid":
		if heldTuple != nil {
			return heldTuple.describe(nil)
		}
		return "a row or unique key of transaction " + l.xid
	case "virtualxid":
		return "the end of an older transaction"
	case "relation":
		return l.mode + " on " + l.relation
	case "advisory":
		// The two halves of the key are shown unsigned.
		high, _ := strconv.ParseUint(l.classID, 10, 32)
		low, _ := strconv.ParseUint(l.objectID, 10, 32)
		if l.keyForm == "2" {
			return fmt.Sprintf("advisory lock (%d, %d)", int32(high), int32(low))
		}
		return fmt.Sprintf("advisory lock %d", int64(high<<32|low))
	default:
		return l.mode + " on " + l.tag
	}
}
