// Package registers looks for an order of transactions on registers by local search.
//
// Every transaction has a point in time, within its interval, and the points give an order. A read
// is violated if the write before it has another value. The search moves one transaction near a
// violated read at a time, to a point drawn with a strong preference for few violations. Unlike a
// search that goes forward in time, it can change an early choice without undoing the later ones, and
// choices on unrelated registers don't multiply.
package registers

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"
	"sort"

	"github.com/lockstep/lockstep/linearize/internal/search"
)

// A violated read costs its weight, which starts at 1 and grows each time that the search looks at it.
// So a read that stays violated comes to be worth an Indeterminate transaction, or another violation.
const (
	weightStep, maxWeight = 0.02, 3
	useCost               = 0.7 // of an Indeterminate transaction that takes effect
	temperature           = 0.15
)

// Access is what a transaction does to one register, as others see it.
type Access struct {
	Register int32
	// It finds Expected there if it Reads, and leaves Written there if it Writes.
	Expected, Written uint32
	Reads, Writes     bool
}

// link is an Access in its register's list, which is in order of time.
type link struct {
	Access
	txn            int32
	previous, next int32
	// weight is the cost of its read being violated. It grows while the read stays so.
	weight           float32
	violated, listed bool
}

type txn struct {
	// Its point may be from earliest to just before latest.
	earliest, latest float64
	point            float64
	links            [2]int32 // a range
	required, placed bool
}

// absent is the point of a transaction that does not take effect.
var absent = math.Inf(-1)

// repairer is the state of the search. The first two links for each register are the ends of its
// list, of which the first writes its initial value. They belong to two transactions after the real ones.
type repairer struct {
	txns  []txn
	links []link
	// anchors lists the links of Required transactions for each register, and indeterminate those of the
	// others that write each value. Both are in order of call.
	anchors       [][]int32
	indeterminate map[Access][]int32
	violations    []int32
	random        *rand.Rand
	guard         *search.Guard

	steps   int
	slots   []slot
	cursors []cursor
}

// Heuristic returns the search for ops, given each register's first value.
func Heuristic[T any](ops []search.Op[T], accesses func(T) []Access, initial []uint32, guard *search.Guard) search.Heuristic {
	r := &repairer{
		txns: make([]txn, len(ops), len(ops)+2), anchors: make([][]int32, len(initial)), indeterminate: map[Access][]int32{},
		random: rand.New(rand.NewPCG(1, 1)), guard: guard,
	}
	r.txns = append(r.txns, txn{point: math.Inf(-1), required: true}, txn{point: math.Inf(1), required: true})
	for register, value := range initial {
		head := int32(len(r.links))
		r.links = append(r.links,
			link{Register: int32(register), Written: value, Writes: true, txn: int32(len(ops)), next: head + 1},
			link{Register: int32(register), Writes: true, txn: int32(len(ops) + 1), previous: head})
	}
	var required []int32
	for i := range ops {
		op, t := &ops[i], &r.txns[i]
		*t = txn{earliest: float64(op.Call), latest: float64(op.Return) + 1, point: absent, required: op.Need == search.Required}
		t.links[0] = int32(len(r.links))
		for _, a := range accesses(op.Value) {
			id := int32(len(r.links))
			r.links = append(r.links, link{Access: a, txn: int32(i), weight: 1})
			if key := (Access{Register: a.Register, Written: a.Written}); t.required {
				r.anchors[a.Register] = append(r.anchors[a.Register], id)
			} else if a.Writes {
				r.indeterminate[key] = append(r.indeterminate[key], id)
			}
		}
		if t.links[1] = int32(len(r.links)); t.required {
			t.point, required = t.earliest+(t.latest-t.earliest)*(0.4+0.2*r.random.Float64()), append(required, int32(i))
		}
	}
	r.sortByPoint(required)
	for _, i := range required {
		r.txns[i].placed = true
		for id := r.txns[i].links[0]; id < r.txns[i].links[1]; id++ {
			r.insertAfter(id, r.links[2*r.links[id].Register+1].previous)
		}
	}
	for register := range initial {
		var held uint32
		for id := int32(2 * register); id != int32(2*register+1); id = r.links[id].next {
			if r.judge(id, held); r.links[id].Writes {
				held = r.links[id].Written
			}
		}
	}
	return r.run
}

