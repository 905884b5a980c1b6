package bitgraph

import "testing"

func TestOnlyTheVerticesOfACycleAreOnIt(t *testing.T) {
	// 0 leads into the cycle 1, 2, 7, which leads out to 3. 4 waits for itself.
	g := Graph{0: Of(1), 1: Of(2), 2: Of(7), 7: Of(1) | Of(3), 4: Of(4)}
	if got, want := g.OnCycles(^Set(0)), Of(1)|Of(2)|Of(4)|Of(7); got != want {
		t.Errorf("on cycles: %08b, want %08b", got, want)
	}
	if got := g.OnCycles(Of(0) | Of(2)); got != Of(2) {
		t.Errorf("of 0 and 2, on cycles: %08b", got)
	}
	if got, want := g.Reachable(Of(2)|Of(5)), Of(1)|Of(2)|Of(3)|Of(5)|Of(7); got != want {
		t.Errorf("reachable: %08b, want %08b", got, want)
	}
}
