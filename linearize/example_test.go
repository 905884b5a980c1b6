package linearize_test

import (
	"context"
	"fmt"
	"log"
	"strings"

	"github.com/lockstep/lockstep/linearize"
)

func ExampleRead() {
	const file = `0 :invoke :write 1
0 :ok :write 1
0 :invoke :write 4
1 :invoke :read nil
1 :ok :read 3
`
	ctx := context.Background()
	history, err := linearize.Read(ctx, strings.NewReader(file), linearize.ReadOptions{})
	if err != nil {
		log.Fatal(err)
	}
	result := history.Check(ctx, linearize.Options{})
	fmt.Println(history.Workload, result.Verdict)
	fmt.Println(result.Violations[0].Message)
	// Output:
	// cas-register invalid
	// the read on line 5 saw 3, but only 1 or 4 was possible
}

// A counter that hands out tickets. A request that timed out may have used one up.
func ExampleCheck() {
	counter := linearize.Model[int, int]{
		Step: func(next, ticket int, status linearize.Status) (int, bool) {
			return next + 1, status == linearize.Info || ticket == next
		},
		Describe: func(ticket int) string { return fmt.Sprint("ticket ", ticket) },
	}
	history := []linearize.Op[int]{
		{Process: 0, Call: 1, Return: 2, Status: linearize.OK, Value: 0},
		{Process: 1, Call: 3, Status: linearize.Info},
		{Process: 0, Call: 4, Return: 5, Status: linearize.OK, Value: 2},
	}
	fmt.Println(linearize.Check(context.Background(), counter, history, linearize.Options{}).Verdict)

	history[2].Value = 3
	fmt.Println(linearize.Check(context.Background(), counter, history, linearize.Options{}).Violations[0].Message)
	// Output:
	// valid
	// ticket 3 by process 0 at time 5 is not allowed when the state is 0, 1 or 2, and no other was possible
}
