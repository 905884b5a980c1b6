package external

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"strings"
	"sync"
	"time"

	"github.com/lockstep/lockstep/internal/base/process"
)

const (
	maxLine = 1 << 20
	// keptStderr is how much of the end of standard error a message quotes.
	keptStderr = 2 << 10
	// grace is how long a process has to end, or to finish a run after Ctrl-C.
	grace = time.Second
)

// child is a running program, with which it exchanges lines.
type child struct {
	cmd      *exec.Cmd
	input    io.WriteCloser
	output   *bufio.Scanner
	stderr   tail
	timeout  time.Duration
	watchdog *time.Timer
	// alive ends when the process is to be killed, and its cause says why.
	alive context.Context
	kill  context.CancelCauseFunc
	wait  func() error
}

var errInterrupted = errors.New("was interrupted")

func startProcess(ctx context.Context, words []string, timeout time.Duration) (*child, error) {
	p := &child{timeout: timeout}
	p.alive, p.kill = context.WithCancelCause(context.WithoutCancel(ctx))
	p.cmd = exec.CommandContext(p.alive, words[0], words[1:]...)
	p.cmd.Stderr, p.cmd.WaitDelay = &p.stderr, grace
	process.StartInGroup(p.cmd)
	input, errIn := p.cmd.StdinPipe()
	output, errOut := p.cmd.StdoutPipe()
	if err := errors.Join(errIn, errOut, p.cmd.Start()); err != nil {
		p.kill(err)
		return nil, fmt.Errorf("can't start the program: %w", err)
	}
	p.input, p.output, p.wait = input, bufio.NewScanner(output), sync.OnceValue(p.cmd.Wait)
	p.output.Buffer(nil, maxLine)
	p.watchdog = time.AfterFunc(timeout, func() {
		p.kill(fmt.Errorf("gave no answer within %v; it must end each answer with a line break and flush it (see --exec-timeout)", timeout))
	})
	stopWatching := context.AfterFunc(ctx, func() { time.AfterFunc(grace, func() { p.kill(errInterrupted) }) })
	// A child that has left the process group may still hold the pipes open.
	context.AfterFunc(p.alive, func() {
		stopWatching()
		input.Close()
		output.Close()
	})
	return p, nil
}

// exchange sends a line and returns the next one that is not blank, which is good
// until the next call.
func (p *child) exchange(line []byte) ([]byte, error) {
	p.watchdog.Reset(p.timeout)
	defer p.watchdog.Stop()
	// A failed write means that the program has gone, which the read will show.
	_, _ = p.input.Write(line)
	for p.output.Scan() {
		if answer := bytes.TrimSpace(bytes.TrimPrefix(p.output.Bytes(), []byte("\uFEFF"))); len(answer) > 0 {
			return answer, nil
		}
	}
	if errors.Is(p.output.Err(), bufio.ErrTooLong) {
		return nil, fmt.Errorf("printed a line of more than %d bytes", maxLine)
	}
	if err := context.Cause(p.alive); err != nil {
		return nil, err
	}
	p.stop()
	return nil, fmt.Errorf("ended without an answer (%v)", p.cmd.ProcessState)
}

// stop lets the program end on the end of its input, and kills what is left.
func (p *child) stop() {
	p.watchdog.Reset(grace)
	p.input.Close()
	// Its exit status does not matter once its work is done.
	_ = p.wait()
	p.watchdog.Stop()
	_ = process.KillGroup(p.cmd.Process)
	p.kill(nil)
}

// tail keeps the end of what is written to it.
type tail struct {
	mutex sync.Mutex
	text  []byte
}

func (t *tail) Write(data []byte) (int, error) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	t.text = append(t.text, data...)
	t.text = t.text[max(len(t.text)-keptStderr, 0):]
	return len(data), nil
}

func (t *tail) String() string {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	return strings.TrimSpace(string(t.text))
}
