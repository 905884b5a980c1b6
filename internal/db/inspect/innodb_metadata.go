package inspect

import (
	"context"
	"fmt"
	"regexp"
	"strings"
)

// The two tables of the servers' sql/mdl.cc. A request waits for conflicting locks that
// are granted, and for pending requests that have priority over it.
var (
	grantedMetadataConflicts = newConflictTable(
		"INTENTION_EXCLUSIVE   .X........X",
		"SHARED                X.........X",
		"SHARED_HIGH_PRIO      ..........X",
		"SHARED_READ           .........XX",
		"SHARED_WRITE          .......XXXX",
		"SHARED_WRITE_LOW_PRIO .......XXXX",
		"SHARED_UPGRADABLE     ......X.XXX",
		"SHARED_READ_ONLY      ....XX...XX",
		"SHARED_NO_WRITE       ....XXX.XXX",
		"SHARED_NO_READ_WRITE  ...XXXXXXXX",
		"EXCLUSIVE             XXXXXXXXXXX",
	)
	pendingMetadataConflicts = newConflictTable(
		"INTENTION_EXCLUSIVE   .X........X",
		"SHARED                ..........X",
		"SHARED_HIGH_PRIO      ...........",
		"SHARED_READ           .........XX",
		"SHARED_WRITE          ........XXX",
		"SHARED_WRITE_LOW_PRIO .......XXXX",
		"SHARED_UPGRADABLE     ..........X",
		"SHARED_READ_ONLY      ....X....XX",
		"SHARED_NO_WRITE       ..........X",
		"SHARED_NO_READ_WRITE  ..........X",
		"EXCLUSIVE             ...........",
	)
)

var (
	// lockStatePattern matches the state of a session that waits for a lock outside InnoDB.
	lockStatePattern = regexp.MustCompile(`^(Waiting for .* lock|Waiting for table flush|User lock)$`)
	getLockPattern   = regexp.MustCompile(`(?i)\bget_lock\s*\(\s*'([^'\\]*)'\s*,`)
)

// metadataLock is a row of performance_schema.metadata_locks.
type metadataLock struct {
	owner        *Session
	object, mode string
	granted      bool
}

func (l metadataLock) blocks(request metadataLock) bool {
	switch {
	case l.owner == request.owner || l.object != request.object:
		return false
	case !l.granted:
		return pendingMetadataConflicts.blocks(l.mode, request.mode)
	default:
		// MariaDB's FLUSH TABLES WITH READ LOCK has modes of its own, which stop every writer.
		return grantedMetadataConflicts.blocks(l.mode, request.mode) || strings.HasPrefix(l.mode, "BACKUP_FTWRL")
	}
}

// readMetadataWaits covers the locks of the SQL layer: on tables' definitions, and GET_LOCK's.
func (r *innodbReader) readMetadataWaits(ctx context.Context) error {
	var waiters []*Session
	for _, s := range r.sessions {
		if lockStatePattern.MatchString(s.State) {
			waiters = append(waiters, s)
		}
	}
	if len(waiters) == 0 {
		return nil
	}
	rows, err := r.queryPerformanceSchema(ctx, `SELECT processlist_id, LOWER(object_type),
			CONCAT_WS('.', NULLIF(object_schema, ''), NULLIF(object_name, '')), lock_type, lock_status
		FROM performance_schema.metadata_locks LEFT JOIN performance_schema.threads ON thread_id = owner_thread_id
		WHERE lock_status IN ('GRANTED', 'PENDING') ORDER BY lock_status, processlist_id`)
	if err != nil {
		return err
	}
	byObject, requests := map[string][]metadataLock{}, map[*Session]metadataLock{}
	for _, row := range rows {
		l := metadataLock{owner: r.byID[row[0]], object: strings.TrimSpace(row[1] + " " + row[2]), mode: row[3], granted: row[4] == "GRANTED"}
		byObject[l.object] = append(byObject[l.object], l)
		if !l.granted {
			requests[l.owner] = l
		}
	}
	for _, waiter := range waiters {
		if request, isListed := requests[waiter]; isListed {
			r.addMetadataWaits(request, byObject[request.object])
		} else if err := r.addUnlistedWait(ctx, waiter); err != nil {
			return err
		}
	}
	return nil
}

func (r *innodbReader) newMetadataWait(waiter *Session, lock string) *Wait {
	statement := r.statements[waiter]
	return &Wait{Waiter: waiter, Lock: lock, Age: statement.age, request: statement.id + " " + lock}
}

func (r *innodbReader) addMetadataWaits(request metadataLock, others []metadataLock) {
	lock := fmt.Sprintf("a metadata lock (%s) on %s", request.mode, request.object)
	if name, isNamed := strings.CutPrefix(request.object, "user level lock "); isNamed {
		lock = describeNamedLock(name)
	}
	added := map[*Session]bool{}
	for _, other := range others {
		if other.owner != nil && !added[other.owner] && other.blocks(request) {
			w := r.newMetadataWait(request.owner, lock)
			w.Blocker, w.Queued, added[other.owner] = other.owner, !other.granted, true
			r.waits = append(r.waits, w)
		}
	}
	if len(added) == 0 {
		w := r.newMetadataWait(request.owner, lock)
		w.whyUnknown = "it may be a prepared branch, or a lock that was taken before the instrument wait/lock/metadata/sql/mdl was enabled"
		r.waits = append(r.waits, w)
	}
}

// addUnlistedWait handles a wait that performance_schema does not show, as under MariaDB's
// defaults. The holder of a named lock can still be found, if the statement spells the name.
func (r *innodbReader) addUnlistedWait(ctx context.Context, waiter *Session) error {
	w := r.newMetadataWait(waiter, "a "+strings.TrimPrefix(strings.ToLower(waiter.State), "waiting for "))
	w.whyUnknown = "metadata locks are shown only with performance_schema = ON and its instrument wait/lock/metadata/sql/mdl enabled"
	if older := r.openSinceBefore(w); len(older) > 0 && waiter.State != "User lock" {
		w.whyUnknown += ". The likeliest are the transactions that were open before the wait, oldest first: " + strings.Join(older, ", ")
	}
	if calls := getLockPattern.FindAllStringSubmatch(waiter.Statement, 2); len(calls) == 1 && waiter.State == "User lock" {
		rows, err := r.conn.Query(ctx, "SELECT IS_USED_LOCK(_utf8mb4 "+quoteInnoDB(calls[0][1])+")")
		if err != nil {
			return err
		}
		w = r.newMetadataWait(waiter, describeNamedLock(calls[0][1]))
		if w.Blocker = r.byID[rows[0][0]]; w.Blocker == nil || w.Blocker == waiter {
			return nil // The wait has just ended.
		}
	}
	r.waits = append(r.waits, w)
	return nil
}

// openSinceBefore names the oldest transactions that began before a wait, and wait for no
// metadata lock themselves. A transaction keeps its metadata locks until it ends.
func (r *innodbReader) openSinceBefore(w *Wait) (labels []string) {
	for _, t := range r.transactions {
		if len(labels) < maxListed && t.age >= w.Age && !lockStatePattern.MatchString(t.session.State) {
			labels = append(labels, t.session.Label)
		}
	}
	return labels
}

func describeNamedLock(name string) string { return "the named lock '" + name + "'" }
