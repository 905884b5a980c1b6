package jepsen

import (
	"testing"
)

func FuzzPlainListAgreesWithTheGeneralScanner(f *testing.F) {
	for _, text := range []string{
		"[[:append 9 7] [:r 1 [1 2, 3]] [:r 2 nil] [:r 3 []]]", "[99999999 100000000]", "[[[[1]]]]", "[1 2.5]", "[1N]", "[nile]",
		"[:a/b]", "[:r[1]]", "[1 ;]\n]", "[: 1]", "[1 2", "[007]", "[1 #_2]", "[:a:b]", "[1]x",
	} {
		f.Add(text, false)
		f.Add(text, true)
	}
	f.Fuzz(func(t *testing.T, text string, json bool) {
		if text == "" || text[0] != '[' {
			return
		}
		fast := scanner{Store: newStore(), text: []byte(text), json: json}
		if !fast.plainList() {
			if fast.pos != 0 || len(fast.tokens) != 1 {
				t.Fatal("it gave up, but changed the scanner")
			}
			return
		}
		// At this depth, the general scanner does not take the fast path.
		general := scanner{Store: newStore(), text: []byte(text), json: json}
		err := general.collection(List, ']', true, MaxDepth-plainDepth)
		if got, want := (Value{fast.Store, 1}), (Value{general.Store, 1}); err != nil || got.String() != want.String() || fast.pos != general.pos {
			t.Fatalf("got %v up to %d, want %v up to %d (%v)", got, fast.pos, want, general.pos, err)
		}
	})
}
