package isolation_test

import (
	"context"
	"fmt"

	"github.com/lockstep/lockstep/isolation"
)

// A reader runs while another transaction commits on two servers, and finds it on only one of them.
func ExampleCheck() {
	type op = isolation.Op[string, int]
	history := []isolation.Txn[string, int]{
		{Process: 0, Call: 0, Return: 10, Status: isolation.OK, Ops: []op{isolation.Append("x", 1), isolation.Append("y", 1)}},
		{Process: 1, Call: 5, Return: 8, Status: isolation.OK, Ops: []op{isolation.ReadList("x", []int{1}), isolation.ReadList("y", []int{})}},
	}
	result, err := isolation.Check(context.Background(), history, isolation.Options{Level: isolation.SnapshotIsolation})
	if err != nil {
		panic(err)
	}
	fmt.Println(result.Verdict)
	for _, anomaly := range result.Anomalies {
		fmt.Printf("%s: %s\n", anomaly.Rule, anomaly.Message)
		for _, edge := range anomaly.Cycle {
			fmt.Println(edge)
		}
	}
	fmt.Println(result.Holds())
	// Output:
	// invalid
	// G-single: T2 saw only part of T1: it saw the append to key "x", but not the one to key "y"
	// T1 -wr-> T2  T2 read [1] from key "x", which shows T1's append of 1
	// T2 -rw-> T1  T2 read [] from key "y", without T1's append of 1
	// strongest level that holds: read-committed
}
