package tlc

import (
	"slices"
	"testing"
)

func TestOnlyWhatImpliesNextIsADisjunct(t *testing.T) {
	const code = `
Work    == \/ Send \/ Receive
           \/ Guarded
Guarded == Ready /\ (Hidden \/ AlsoHidden \/ Last)
Implied == Premise \/ Other \/ Third => Conclusion
Next    == Work \/ Implied \/ \E p \in P : Step(p) \/ Inner
Unused  == Spare
`
	if got, want := disjuncts(code, "Next"), []string{"Work", "Send", "Receive", "Guarded", "Implied"}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
