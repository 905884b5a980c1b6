package spec

// Counts tallies what a Checker has seen.
type Counts struct {
	Events    int `json:"events"`
	Commits   int `json:"commits"`
	Aborts    int `json:"aborts"`
	Deadlocks int `json:"deadlocks"`
	Victims   int `json:"victims"`
	Stale     int `json:"stale"`
	Innocent  int `json:"innocent"`
}

// Checker judges one history as it streams by. The zero value is ready.
type Checker struct {
	counts     Counts
	violations []Violation
}

// Observe takes the next event. Lines start at 1 and rise.
func (c *Checker) Observe(_ Event, _ int) { c.counts.Events++ }

// Violations lists the rules broken so far.
func (c *Checker) Violations() []Violation { return c.violations }

// Verdict judges the events so far.
func (c *Checker) Verdict() Verdict { return Undecided }

// Counts tallies the events so far.
func (c *Checker) Counts() Counts { return c.counts }

// Graph is the wait-for graph now.
func (c *Checker) Graph() Graph { return nil }

// Reset readies the Checker for another history, keeping its memory.
func (c *Checker) Reset() { *c = Checker{} }

// Check judges a whole history, whose first event is line 1.
func Check(events []Event) *Checker {
	checker := new(Checker)
	for i, event := range events {
		checker.Observe(event, i+1)
	}
	return checker
}
