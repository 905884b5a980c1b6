package tlc

import (
	"context"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/lockstep/lockstep/internal/tla/specs"
	"github.com/lockstep/lockstep/model/value"
)

// followsSpec is the property that a run breaks by taking a step that is not the spec's.
const followsSpec = "FollowsSpec"

// runsModule makes a spec whose behaviours are the given runs and no others. Its
// property is that each of them is a behaviour of the module that it extends.
//
// A step lists the variables that it changes, and for a set, the elements that come
// and go. So the text grows with what a run does, and not with the size of its states.
// It also names its action. If that is a disjunct of Next, TLC need not try the others.
const runsModule = `---- MODULE SimulatedRuns ----
EXTENDS %[1]s, TLC
%[2]s
VARIABLES runNumber, stepNumber
%[3]s
RunsInit == runNumber \in DOMAIN Runs /\ stepNumber = 0 /\ LET start == Runs[runNumber][1] IN
%[4]s
RunsNext == stepNumber + 1 < Len(Runs[runNumber]) /\ LET step == Runs[runNumber][stepNumber + 2] IN
  /\ runNumber' = runNumber
  /\ stepNumber' = stepNumber + 1
%[5]s
RunsSpec == RunsInit /\ [][RunsNext]_<<vars, runNumber, stepNumber>>
StartsAsSpec == stepNumber = 0 => Init
Position == <<runNumber, stepNumber>>
` + followsSpec + ` == [][LET action == Runs[runNumber][stepNumber + 2].action IN CASE FALSE -> FALSE [] %[6]s OTHER -> Next]_vars
====
`

// Batch gathers simulated runs for one call of TLC. The zero value is empty.
type Batch struct {
	values *definitions
	// isSet has every variable, and says whether its first value was a set.
	isSet map[string]bool
	runs  []value.Value
}

// maxBatchText bounds the text of a batch, since TLC's parser needs several hundred
// bytes of memory for each byte of a module.
const maxBatchText = 3 << 20

// Len is the number of runs in the batch.
func (b *Batch) Len() int { return len(b.runs) }

// Full reports whether the batch should take no more runs.
func (b *Batch) Full() bool { return b.values != nil && b.values.text.Len() > maxBatchText }

// Add adds a run, given as its first state and the state after each of the actions.
func (b *Batch) Add(states []value.State, actions []string) {
	if b.isSet == nil {
		b.values, b.isSet = newDefinitions(), map[string]bool{}
		for name, v := range states[0] {
			b.isSet[name] = strings.HasPrefix(string(v), "{")
		}
	}
	steps := []value.Value{b.values.define(value.Record(states[0]))}
	for i, after := range states[1:] {
		steps = append(steps, b.values.define(b.step(actions[i], states[i], after)))
	}
	b.runs = append(b.runs, value.Tuple(steps...))
}

func (b *Batch) step(action string, before, after value.State) value.Value {
	changes := map[string]value.Value{"action": value.String(action)}
	for name, v := range after {
		switch {
		case v == before[name]:
		case b.isSet[name]:
			old, present := elements(before[name]), elements(v)
			changes[name] = value.Tuple(difference(old, present), difference(present, old))
		default:
			changes[name] = v
		}
	}
	return value.Record(changes)
}

// difference is the set of those in a but not in b. Both are sorted.
func difference(a, b []value.Value) value.Value {
	return value.Set(slices.DeleteFunc(slices.Clone(a), func(element value.Value) bool {
		_, found := slices.BinarySearch(b, element)
		return found
	})...)
}

