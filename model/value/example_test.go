package value_test

import (
	"fmt"

	"github.com/lockstep/lockstep/model/value"
)

func ExampleParseState() {
	fromTLC, _ := value.ParseState(`/\ voters = 1..2 /\ phase = (2 :> "done" @@ 1 :> "idle")`)
	fromGo := value.State{
		"phase":  value.Tuple(value.String("idle"), value.String("done")),
		"voters": value.Set(value.Int(2), value.Int(1)),
	}
	fmt.Println(fromTLC)
	fmt.Println(fromTLC.String() == fromGo.String())
	// Output:
	// /\ phase = <<"idle", "done">>
	// /\ voters = {1, 2}
	// true
}
