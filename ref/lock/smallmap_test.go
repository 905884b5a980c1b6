package lock

import (
	"maps"
	"math/rand/v2"
	"reflect"
	"testing"
)

// The explorer tells states apart by their layout, so it must not show the past.
func TestASmallMapIsLaidOutByItsContentsAlone(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	var got smallMap[int, int]
	want := map[int]int{}
	for range 1000 {
		key, value := random.IntN(3), random.IntN(3)
		if value == 0 {
			got.delete(key)
			delete(want, key)
		} else {
			got.set(key, value)
			want[key] = value
		}
		var fresh smallMap[int, int]
		for key, value := range want {
			fresh.set(key, value)
		}
		if !maps.Equal(maps.Collect(got.all), want) || got.len() != len(want) || got.get(key) != value || !reflect.DeepEqual(got, fresh) {
			t.Fatalf("got %+v, want %v", got, want)
		}
	}
}
