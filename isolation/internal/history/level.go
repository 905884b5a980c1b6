package history

// Visibility says what a transaction's reads may see. Each is stricter than the one before.
type Visibility uint8

// The visibilities.
const (
	Uncommitted Visibility = iota // anything that was written
	Committed                     // for each read, the result of some earlier transaction
	Atomic                        // all of an earlier transaction, or none of it
	Snapshot                      // one prefix of the order, which holds every earlier writer of the keys written
	Serial                        // all the earlier transactions
)

// Precedence says which finished transactions a new one must see. Each is stricter than the one before.
type Precedence uint8

// The precedences.
const (
	Unordered Precedence = iota // none
	Session                     // those of its own process
	Realtime                    // all
)

// Level is an isolation level. Only Snapshot and Serial go with a precedence other than Unordered.
type Level struct {
	Visibility Visibility
	Precedence Precedence
}

// Implies reports whether every history that satisfies l satisfies other.
func (l Level) Implies(other Level) bool {
	return l.Visibility >= other.Visibility && l.Precedence >= other.Precedence
}

// Order is the evidence that a history satisfies a level.
type Order struct {
	// Commits lists the transactions that committed, in order.
	Commits []int32
	// Snapshots has, for each entry of Commits, the number of commits in the
	// transaction's snapshot. It is nil unless the visibility is Snapshot.
	Snapshots []int32
}
