package tlc

import (
	"maps"
	"slices"
	"testing"

	"github.com/lockstep/lockstep/model/value"
)

func TestEachPartOfAValueIsDefinedOnce(t *testing.T) {
	inner := value.Record(map[string]value.Value{"to": "p1", "text": value.String("<<a}, b"), "ok": value.Bool(true)})
	d := newDefinitions()
	d.define(value.Tuple(inner, value.Function(map[value.Value]value.Value{"p2": inner})))
	const want = `v1 == [ok |-> TRUE, text |-> "<<a}, b", to |-> p1]
v2 == (p2 :> v1)
v3 == <<v1, v2>>
`
	if got := d.text.String(); got != want {
		t.Errorf("got:\n%swant:\n%s", got, want)
	}
	if got := slices.Sorted(maps.Keys(d.symbols)); !slices.Equal(got, []string{"p1", "p2"}) {
		t.Errorf("the model values are %v", got)
	}
}

func TestElementsUndoesSet(t *testing.T) {
	for _, want := range [][]value.Value{nil, {"1"}, {value.String("a, b"), "2", value.Tuple("1", value.Tuple()), value.Set("1", "2")}} {
		if got := elements(value.Set(want...)); !slices.Equal(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
