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
	minQuiet    = time.Second
	healedSteps = 50_000
	quotedWidth = 600
	// shadowInputs is how many inputs a second process gets too.
	shadowInputs = 20_000
)

// session is one worker's conversation with its process, over many runs.
type session struct {
	program *program
	process *child
	// shadow is a second process that gets the first inputs too, to expose choices that differ between processes.
	shadow *child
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
	process, err := startProcess(ctx, p.words, p.timeout)
	if err != nil {
		return nil, err
	}
	s := &session{program: p, process: process, starts: map[spec.Node]int{}}
	if !p.hasShadow.Swap(true) {
		if s.shadow, err = startProcess(ctx, p.words, p.timeout); err != nil {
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
	s.stopShadow()
	return nil
}

func (s *session) stopShadow() {
	if s.shadow != nil {
		s.shadow.stop()
		s.shadow = nil
	}
}

func (s *session) askShadow() error {
	if s.inputs++; s.inputs > shadowInputs {
		s.stopShadow()
	}
	if s.shadow == nil {
		return nil
	}
	answered, err := s.shadow.exchange(s.asked)
	if err == nil && !bytes.Equal(answered, s.answered) {
		return errNotDeterministic
	}
	return err
}

func (s *session) beginRun(run *fuzz.Run) {
	s.run, run.Tolerates, run.Patience, run.Quiet = run, s.faults, healedSteps, minQuiet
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
	return a, s.askShadow()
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
	s.stopShadow()
	if stderr := s.process.stderr.String(); stderr != "" {
		details += "\n  its standard error ends:\n    " + strings.ReplaceAll(stderr, "\n", "\n    ")
	}
	return fmt.Errorf("the program %w%s", cause, details)
}

// abandon does not return.
func (s *session) abandon(cause error) { s.run.Abandon(s.failure(cause)) }

// incarnation is one node from a start to a crash, or to the end of the run.
type incarnation struct {
	*session
	node spec.Node
	// inputHash is a hash of the inputs so far.
	inputHash uint64
}

func (s *session) start(node spec.Node, in input) (*incarnation, answer) {
	s.starts[node]++
	in.Input, in.Starts = "start", s.starts[node]
	l := &incarnation{session: s, node: node}
	return l, l.ask(in)
}

func (l *incarnation) ask(in input) answer {
	in.Node = l.node
	a, err := l.exchange(in)
	if err != nil {
		l.abandon(err)
	}
	l.inputHash = xxh3.HashSeed(l.asked, l.inputHash)
	if !l.program.answers.agrees(l.inputHash, xxh3.Hash(l.answered)) {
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

// maxAnswers bounds the memory of an answerCache to about 40 MB.
const maxAnswers = 1 << 20

// answerCache remembers what nodes answered to each sequence of inputs. Runs often begin
// alike, so a program that is not deterministic soon contradicts itself.
type answerCache struct {
	mutex   sync.Mutex
	answers map[uint64]uint64
}

func (b *answerCache) agrees(inputHash, answer uint64) bool {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	if earlier, ok := b.answers[inputHash]; ok {
		return earlier == answer
	}
	if b.answers == nil || len(b.answers) == maxAnswers {
		b.answers = map[uint64]uint64{}
	}
	b.answers[inputHash] = answer
	return true
}
