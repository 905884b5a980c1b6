package spec

const (
	FewBranches = fewBranches
	SweepSlack  = sweepSlack
)

var Covers = Mode.covers

func (c *Checker) Unarchived() int { return len(c.txns.live) }
func (c *Checker) Archived() int   { return len(c.txns.archive.places) }
func (c *Checker) Sweep(line int)  { c.txns.sweep(line) }
func (c *Checker) Work() int       { return int(c.search.visits) }