func (r *repairer) sortByPoint(txns []int32) {
	slices.SortFunc(txns, func(a, b int32) int { return cmp.Compare(r.txns[a].point, r.txns[b].point) })
}

func (r *repairer) run(steps int) search.Guess {
	const stepsPerSearchStep = 3
	for end := r.steps + stepsPerSearchStep*steps; r.steps < end && len(r.violations) > 0 && !r.guard.Stopped(); {
		k := r.random.IntN(len(r.violations))
		read := &r.links[r.violations[k]]
		if !read.violated {
			read.listed = false
			r.violations[k] = r.violations[len(r.violations)-1]
			r.violations = r.violations[:len(r.violations)-1]
			continue
		}
		r.steps++
		read.weight += weightStep
		r.repair(r.violations[k])
	}
	worst := int32(-1)
	for _, id := range r.violations {
		if l := &r.links[id]; l.violated && r.txns[l.txn].required && (worst < 0 || l.weight > r.links[worst].weight) {
			worst = id
		}
	}
	if worst >= 0 {
		return search.Guess{Suspects: []int32{r.links[worst].txn}}
	}
	var order []int32
	for i := range r.txns {
		if r.txns[i].placed {
			order = append(order, int32(i))
		}
	}
	r.sortByPoint(order)
	return search.Guess{Order: order}
}

func (r *repairer) pointOf(id int32) float64 { return r.txns[r.links[id].txn].point }

// repair moves one transaction that may have to do with a violated read.
func (r *repairer) repair(read int32) {
	var id int32
	switch draw := r.random.IntN(8); {
	case draw < 1:
		id = read
	case draw < 2:
		id = r.writeBefore(read)
	case draw < 3:
		id = r.indeterminateSource(read)
	case draw < 5:
		id = r.neighbour(read)
	default:
		// What keeps a neighbour from moving is often on another of its registers.
		if id = r.neighbour(read); id >= 0 {
			if links := r.txns[r.links[id].txn].links; links[0] < links[1] {
				id = r.neighbour(links[0] + r.random.Int32N(links[1]-links[0]))
			}
		}
	}
	if id >= int32(2*len(r.anchors)) {
		r.resample(r.links[id].txn, read)
	}
}

// neighbour returns a link that is more likely the closer it is to id in their list.
func (r *repairer) neighbour(id int32) int32 {
	forward := r.random.IntN(2) == 0
	for ends := int32(2 * len(r.anchors)); id >= ends; {
		if forward {
			id = r.links[id].next
		} else {
			id = r.links[id].previous
		}
		if r.random.IntN(3) == 0 {
			break
		}
	}
	return id
}

func (r *repairer) writeBefore(id int32) int32 {
	for id = r.links[id].previous; !r.links[id].Writes; {
		id = r.links[id].previous
	}
	return id
}

// indeterminateSource returns a write of what a read expects, or -1. Half the time it is
// one of the latest, since most take effect soon or never.
func (r *repairer) indeterminateSource(read int32) int32 {
	const latest = 3
	list := r.indeterminate[Access{Register: r.links[read].Register, Written: r.links[read].Expected}]
	list = r.calledBy(list, r.pointOf(read))
	if len(list) == 0 {
		return -1
	}
	if len(list) > latest && r.random.IntN(2) == 0 {
		list = list[len(list)-latest:]
	}
	return list[r.random.IntN(len(list))]
}

func (r *repairer) calledBy(links []int32, point float64) []int32 {
	return links[:sort.Search(len(links), func(k int) bool { return r.txns[r.links[links[k]].txn].earliest > point })]
}

func (r *repairer) insertAfter(id, previous int32) {
	next := r.links[previous].next
	r.links[id].previous, r.links[id].next = previous, next
	r.links[previous].next, r.links[next].previous = id, id
}

// judge notes whether a link's read is violated, given what its register holds.
func (r *repairer) judge(id int32, held uint32) {
	l := &r.links[id]
	if l.violated = l.Reads && l.Expected != held; l.violated && !l.listed {
		l.listed, r.violations = true, append(r.violations, id)
	}
}

// judgeAfter judges the reads that follow a link, up to the next write.
func (r *repairer) judgeAfter(id int32, held uint32) {
	for {
		id = r.links[id].next
		if r.judge(id, held); r.links[id].Writes {
			return
		}
	}
}
