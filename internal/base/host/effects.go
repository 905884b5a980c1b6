package host

import (
	"time"

	"github.com/lockstep/lockstep/spec"
)

// effects is the ref.Effects that a host gives to its node.
type effects[M, R any, T comparable] struct{ host *Host[M, R, T] }

func (e effects[M, R, T]) reaches(next Effect) bool {
	h := e.host
	h.halted = h.halted || !h.world.Survives(next)
	return !h.halted
}

func (e effects[M, R, T]) Force(record R) {
	if h := e.host; e.reaches(Force) {
		h.log = append(h.log, record)
		h.durable = len(h.log)
		h.world.Logged(record, true)
	}
}

func (e effects[M, R, T]) Append(record R) {
	if h := e.host; e.reaches(Append) {
		h.log = append(h.log, record)
		h.world.Logged(record, false)
	}
}

func (e effects[M, R, T]) Send(to spec.Node, message M) {
	if e.reaches(Send) {
		e.host.world.Send(to, message)
	}
}

func (e effects[M, R, T]) SetTimer(timer T, after time.Duration) {
	if !e.host.halted {
		e.host.world.SetTimer(timer, after)
	}
}

func (e effects[M, R, T]) CancelTimer(timer T) {
	if !e.host.halted {
		e.host.world.CancelTimer(timer)
	}
}

func (e effects[M, R, T]) Emit(event spec.Event) {
	// A node can't tell its first start from a restart, but its host can.
	if event.Kind == spec.EventRecover && !e.host.crashed {
		return
	}
	if e.reaches(Emit) {
		e.host.world.Emit(event)
	}
}
