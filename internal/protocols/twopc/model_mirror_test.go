package twopc

import (
	"testing"

	"github.com/lockstep/lockstep/internal/tla/specs"

	"github.com/lockstep/lockstep/internal/tla/mirror"
	"github.com/lockstep/lockstep/model"
	"github.com/lockstep/lockstep/ref/twopc"
	"github.com/lockstep/lockstep/spec"
)

// Both changes leave the protocol safe, so that only the mirror can notice them.
func TestAChangedHandlerBreaksTheMirror(t *testing.T) {
	for name, test := range map[string]struct {
		fault fault
		want  spec.Verdict
	}{
		"unchanged":                      {fault{}, spec.Valid},
		"ReceiveAbort forces its record": {fault{forced: twopc.Aborted}, spec.Invalid},
		"AnswerPeer stays silent": {fault{incoming: func(m *modelMessage) {
			if m.Kind == twopc.Query {
				m.Kind = 0
			}
		}}, spec.Invalid},
	} {
		registry := mirror.Registry{"2pc-every-message": {New: func() (model.Explorable, error) {
			return withFault(ModelOptions{Participants: 2, ReadOnly: true}, test.fault)
		}}}
		report, err := registry.Check(t.Context(), specs.Embedded(), "2pc-every-message", false)
		if err != nil || report.Verdict != test.want {
			t.Errorf("%s: the mirror is %v, want %v: %s %v", name, report.Verdict, test.want, report.Problem, err)
		}
	}
}
