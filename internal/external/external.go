// Package external fuzzes a program in any language. The program plays the nodes
// of a protocol: it reads one input a line, as JSON, and answers each with the
// effects. The simulator keeps the network, the timers, the disks and the crashes.
package external

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"time"

	"github.com/kballard/go-shellquote"

	"github.com/lockstep/lockstep/fuzz"
)

// namePrefix marks the schedules of outside programs.
const namePrefix = "exec-"

// Options say how to run a program.
type Options struct {
	// Command is split into words as a shell would, but no shell runs it.
	Command string
	// Patience is how long the program may take over one answer.
	Patience time.Duration
}

// Protocol returns the protocol of an outside program's system, by the system's name.
func Protocol(system string) (protocol string, isExternal bool) {
	return strings.CutPrefix(system, namePrefix)
}

// System has a program play a protocol. Each worker starts one process, and ends
// it when the work or ctx ends.
func System(ctx context.Context, protocol string, options Options) (fuzz.Target, error) {
	words, err := shellquote.Split(options.Command)
	switch {
	case err != nil:
		return nil, fmt.Errorf("--exec: %w", err)
	case len(words) == 0:
		return nil, errors.New("--exec needs a command")
	case options.Patience <= 0:
		return nil, errors.New("--exec-timeout must be more than 0")
	}
	p := &program{words: words, protocol: protocol, patience: options.Patience}
	switch protocol {
	case "2pc":
		return system(ctx, p, setupCommit), nil
	case "cmh", "central":
		return system(ctx, p, setupDetector), nil
	default:
		return nil, fmt.Errorf("--exec works with 2pc, cmh and central, not with %s", protocol)
	}
}

// Shortfall says why a campaign that broke no rule still shows nothing, if so.
func Shortfall(protocol string, counters fuzz.Counters) string {
	switch {
	case protocol == "2pc" && counters[countCommitted] == 0:
		return "no client was ever told of a commit"
	case protocol != "2pc" && counters["history: victim"] == 0:
		return "the detector never chose a victim"
	default:
		return ""
	}
}

// program is what all processes of one command share.
type program struct {
	words    []string
	protocol string
	patience time.Duration
	answers  answerBook
	twinned  atomic.Bool
}

func system[M, R any, T comparable](ctx context.Context, p *program, setup func(*session, *fuzz.Cluster[M, R, T])) fuzz.Target {
	return fuzz.System[M, R, T]{
		Name: namePrefix + p.protocol,
		// Each process has a timeout of its own, and can be killed.
		HangTimeout: -1,
		Open: func() (func(*fuzz.Cluster[M, R, T]), func() error, error) {
			s, err := openSession(ctx, p)
			if err != nil {
				return nil, nil, err
			}
			return func(c *fuzz.Cluster[M, R, T]) {
				s.beginRun(c.Run)
				setup(s, c)
			}, s.close, nil
		},
	}
}
