package linearize

import (
	"errors"
	"fmt"
	"strings"

	"github.com/lockstep/lockstep/internal/format/jepsen"
)

// A mutex is a register that is compared and set from one of these to the other.
const (
	lockFree jepsen.Token = iota
	lockHeld
)

func loadMutex(s source) (runner, error) {
	init, known := map[string]jepsen.Token{"": lockFree, "free": lockFree, "held": lockHeld}[strings.ToLower(s.init)]
	if !known {
		return nil, s.badInit(errors.New("want free or held"))
	}
	w := registerWorkload(init, mutexWords{})
	w.Simplify = nil
	return loadKeyed(s, w, registerOp.effectOf, func(op *jepsen.Op, _ jepsen.Value) (keyed[registerOp], error) {
		change := registerOp{Updates, lockFree, lockHeld}
		if op.F == jepsen.Release {
			change = registerOp{Updates, lockHeld, lockFree}
		}
		key := s.Key(op).ID()
		if name, rest, isTuple := s.Argument(op).Pair(); key == jepsen.NilID && isTuple && rest.Kind() == jepsen.Nil {
			key = name.ID()
		}
		return keyed[registerOp]{key, change}, nil
	})
}

type mutexWords struct{}

func (mutexWords) state(state jepsen.Token) string {
	return map[jepsen.Token]string{lockFree: "free", lockHeld: "held", anyValue: "free or held"}[state]
}

func (mutexWords) op(op registerOp) string {
	if op.value == lockHeld {
		return "acquire"
	}
	return "release"
}

func (w mutexWords) blame(op registerOp, where string, _ []jepsen.Token) string {
	return fmt.Sprintf("the %s %s succeeded, but the lock was already %s", w.op(op), where, w.state(op.value))
}
