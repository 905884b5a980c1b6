package serverlog

import (
	"fmt"
	"slices"
)

const noStep = -1

// branch is one server's part in one attempt at a transaction.
type branch struct {
	// name is what the server calls it, until Join puts its transaction's name there.
	name string
	// vote and finish are indexes of steps. One of them may be noStep.
	vote, finish int32
	// trouble is a later step that does not fit the others, or noStep.
	trouble int32
	// rank tells apart the branches of one transaction on one server.
	rank int32
}

// recovery is a start of the server.
type recovery struct {
	step int
	// found is how many prepared branches the server found, and expected how many the log shows.
	found, expected int
}

func (s *Server) isPrepared(b *branch) bool {
	return b.finish == noStep && s.steps[b.vote].action == prepare
}

func (s *Server) isCommitted(b *branch) bool {
	return b.finish != noStep && (s.steps[b.finish].action == commit || s.steps[b.finish].action == commitAlone)
}

// gatherBranches groups the steps, and settles those that later steps explain.
func (s *Server) gatherBranches() {
	latest := map[string]int32{}
	lastCrash := int32(noStep)
	for i := range int32(len(s.steps)) {
		step, id := &s.steps[i], s.ids[i]
		var earlier *branch
		if step.branch = noStep; step.action == crash {
			lastCrash = i
		} else if index, found := latest[id]; found && step.action != restart {
			earlier, step.branch = &s.branches[index], index
		}
		if earlier != nil && s.continues(earlier, i, lastCrash) {
			continue
		}
		added := branch{name: id, vote: noStep, finish: noStep, trouble: noStep}
		switch step.action {
		case prepare, refuse, idlePrepare:
			added.vote = i
		case commit, rollback, commitAlone, rollbackAlone:
			added.finish = i
		default:
			continue
		}
		// A PREPARE that fails because its name is in use leaves the name to the earlier branch.
		if step.branch = int32(len(s.branches)); earlier == nil || step.action == prepare || !s.isPrepared(earlier) {
			latest[id] = step.branch
		}
		s.branches = append(s.branches, added)
	}
	s.ids = nil
	s.settlePrepares(lastCrash)
	s.orderTimes()
}

// continues reports whether step i is about the latest branch of its name, and if so applies it.
func (s *Server) continues(b *branch, i, lastCrash int32) bool {
	step, prepared := &s.steps[i], s.isPrepared(b)
	switch step.action {
	case commit, rollback:
		if b.finish != noStep {
			s.finishAgain(b, i, lastCrash)
			return true
		}
		switch vote := &s.steps[b.vote]; {
		case prepared:
			b.finish, b.trouble = i, noStep
			vote.unsure = vote.unsure && step.unsure
		case step.unsure:
			step.action = ignored
		case vote.unsure:
			// Only a prepared branch can be finished, whatever its PREPARE looked like.
			b.finish, vote.action, vote.unsure = i, prepare, false
		default:
			return false
		}
		return true
	case missing:
		if prepared {
			b.trouble = i
		}
		return true
	case idlePrepare:
		if prepared {
			step.action = ignored // It is a retry on a new connection.
		}
		return prepared
	case prepare:
		if prepared && !step.unsure {
			b.trouble = i // The name was free again.
		}
	}
	return false
}

// finishAgain takes a second commit or rollback that no error followed.
func (s *Server) finishAgain(b *branch, i, lastCrash int32) {
	first, second := &s.steps[b.finish], &s.steps[i]
	crashed, same := b.finish < lastCrash, first.action == second.action
	switch {
	case first.unsure && !second.unsure:
		if first.action, b.finish = ignored, i; b.vote != noStep {
			s.steps[b.vote].unsure = false
		}
	case !first.unsure && second.unsure:
		second.action = ignored
	case crashed && !same && !first.unsure:
		// Both took effect, which breaks a rule.
	case same && (first.unsure || !crashed || s.format == Binlog):
		// A crash may fall between the binary log and the storage engine.
		second.action = ignored
	default:
		second.action, b.trouble = ignored, i
	}
}

// settlePrepares finds out which PREPAREs took effect, of those that no commit or rollback has proved.
func (s *Server) settlePrepares(lastCrash int32) {
	// change[n] is how many more branches the log shows prepared at restart n than at the one before.
	change := make([]int, len(s.restarts)+1)
	// unsure[n] holds the branches that may or may not have been prepared just before restart n.
	unsure := make([][]*branch, len(s.restarts)+1)
	count := func(b *branch, from int) {
		if change[from]++; b.finish != noStep {
			change[s.restartAfter(b.finish)]--
		}
	}
	for i := range s.branches {
		b := &s.branches[i]
		if b.vote == noStep {
			if a := s.steps[b.finish].action; a == commit || a == rollback {
				count(b, max(s.restartAfter(b.finish)-1, 0))
			}
			continue
		}
		switch vote, next := &s.steps[b.vote], s.restartAfter(b.vote); {
		case vote.action != prepare:
		case s.format == Binlog:
			vote.unsure = b.vote < lastCrash
		case !vote.unsure:
			count(b, next)
		case b.finish == noStep && b.trouble != noStep:
			vote.action, b.trouble = refuse, noStep
		case b.finish == noStep || s.restartAfter(b.finish) > next:
			unsure[next] = append(unsure[next], b)
		}
	}
	expected := 0
	for n := range s.restarts {
		restart := &s.restarts[n]
		surplus := restart.found - expected - change[n]
		for _, b := range unsure[n] {
			switch surplus {
			case 0:
				s.neverPrepared(b)
			case len(unsure[n]):
				s.steps[b.vote].unsure = false
				count(b, n)
			}
		}
		expected += change[n]
		restart.expected = expected
	}
}

func (s *Server) neverPrepared(b *branch) {
	if s.steps[b.vote].action = refuse; b.finish != noStep {
		s.steps[b.finish].action, b.finish, b.trouble = ignored, noStep, noStep
	}
}

func (s *Server) restartAfter(step int32) int {
	n, _ := slices.BinarySearchFunc(s.restarts, int(step), func(r recovery, step int) int { return r.step - step })
	return n
}

// describeTrouble says what does not fit in a branch that has a trouble.
func (s *Server) describeTrouble(b *branch) string {
	later := s.where(s.steps[b.trouble].line)
	if b.finish == noStep {
		return fmt.Sprintf("%s is prepared at %s and gone at %s, but the log does not show how it ended: it was lost, or ended by a session that logs no statements",
			b.name, s.where(s.steps[b.vote].line), later)
	}
	return fmt.Sprintf("%s is finished at %s and again at %s, with no error: a crash undid the first, or the log lacks an error or a PREPARE",
		b.name, s.where(s.steps[b.finish].line), later)
}