// config returns the configuration that checks the batch against c's module and invariants.
func (b *Batch) config(c Config) Config {
	var first, next, assignments strings.Builder
	for _, name := range slices.Sorted(maps.Keys(b.isSet)) {
		changed := "step." + name
		if b.isSet[name] {
			changed = fmt.Sprintf(`(%[1]s \ step.%[1]s[1]) \cup step.%[1]s[2]`, name)
		}
		fmt.Fprintf(&first, "  /\\ %[1]s = start.%[1]s\n", name)
		fmt.Fprintf(&next, "  /\\ %[1]s' = IF %[1]q \\in DOMAIN step THEN %[2]s ELSE %[1]s\n", name, changed)
	}
	var constants strings.Builder
	for _, symbol := range slices.Sorted(maps.Keys(b.values.symbols)) {
		fmt.Fprintf(&constants, "CONSTANT %s\n", symbol)
		fmt.Fprintf(&assignments, "CONSTANT %[1]s = %[1]s\n", symbol)
	}
	data := b.values.text.String() + "Runs == " + string(value.Tuple(b.runs...)) + "\n"
	module := fmt.Sprintf(runsModule, c.Module, constants.String(), data, first.String(), next.String(), cases(c))
	text := c.sectionsWithout("SPECIFICATION") + assignments.String() + "SPECIFICATION RunsSpec\nVIEW Position\nINVARIANT StartsAsSpec\nPROPERTY " + followsSpec + "\n"

	c = c.withFile("SimulatedRuns.tla", module).withFile(c.Name+".cfg", text)
	c.Module, c.Invariants, c.Properties = "SimulatedRuns", append(slices.Clip(c.Invariants), "StartsAsSpec"), []string{followsSpec}
	return c
}

// cases has an arm for each action that is plainly a disjunct of Next.
func cases(c Config) string {
	code := specs.WithoutComments(strings.Join(slices.Collect(maps.Values(c.Sources)), "\n"))
	var arms strings.Builder
	for _, action := range disjuncts(code, "Next") {
		fmt.Fprintf(&arms, "action = %[1]q -> %[1]s [] ", action)
	}
	return arms.String()
}

var identifier = regexp.MustCompile(`^\w+$`)

// disjuncts lists the names that a definition begins with, as in `A \/ B \/ \E p : C(p)`,
// and in turn theirs. Each of them implies the definition.
func disjuncts(code, name string) (names []string) {
	// A definition's further lines are indented.
	definitions := regexp.MustCompile(`(?m)^`+name+`\s*==(.*(?:\n[ \t].*)*)`).FindAllStringSubmatch(code, -1)
	if len(definitions) != 1 || strings.Contains(definitions[0][1], "=>") {
		return nil
	}
	for part := range strings.SplitSeq(strings.TrimPrefix(strings.TrimSpace(definitions[0][1]), `\/`), `\/`) {
		if part = strings.TrimSpace(part); !identifier.MatchString(part) {
			break
		}
		names = append(append(names, part), disjuncts(code, part)...)
	}
	return names
}

// Departure is the place where a run first leaves the spec, or breaks an invariant.
type Departure struct {
	// Run counts from 0 in its batch. Step is 0 for the first state.
	Run, Step int
}

var (
	lastRunNumber  = regexp.MustCompile(`(?s).*runNumber = (\d+)`)
	lastStepNumber = regexp.MustCompile(`(?s).*stepNumber = (\d+)`)
)

// CheckRuns has TLC check that every run of the batch is a behaviour of c's module,
// with c's constants and invariants. It leaves its files in the empty folder dir.
// The departure is nil unless something is Violated.
func (t Runner) CheckRuns(ctx context.Context, c Config, batch *Batch, dir string) (Record, *Departure, error) {
	out, err := t.check(ctx, batch.config(c), dir)
	out.Stamp = c.Stamp(recordVersion)
	if err != nil || out.Violated == "" {
		return out.Record, nil, err
	}
	run, step := lastRunNumber.FindStringSubmatch(out.Trace), lastStepNumber.FindStringSubmatch(out.Trace)
	if run == nil || step == nil {
		return Record{}, nil, fmt.Errorf("%s: TLC names no run in its report:\n%s", c.Name, out.Trace)
	}
	var departure Departure
	departure.Run, _ = strconv.Atoi(run[1]) // The patterns admit only digits.
	departure.Step, _ = strconv.Atoi(step[1])
	departure.Run--
	return out.Record, &departure, nil
}
