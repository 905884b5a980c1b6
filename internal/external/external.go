// Package external fuzzes a program in any language. The program plays the nodes
// of a protocol: it reads one input a line, as JSON, and answers each with the
// effects. The simulator keeps the network, the timers, the disks and the crashes.
package external

import (
	"context"
	"errors"
	"fmt"
	"runtime"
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
	// Command is split into words by splitCommand. No shell runs it.
	Command string
	// Timeout is how long the program may take over one answer.
	Timeout time.Duration
}

// Protocol returns the protocol of an outside program's system, by the system's name.
func Protocol(system string) (protocol string, isExternal bool) {
	return strings.CutPrefix(system, namePrefix)
}

// System has a program play a protocol. Each worker starts one process, and ends
// it when the work or ctx ends.
func System(ctx context.Context, protocol string, options Options) (fuzz.Target, error) {
	words, err := splitCommand(options.Command, runtime.GOOS)
	switch {
	case err != nil:
		return nil, fmt.Errorf("--exec: %w", err)
	case len(words) == 0:
		return nil, errors.New("--exec needs a command")
	case options.Timeout <= 0:
		return nil, errors.New("--exec-timeout must be more than 0")
	}
	p := &program{words: words, protocol: protocol, timeout: options.Timeout}
	switch protocol {
	case "2pc":
		return system(ctx, p, setupCommit), nil
	case "cmh", "central":
		return system(ctx, p, setupDetector), nil
	default:
		return nil, fmt.Errorf("--exec works with 2pc, cmh and central, not with %s", protocol)
	}
}

// Inconclusive says why a campaign that broke no rule still proves nothing, or else returns "".
func Inconclusive(protocol string, counters fuzz.Counters) string {
	if protocol != "2pc" && counters["history: victim"] == 0 {
		return "the detector never chose a victim"
	}
	return ""
}

// program is what all processes of one command share.
type program struct {
	words     []string
	protocol  string
	timeout   time.Duration
	answers   answerCache
	hasShadow atomic.Bool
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

// splitCommand splits a command into words as a POSIX shell would. On Windows a
// backslash separates the folders of a path, so there it escapes nothing.
func splitCommand(command, goos string) ([]string, error) {
	if goos != "windows" {
		return shellquote.Split(command)
	}
	// No command line can hold a NUL, so it can stand in for a backslash.
	words, err := shellquote.Split(strings.ReplaceAll(command, `\`, "\x00"))
	for i, word := range words {
		words[i] = strings.ReplaceAll(word, "\x00", `\`)
	}
	return words, err
}
