package mirror

import (
	"github.com/lockstep/lockstep/model"
	"github.com/lockstep/lockstep/model/value"
)

// climb is the state of testdata/Climb.tla.
type climb struct {
	height      [2]uint8
	text, rungs uint8
	// hidden is no variable of the spec.
	hidden uint32
}

const (
	up model.Action = iota
	slip
	top = 2
)

func climbModel() *model.Model[climb] {
	texts := []string{`a "b" \n`, "x -> y", "up"}
	return &model.Model[climb]{
		Name: "climb", Actions: []string{"Up", "Slip"}, Init: []climb{{text: 0}, {text: 1}},
		Next: func(s climb, out *model.Successors[climb]) {
			for c, height := range s.height {
				if next := s; height < top {
					next.height[c]++
					next.text, next.rungs = 2, height+1
					out.Add(model.Step{Action: up, Actor: uint16(c)}, next)
				}
				if next := s; height == 1 {
					next.height[c] = 0
					out.Add(model.Step{Action: slip, Actor: uint16(c)}, next)
				}
			}
		},
		Canonical: func(s climb) climb {
			s.height = [2]uint8{min(s.height[0], s.height[1]), max(s.height[0], s.height[1])}
			return s
		},
		Invariants: []model.Predicate[climb]{
			{Name: "Bounded", Holds: func(s climb) bool { return max(s.height[0], s.height[1]) <= top }},
			{Name: "NobodyOnTop", Holds: func(s climb) bool { return max(s.height[0], s.height[1]) < top }},
		},
		StepInvariants: []model.StepPredicate[climb]{
			{Name: "NeverDown", Holds: func(a, b climb) bool { return b.height[0] >= a.height[0] && b.height[1] >= a.height[1] }},
		},
		Liveness: []model.LeadsTo[climb]{{Name: "AllArrive", Eventually: func(s climb) bool { return s.height == [2]uint8{top, top} }}},
		Fairness: []model.Fairness{{Name: "Up", Covers: func(step model.Step) bool { return step.Action == up }}},
		Variables: func(s climb) value.State {
			return value.State{
				"height": value.Function(map[value.Value]value.Value{"a": value.Int(s.height[0]), "b": value.Int(s.height[1])}),
				"note": value.Record(map[string]value.Value{
					"text":  value.String(texts[s.text]),
					"rungs": value.Set([]value.Value{"1", "2"}[:s.rungs]...),
					"empty": value.Tuple(),
				}),
			}
		},
	}
}

var climbConfigs = []string{"holds", "invariant", "step", "liveness", "symmetry"}

// climbMirrors mirrors every configuration with the model as change leaves it.
func climbMirrors(change func(*model.Model[climb])) Registry {
	registry := Registry{}
	for _, name := range climbConfigs {
		registry[name] = Mirror{New: func() (model.Explorable, error) {
			m := climbModel()
			change(m)
			return m, nil
		}}
	}
	return registry
}

func unchanged(*model.Model[climb]) {}

// editSteps passes every step of a model through edit, which may drop it.
func editSteps(edit func(from climb, step *model.Step, to *climb) (keep bool)) func(*model.Model[climb]) {
	return func(m *model.Model[climb]) {
		original := *m
		m.Next = func(from climb, out *model.Successors[climb]) {
			original.Each(from, func(step model.Step, to climb) {
				if edit(from, &step, &to) {
					out.Add(step, to)
				}
			})
		}
	}
}

// lateSlipIsUp mislabels the slips from one state, and changes nothing else.
var lateSlipIsUp = editSteps(func(from climb, step *model.Step, _ *climb) bool {
	if from.height == [2]uint8{2, 1} && from.rungs == 1 {
		step.Action = up
	}
	return true
})
