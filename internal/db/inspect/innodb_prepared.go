package inspect

import (
	"cmp"
	"context"
	"regexp"
	"slices"
	"strconv"

	"github.com/lockstep/lockstep/internal/db/server"
)

const preparedState = "prepared"

// preparedPattern finds the prepared transactions in SHOW ENGINE INNODB STATUS, the only
// place that tells them from other open ones.
var preparedPattern = regexp.MustCompile(`(?m)^---TRANSACTION (\d+), ACTIVE \(PREPARED\)`)

// readPrepared matches the XIDs of XA RECOVER with InnoDB's prepared transactions, which
// have the ages and the locks. The server keeps no link between the two once the
// connection has let go of its branch.
func (r *innodbReader) readPrepared(ctx context.Context) error {
	before, err := r.recoverXIDs(ctx)
	if err != nil || len(before) == 0 {
		return err
	}
	status, err := r.conn.Query(ctx, "SHOW ENGINE INNODB STATUS")
	if err != nil {
		return err
	}
	after, err := r.recoverXIDs(ctx)
	if err != nil {
		return err
	}
	// Only a branch that is in both listings was surely prepared while the status was taken.
	listedBefore := map[string]bool{}
	for _, branch := range before {
		listedBefore[branch.XID] = true
	}
	branches := slices.DeleteFunc(after, func(branch *Session) bool { return !listedBefore[branch.XID] })
	r.matchPrepared(branches, preparedIn(status[0][2]))
	return nil
}

func preparedIn(status string) (ids []string) {
	for _, m := range preparedPattern.FindAllStringSubmatch(status, -1) {
		ids = append(ids, m[1])
	}
	return ids
}

func (r *innodbReader) recoverXIDs(ctx context.Context) (branches []*Session, err error) {
	rows, err := r.conn.Query(ctx, "XA RECOVER")
	if server.IsDenied(err) {
		r.gaps = append(r.gaps, "prepared transactions are hidden: GRANT XA_RECOVER_ADMIN ON *.* to this user")
		return nil, nil
	}
	for _, row := range rows {
		globalLength, _ := strconv.Atoi(row[1])
		globalLength = min(globalLength, len(row[3]))
		branch := &Session{Prepared: true, State: preparedState, Age: UnknownAge, inTransaction: true}
		branch.setXID(row[0], row[3][:globalLength], row[3][globalLength:])
		branch.Label = "branch " + branch.XID
		branches = append(branches, branch)
	}
	return branches, err
}

func (r *innodbReader) matchPrepared(branches []*Session, preparedIDs []string) {
	var unnamed []*Session
	for _, t := range r.transactions {
		s := t.session
		// A session that runs a statement is only passing through this state, in its commit.
		if !slices.Contains(preparedIDs, t.id) || s.ID != "" && !s.Idle {
			continue
		}
		if at := slices.IndexFunc(branches, func(b *Session) bool { return b.XID == s.XID }); at >= 0 {
			s.markPrepared()
			branches = slices.Delete(branches, at, at+1)
		} else if s.XID == "" {
			unnamed = append(unnamed, s)
		}
	}
	if len(branches) == 1 && len(unnamed) == 1 {
		s := unnamed[0]
		s.markPrepared()
		if s.XID, s.globalID = branches[0].XID, branches[0].globalID; s.ID == "" {
			s.Label = branches[0].Label
		}
		return
	}
	for _, branch := range branches {
		if len(unnamed) >= len(branches) {
			branch.Age = slices.MinFunc(unnamed, func(a, b *Session) int { return cmp.Compare(a.Age, b.Age) }).Age
			branch.AgeIsMinimum = true
		}
		r.sessions = append(r.sessions, branch)
	}
	if len(branches) > 0 {
		for _, s := range unnamed {
			s.markPrepared()
		}
	}
}

func (s *Session) markPrepared() { s.Prepared, s.State = true, preparedState }
