package locking

import (
	"fmt"
	"slices"
	"time"

	"github.com/lockstep/lockstep/spec"
)

// Program is a transaction written out in advance.
type Program struct {
	// Name is that of the first attempt. The second is Name.2, and the first
	// after one crash of the client is Name@1.
	Name spec.Txn
	Age  Age
	// Delay comes before each attempt.
	Delay time.Duration
	Steps []Step
	// Patience, if not zero, is how long the first attempt runs before it aborts
	// of its own accord.
	Patience time.Duration
	// Retries is how many attempts may follow an aborted one.
	Retries int
	// StaysOpen keeps the locks for ever, like a session that someone forgot.
	StaysOpen bool
	// Next, if set, begins when this program has ended. It needs an age of its own.
	Next *Program
}

// Step takes one lock, or does without it if the wait times out.
type Step struct {
	Want
	// Pause follows the answer.
	Pause time.Duration
}

// The timers of a client.
const (
	// Proceed ends a delay or a pause.
	Proceed TimerKind = "proceed"
	// GiveUp aborts a transaction whose Patience has run out.
	GiveUp TimerKind = "give up"
)

// Client is a node that runs programs side by side on its home. After a crash
// it runs them all again.
type Client struct {
	home *Home
	runs []run
}

type run struct {
	program *Program `explore:"-"`
	txn     Txn
	attempt int
	// asked counts the steps that this attempt has begun.
	asked int
}

// NewClient returns a client for programs of different ages.
func NewClient(name spec.Node, config Config, programs ...Program) *Client {
	c := &Client{home: NewHome(name, config), runs: make([]run, len(programs))}
	for i := range programs {
		c.runs[i].program = &programs[i]
	}
	return c
}

// Recover starts every program.
func (c *Client) Recover(log []Started, out Effects) {
	c.home.Start(Boot(c.home.name, log, out), out)
	for i := range c.runs {
		c.begin(&c.runs[i], out)
	}
}

// Receive handles a message for the home.
func (c *Client) Receive(from spec.Node, message Message, out Effects) {
	c.home.Receive(from, message, out)
	c.takeAnswers(out)
}

// Timeout handles a timer of the client or its home.
func (c *Client) Timeout(timer Timer, out Effects) {
	switch txn := timer.Request.Txn; timer.Kind {
	case Proceed:
		c.proceed(c.runOf(txn), out)
	case GiveUp:
		c.giveUp(txn, out)
	default:
		c.home.Timeout(timer, out)
		c.takeAnswers(out)
	}
}

func (c *Client) runOf(txn Txn) *run {
	return &c.runs[slices.IndexFunc(c.runs, func(r run) bool { return r.txn == txn })]
}

func (r *run) timer(kind TimerKind) Timer { return Timer{kind, Request{Txn: r.txn}} }

func (c *Client) takeAnswers(out Effects) {
	for answer, ok := c.home.Next(); ok; answer, ok = c.home.Next() {
		if r := c.runOf(answer.Txn); answer.Result == Locked || answer.Result == TimedOut {
			c.proceedAfter(r, r.program.Steps[r.asked-1].Pause, out)
		} else {
			c.retry(r, out)
		}
	}
}

func (c *Client) begin(r *run, out Effects) {
	r.attempt, r.asked = r.attempt+1, 0
	name := r.program.Name
	if c.home.epoch > 0 {
		name = spec.Txn(fmt.Sprintf("%s@%d", name, c.home.epoch))
	}
	if r.attempt > 1 {
		name = spec.Txn(fmt.Sprintf("%s.%d", name, r.attempt))
	}
	r.txn = c.home.Begin(name, r.program.Age)
	if r.attempt == 1 && r.program.Patience > 0 {
		out.SetTimer(r.timer(GiveUp), r.program.Delay+r.program.Patience)
	}
	c.proceedAfter(r, r.program.Delay, out)
}

func (c *Client) proceedAfter(r *run, pause time.Duration, out Effects) {
	if pause > 0 {
		out.SetTimer(r.timer(Proceed), pause)
	} else {
		c.proceed(r, out)
	}
}

func (c *Client) proceed(r *run, out Effects) {
	if r.asked < len(r.program.Steps) {
		r.asked++
		c.home.Acquire(r.txn, r.program.Steps[r.asked-1].Want, out)
	} else if !r.program.StaysOpen {
		c.home.Release(r.txn, out)
		r.stop(out)
		c.beginNext(r, out)
	}
}

func (c *Client) beginNext(r *run, out Effects) {
	if next := r.program.Next; next != nil {
		r.program, r.attempt = next, 0
		c.begin(r, out)
	}
}

func (c *Client) giveUp(txn Txn, out Effects) {
	c.home.Abort(txn, out)
	c.retry(c.runOf(txn), out)
}

func (c *Client) retry(r *run, out Effects) {
	r.stop(out)
	if r.attempt <= r.program.Retries {
		c.begin(r, out)
	} else {
		c.beginNext(r, out)
	}
}

func (r *run) stop(out Effects) {
	out.CancelTimer(r.timer(Proceed))
	out.CancelTimer(r.timer(GiveUp))
	r.asked = 0
}
