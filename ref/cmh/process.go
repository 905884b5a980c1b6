package cmh

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/spec"
)

// Process is a process of the two algorithms of 1983, in packages static and or.
// It lives on one site, which acts for it.
type Process struct {
	Name spec.Txn
	Site spec.Node
}

func (p Process) String() string { return string(p.Name) }

// Wait is how a running process tells its own site that it now waits for others.
// With none, it runs on.
type Wait struct {
	Process Process
	For     []Process
}

// Set returns those waited for, in order and with no repeats.
func (w Wait) Set() []Process {
	return slices.Compact(slices.SortedFunc(slices.Values(w.For), func(a, b Process) int {
		return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.Site, b.Site))
	}))
}

func (w Wait) String() string {
	if len(w.For) == 0 {
		return fmt.Sprintf("%v RUNS", w.Process)
	}
	names := make([]string, len(w.For))
	for i, other := range w.For {
		names[i] = other.String()
	}
	return fmt.Sprintf("%v WAITS FOR %s", w.Process, strings.Join(names, ", "))
}
