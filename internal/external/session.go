package external

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/mattn/go-runewidth"
	"github.com/zeebo/xxh3"

	"github.com/lockstep/lockstep/fuzz"
	"github.com/lockstep/lockstep/spec"
)

const (
	// quietTimers is how many of its longest timers a healed program may take
	// between two events. Timers that never stop would otherwise never settle.
	quietTimers = 20
	leastQuiet  = time.Second
	patience    = 50_000
	quotedWidth = 600
	// twinInputs is how many inputs a second process gets too.
	twinInputs = 20_000
)

// session is one worker's conversation with its process, over many runs.
type session struct {
	program *program
	process *process
	// twin, for its first inputs, shows up choices that differ between processes.
	twin   *process
	inputs int
	faults fuzz.Faults
	reads  bool

	run *fuzz.Run
	// starts counts each node's starts in this run.
	starts map[spec.Node]int
	// asked and answered are the latest lines, for messages.
	asked, answered []byte
}

func openSession(ctx context.Context, p *program) (*session, error) {
	process, err := startProcess(ctx, p.words, p.patience)
	if err != nil {
		return nil, err
	}
	s := &session{program: p, process: process, starts: map[spec.Node]int{}}
	if !p.twinned.Swap(true) {
		if s.twin, err = startProcess(ctx, p.words, p.patience); err != nil {
			return nil, errors.Join(err, s.close())
		}
	}
	hello, err := s.exchange(input{Input: "hello", Version: wireVersion, Protocol: p.protocol})
	if err == nil {
		s.reads = hello.Reads
		s.faults, err = hello.faults()
	}
	if err != nil {
		return nil, s.failure(err)
	}
	return s, nil
}

func (s *session) close() error {
	s.process.stop()
	s.stopTwin()
	return nil
}

func (s *session) stopTwin() {
	if s.twin != nil {
		s.twin.stop()
		s.twin = nil
	}
}

func (s *session) askTwin() error {
	if s.inputs++; s.inputs > twinInputs {
		s.stopTwin()
	}
	if s.twin == nil {
		return nil
	}
	answered, err := s.twin.exchange(s.asked)
	if err == nil && !bytes.Equal(answered, s.answered) {
		return errNotDeterministic
	}
	return err
}

func (s *session) beginRun(run *fuzz.Run) {
	s.run, run.Tolerates, run.Patience, run.Quiet = run, s.faults, patience, leastQuiet
	clear(s.starts)
}

func (s *session) exchange(in input) (a answer, err error) {
	if s.asked, err = json.Marshal(in); err != nil {
		return a, err
	}
	s.asked = append(s.asked, '\n')
	if s.answered, err = s.process.exchange(s.asked); err != nil {
		return a, err
	}
	if a, err = parseAnswer(s.answered); err != nil {
		return a, fmt.Errorf("gave an answer that can't be read: %w", err)
	}
	return a, s.askTwin()
}

// failure ends the process, and says what went wrong with all that may explain it.
func (s *session) failure(cause error) error {
	quote := func(line []byte) string {
		return runewidth.Truncate(strings.TrimSpace(string(line)), quotedWidth, "…")
	}
	details := "\n  input:  " + quote(s.asked)
	if s.answered != nil {
		details += "\n  answer: " + quote(s.answered)
	}
	s.process.stop()
	s.stopTwin()
	if stderr := s.process.stderr.String(); stderr != "" {
		details += "\n  its standard error ends:\n    " + strings.ReplaceAll(stderr, "\n", "\n    ")
	}
	return fmt.Errorf("the program %w%s", cause, details)
}

// abandon does not return.
func (s *session) abandon(cause error) { s.run.Abandon(s.failure(cause)) }

// life is one node from a start to a crash, or to the end of the run.
type life struct {
	*session
	node spec.Node
	// past is a hash of the inputs so far.
	past uint64
}

func (s *session) start(node spec.Node, in input) (*life, answer) {
	s.starts[node]++
	in.Input, in.Starts = "start", s.starts[node]
	l := &life{session: s, node: node}
	return l, l.ask(in)
}

func (l *life) ask(in input) answer {
	in.Node = l.node
	a, err := l.exchange(in)
	if err != nil {
		l.abandon(err)
	}
	l.past = xxh3.HashSeed(l.asked, l.past)
	if !l.program.answers.agrees(l.past, xxh3.Hash(l.answered)) {
		l.abandon(errNotDeterministic)
	}
	for _, e := range a.Effects {
		if e.SetTimer != "" {
			l.run.Quiet = max(l.run.Quiet, quietTimers*e.after())
		}
	}
	return a
}

var errNotDeterministic = errors.New("is not deterministic: a node gave two answers to the same inputs. " +
	"Look for clocks, randomness, the order of a set or map, state that outlives a start or that nodes share, or a second line for one input")

// maxAnswers bounds the memory of an answerBook to about 40 MB.
const maxAnswers = 1 << 20

// answerBook remembers what nodes answered after each past. Runs often begin
// alike, so a program that is not deterministic soon contradicts itself.
type answerBook struct {
	mutex   sync.Mutex
	answers map[uint64]uint64
}

func (b *answerBook) agrees(past, answer uint64) bool {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	if earlier, ok := b.answers[past]; ok {
		return earlier == answer
	}
	if b.answers == nil || len(b.answers) == maxAnswers {
		b.answers = map[uint64]uint64{}
	}
	b.answers[past] = answer
	return true
}
