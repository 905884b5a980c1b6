package search

import "testing"

func TestReplayAcceptsOnlyATrueOrder(t *testing.T) {
	staysPositive := Model[int, int]{Step: func(sum, add int) (int, bool) { return sum + add, sum+add >= 0 }}
	ops := []Op[int]{
		{Call: 0, Return: 1, Value: 1},
		{Call: 1, Return: 3, Value: -1},
		{Call: 2, Return: Never, Need: Indeterminate, Value: 1},
	}
	for name, c := range map[string]struct {
		order []int32
		want  bool
	}{
		"all":               {[]int32{0, 2, 1}, true},
		"without the spare": {[]int32{0, 1}, true},
		"one left out":      {[]int32{0}, false},
		"one repeated":      {[]int32{0, 2, 2, 1}, false},
		"against the clock": {[]int32{2, 0, 1}, false},
		"against the model": {[]int32{1, 0}, false},
	} {
		if got := staysPositive.Replays(ops, c.order); got != c.want {
			t.Errorf("%s: got %v", name, got)
		}
	}
}
