package external

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/lockstep/lockstep/fuzz"
	"github.com/lockstep/lockstep/internal/format/eventlog"
	"github.com/lockstep/lockstep/spec"
)

const wireVersion = 1

// document is a message or a log record of the program's own, as JSON.
type document string

func (d document) String() string               { return string(d) }
func (d document) MarshalJSON() ([]byte, error) { return []byte(d), nil }

func (d *document) UnmarshalJSON(text []byte) error {
	var compact bytes.Buffer
	err := json.Compact(&compact, text)
	*d = document(compact.String())
	return err
}

// input is a line to the program. docs/fuzzing-exec.md says which fields each has.
type input struct {
	Input    string    `json:"input"`
	Version  int       `json:"version,omitzero"`
	Protocol string    `json:"protocol,omitzero"`
	Node     spec.Node `json:"node,omitzero"`
	Role     string    `json:"role,omitzero"`
	Starts   int       `json:"starts,omitzero"`
	From     spec.Node `json:"from,omitzero"`
	Message  document  `json:"message,omitzero"`
	Timer    string    `json:"timer,omitzero"`

	Accounts balances   `json:"accounts,omitzero"`
	Log      []document `json:"log,omitzero"`

	Request      request       `json:"request,omitzero"`
	Transactions []transaction `json:"transactions,omitzero"`
	Edges        []edge        `json:"edges,omitzero"`
}

type balances map[string]int64

// answer is a line from the program.
type answer struct {
	Effects   []effect `json:"effects"`
	Balances  balances `json:"balances"`
	Tolerates []string `json:"tolerates"`
	Reads     bool     `json:"reads"`
}

// effect has just one of its first seven fields.
type effect struct {
	Force       document                   `json:"force"`
	Append      document                   `json:"append"`
	Send        document                   `json:"send"`
	SetTimer    string                     `json:"set_timer"`
	CancelTimer string                     `json:"cancel_timer"`
	Emit        map[string]json.RawMessage `json:"emit"`
	Kill        spec.Txn                   `json:"kill"`

	To      spec.Node `json:"to"`
	AfterMS *float64  `json:"after_ms"`
}

const longestTimer = time.Hour

func (e effect) after() time.Duration { return time.Duration(*e.AfterMS * float64(time.Millisecond)) }

func (e effect) validate() error {
	kinds := 0
	for _, given := range []bool{e.Force != "", e.Append != "", e.Send != "", e.SetTimer != "", e.CancelTimer != "", e.Emit != nil, e.Kill != ""} {
		if given {
			kinds++
		}
	}
	switch {
	case kinds != 1:
		return errors.New("it must have just one of force, append, send, set_timer, cancel_timer, emit and kill")
	case (e.Send != "") != (e.To != ""):
		return errors.New(`"send" and "to" go together`)
	case (e.SetTimer != "") != (e.AfterMS != nil):
		return errors.New(`"set_timer" and "after_ms" go together`)
	case e.AfterMS != nil && (*e.AfterMS < 0 || *e.AfterMS > float64(longestTimer.Milliseconds())):
		return fmt.Errorf(`"after_ms" must be from 0 to %d`, longestTimer.Milliseconds())
	}
	return nil
}

// event reads what is emitted as an event of the node.
func (e effect) event(node spec.Node) (spec.Event, error) {
	e.Emit["node"], _ = json.Marshal(node)
	line, err := json.Marshal(e.Emit)
	if err != nil {
		return spec.Event{}, err
	}
	return eventlog.ParseEvent(line)
}

func parseAnswer(line []byte) (answer, error) {
	var a answer
	if line[0] != '{' {
		return a, errors.New("it is no JSON object; print anything else on standard error")
	}
	decoder := json.NewDecoder(bytes.NewReader(line))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&a); err != nil {
		return a, err
	}
	if decoder.InputOffset() != int64(len(line)) {
		return a, errors.New("there is more after the JSON object")
	}
	for i, e := range a.Effects {
		if err := e.validate(); err != nil {
			return a, fmt.Errorf("effect %d: %w", i+1, err)
		}
	}
	return a, nil
}

var faultsByName = map[string]fuzz.Faults{
	"loss": fuzz.Loss, "repeats": fuzz.Repeats, "reordering": fuzz.Reordering,
	"partitions": fuzz.Partitions, "crashes": fuzz.Crashes,
}

func (a answer) faults() (fuzz.Faults, error) {
	if a.Tolerates == nil {
		return fuzz.AllFaults, nil
	}
	faults := fuzz.NoFaults
	for _, name := range a.Tolerates {
		if faultsByName[name] == 0 {
			return 0, fmt.Errorf(`"tolerates" has %q, which is none of %v`, name, slices.Sorted(maps.Keys(faultsByName)))
		}
		faults |= faultsByName[name]
	}
	return faults, nil
}
