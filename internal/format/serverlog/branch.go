package serverlog

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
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
	// Sorting the steps by name takes a tenth of the memory of a map of the names.
	named := make([]int32, 0, len(s.steps))
	for i, step := range s.steps {
		if step.action == crash {
			s.crashes = append(s.crashes, int32(i))
		} else if step.action != restart && step.action != ignored {
			named = append(named, int32(i))
		}
	}
	slices.SortFunc(named, func(a, b int32) int { return cmp.Or(strings.Compare(s.id(a), s.id(b)), cmp.Compare(a, b)) })
	s.branches = make([]branch, 0, len(named)/2+len(named)/16)
	latest := int32(noStep)
	for n, i := range named {
		if n > 0 && s.id(named[n-1]) != s.id(i) {
			latest = noStep
		}
		latest = s.gatherStep(i, latest)
	}
	s.idEnds = nil
	s.settlePrepares()
	s.orderTimes()
}

// gatherStep takes the index of the latest branch of step i's name, if there is one, and returns the new one.
func (s *Server) gatherStep(i, latest int32) int32 {
	step := &s.steps[i]
	if step.branch = latest; latest != noStep && s.continues(&s.branches[latest], i) || step.action == missing {
		return latest
	}
	added := branch{name: s.id(i), vote: noStep, finish: i, trouble: noStep}
	if step.action == prepare || step.action == refuse || step.action == idlePrepare {
		added.vote, added.finish = i, noStep
	}
	step.branch, s.branches = int32(len(s.branches)), append(s.branches, added)
	if latest != noStep && step.action != prepare && s.isPrepared(&s.branches[latest]) {
		return latest // A PREPARE that fails because its name is in use leaves the name to the earlier branch.
	}
	return step.branch
}

// crashedBetween reports whether the server crashed between two steps.
func (s *Server) crashedBetween(from, to int32) bool {
	next, _ := slices.BinarySearch(s.crashes, from)
	return next < len(s.crashes) && s.crashes[next] < to
}

// continues reports whether step i is about the latest branch of its name, and if so applies it.
func (s *Server) continues(b *branch, i int32) bool {
	step, prepared := &s.steps[i], s.isPrepared(b)
	switch step.action {
	case commit, rollback:
		if b.finish != noStep {
			s.finishAgain(b, i)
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
		} else if b.finish != noStep {
			s.steps[b.finish].unsure = false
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
func (s *Server) finishAgain(b *branch, i int32) {
	first, second := &s.steps[b.finish], &s.steps[i]
	crashed, same := s.crashedBetween(b.finish, i), first.action == second.action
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
func (s *Server) settlePrepares() {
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
			vote.unsure = s.crashedBetween(b.vote, int32(len(s.steps)))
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

// whyUnsettled says why the log leaves open what became of a branch, or nothing. Whether
// it is still prepared matters only if the run has ended or its transaction has committed.
func (s *Server) whyUnsettled(b *branch, committed, ended bool) string {
	switch {
	case b.trouble != noStep:
		return s.describeTrouble(b)
	case s.isPrepared(b) && (committed || ended):
		return s.whyMaybeNotPrepared(b)
	case b.finish == noStep || !s.steps[b.finish].unsure:
		return ""
	}
	// The next start's count of prepared branches settles an interrupted finish.
	if finish := &s.steps[b.finish]; finish.action == commitAlone || ended && finish.action != rollbackAlone && s.restartAfter(b.finish) == len(s.restarts) {
		return fmt.Sprintf("the log does not show whether the statement that ends %s at %s took effect", b.name, s.where(finish.line))
	}
	return ""
}

// whyMaybeNotPrepared takes a branch that the log leaves prepared.
func (s *Server) whyMaybeNotPrepared(b *branch) string {
	vote := &s.steps[b.vote]
	if vote.unsure {
		return fmt.Sprintf("the log does not show whether the PREPARE of %s at %s took effect, and nothing ends that branch", b.name, s.where(vote.line))
	}
	if s.lastTear > vote.line {
		return fmt.Sprintf("%s is cut short, and could have ended the branch of %s", s.where(s.lastTear), b.name)
	}
	for _, r := range s.restarts[s.restartAfter(b.vote):] {
		if r.found < r.expected {
			return s.describeRecovery(r)
		}
	}
	return ""
}

func (s *Server) describeRecovery(r recovery) string {
	return fmt.Sprintf("the start at %s recovered %d prepared transactions, but the log shows %d at that point", s.where(s.steps[r.step].line), r.found, r.expected)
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
