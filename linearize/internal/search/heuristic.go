package search

// Heuristic looks for an order by means that suit one model, and that may miss it. Each call
// goes on from the last, for about the given number of steps. Nothing that it says is trusted.
type Heuristic func(steps int) Guess

// Guess is what a Heuristic has come to.
type Guess struct {
	// Order, if not nil, should hold every Required operation, as places in ops.
	Order []int32
	// Suspects are otherwise a few Required operations that it could not fit together.
	Suspects []int32
}
