package value

import (
	"maps"
	"strings"
	"testing"
)

// spellings has values as TLC prints them, and as a model would make them.
var spellings = map[string]Value{
	"TRUE":                           Bool(true),
	"-12":                            Int(-12),
	"p1":                             Symbol("p1"),
	`"a \"b\" \\ \n }"`:              String("a \"b\" \\ \n }"),
	"{}":                             Set(),
	"{10, 9, 2}":                     Set(Int(2), Int(9), Int(10)),
	"-1..1":                          Set(Int(1), Int(0), Int(-1)),
	"<< >>":                          Function(nil),
	"<<<<1>>, <<>>>>":                Tuple(Tuple(Int(1)), Tuple()),
	"[ b |-> 1,\n   a |-> {x} ]":     Record(map[string]Value{"a": Set("x"), "b": Int(1)}),
	"(2 :> b @@ 1 :> a)":             Tuple("a", "b"),
	"(0 :> a @@ 1 :> b)":             Function(map[Value]Value{Int(1): "b", Int(0): "a"}),
	`("k" :> 1)`:                     Record(map[string]Value{"k": Int(1)}),
	"( <<q>> :> 2 @@\n <<p>> :> 1 )": Function(map[Value]Value{Tuple("p"): Int(1), Tuple("q"): Int(2)}),
}

func TestTLCsSpellingBecomesTheCanonicalOne(t *testing.T) {
	for text, want := range spellings {
		for _, state := range []string{"x = " + text, `/\ y = 0` + "\n" + `/\ x = ` + text + "\n"} {
			if got, err := ParseState(state); err != nil || got["x"] != want {
				t.Errorf("%q: got %v, %v; want x = %s", state, got, err, want)
			}
		}
	}
}

func TestValuesThatDifferAreSpelledApart(t *testing.T) {
	seen := map[Value]bool{}
	for _, v := range []Value{
		Int(1), String("1"), Symbol("a"), String("a"), Set(), Tuple(), Set(Int(1)), Tuple(Int(1)), Set(Set()),
		Tuple("a", "b"), Tuple("b", "a"), Tuple(String("a, b")), Tuple(String("a"), String("b")),
		Function(map[Value]Value{"a": Int(1)}), Function(map[Value]Value{String("a"): Int(1)}), Function(map[Value]Value{Int(2): Int(1)}),
	} {
		if seen[v] {
			t.Errorf("two values are spelled %s", v)
		}
		seen[v] = true
	}
}

func TestWhatIsNoStateIsRefused(t *testing.T) {
	for text, want := range map[string]string{
		"":                                   "a name",
		"x = {1, 2":                          "expected ,",
		"x = <<1>> y = 2":                    `expected /\`,
		`x = "open`:                          "a string",
		"x = SUBSET {1}":                     `expected /\`,
		"x = 1..99999999":                    "an interval of at most",
		"x = " + strings.Repeat("{", 100000): "levels of nesting",
	} {
		if _, err := ParseState(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.20q: got %v, want %q", text, err, want)
		}
	}
}

func FuzzRespellingIsStable(f *testing.F) {
	for text := range spellings {
		f.Add("x = " + text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		state, err := ParseState(text)
		if err != nil {
			return
		}
		if again, err := ParseState(state.String()); err != nil || !maps.Equal(state, again) {
			t.Errorf("%v is read back as %v, %v", state, again, err)
		}
	})
}
