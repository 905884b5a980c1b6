// Package linearize decides whether the operations that clients saw could have
// happened one at a time, each at some instant between its call and its return.
//
// [Read] takes a history in any of Jepsen's forms, [CheckBank] a bank history in
// memory, and [Check] a history of any [Model].
package linearize

import (
	"fmt"
	"sync/atomic"

	"github.com/lockstep/lockstep/linearize/internal/search"
	"github.com/lockstep/lockstep/spec"
)

// Status is how an operation ended. The zero value is Info, so an operation that
// was never completed needs no marking.
type Status uint8

// The statuses, named as Jepsen names them.
const (
	Info Status = iota // may take effect at any time after its call, or never
	OK                 // took effect between its call and its return
	Fail               // did not happen
)

func (s Status) String() string { return [...]string{"info", "ok", "fail"}[s] }

// Op is one operation of one client. Value holds its arguments and, if the status
// is OK, its result.
type Op[T any] struct {
	Process int
	// Call and Return are times on any one clock. An operation precedes another
	// only if its Return is less than the other's Call.
	Call, Return int64
	// CallLine and ReturnLine place the operation in a file. They may be zero.
	CallLine, ReturnLine int
	Status               Status
	Value                T
}

func (op *Op[T]) witness(index int) Witness {
	return Witness{Index: index, Process: op.Process, CallLine: op.CallLine, ReturnLine: op.ReturnLine, Status: op.Status}
}

// Engine names a way to search.
type Engine uint8

// The engines.
const (
	Fast      Engine = iota // this package's search
	Porcupine               // plain Porcupine alone
)

// ParseEngine returns the engine called name.
func ParseEngine(name string) (Engine, error) {
	switch name {
	case "", "fast":
		return Fast, nil
	case "porcupine":
		return Porcupine, nil
	}
	return 0, fmt.Errorf("unknown engine %q: want fast or porcupine", name)
}

// Options tune a check. The zero value is ready to use.
type Options struct {
	Engine Engine
	// Memory is how far, in bytes, the heap may grow before the check gives up. Zero
	// means a third of the machine's or the container's memory.
	Memory int64
	// Brief leaves out the explanation of an invalid history.
	Brief bool
	// Progress, if set, is kept up to date while the check runs.
	Progress *Progress
	// ConfirmUpTo is the most operations of a valid history whose order Porcupine checks
	// too, at about a microsecond each. Zero means 48.
	ConfirmUpTo int
	// Names, if set, is what an explanation calls operations and accounts.
	Names *Names

	tuning search.Tuning
}

// Names lets an explanation use the caller's names in place of numbers. Either
// function may be nil.
type Names struct {
	// Operation identifies the operation at an index of the history, with a phrase
	// that follows its verb: "by alice" gives "the read by alice saw 3".
	Operation func(index int) string
	// Account names an account of CheckBank.
	Account func(account int) string
}

// Progress may be read from any goroutine.
type Progress struct {
	Done, Total atomic.Int64 // operations; while a file is read, Total grows and Done is 0
}

// Result is the outcome of a check.
type Result struct {
	Verdict    spec.Verdict
	Violations []Violation // one, if the verdict is Invalid
	Reason     string      // why the verdict is Undecided
	// Findings say what had been established, and where the search was stuck, when it ran
	// out of time or memory.
	Findings []string
	// ConfirmedBy is "porcupine" if Porcupine came to the same verdict.
	ConfirmedBy string
	// Err wraps [ErrDisagreement] if the verdict is Undecided because of a bug, in
	// this package or in the model. Reason then has its text.
	Err error

	picture picture
}

// Violation says why no order exists.
type Violation struct {
	spec.Violation
	Witnesses []Witness // the operations that prove it, in order of call
}

// Witness is one operation of an explanation.
type Witness struct {
	Index                int // in the history
	Process              int
	CallLine, ReturnLine int
	// In a file of one line, ByIndex is set, and CallIndex and ReturnIndex are the :index of
	// the invocation and of the completion. They are equal if there is no completion.
	ByIndex                bool
	CallIndex, ReturnIndex int64
	Status                 Status
	Text                   string // such as "read 3"; it may hold any character from the file
	Culprit                bool   // this is the one that no order allows
}
