package registers

import "math"

// slot is a stretch of time in which every point gives a transaction the same neighbours.
type slot struct {
	from, to float64
	cost     float64
}

// cursor is a place in one register's list, just after the link at.
type cursor struct {
	link, at int32
	held     uint32
	// ifHeld and ifWritten are the weights of the reads from here to the next write that expect what
	// the register holds, and what the link writes.
	ifHeld, ifWritten float64
}

// resample takes a transaction out of the order and puts it back at a point drawn from the Boltzmann
// distribution of the costs. One that is not Required is either left out or put near the read.
func (r *repairer) resample(i, read int32) {
	t := &r.txns[i]
	from, to := r.rangeOf(t, read)
	old := slot{from: t.point, to: t.point}
	r.slots = r.slots[:0]
	if t.placed {
		r.remove(t)
		if old.from < from || old.from >= to {
			r.seek(t, old.from)
			old.cost = r.cost(t)
			r.slots = append(r.slots, old)
		}
	}
	if !t.required {
		r.slots = append(r.slots, slot{from: absent})
	}
	for r.seek(t, from); from < to; {
		first, end := -1, to
		for k := range r.cursors {
			if next := r.pointOf(r.links[r.cursors[k].at].next); next < end {
				first, end = k, next
			}
		}
		if end > from {
			r.slots = append(r.slots, slot{from, end, r.cost(t)})
		}
		if from = end; first >= 0 {
			r.advance(&r.cursors[first])
		}
	}
	r.steps += len(r.slots) / 16
	if chosen := r.draw(); chosen.from != absent {
		t.point = chosen.from + (chosen.to-chosen.from)*r.random.Float64()
		r.place(t)
	}
}

// rangeOf returns the points to try. A transaction that is open for long is tried only
// between the few writes on either side of the read.
func (r *repairer) rangeOf(t *txn, read int32) (from, to float64) {
	const writesAround, longOpen = 2, 1 << 10
	if t.required && t.latest-t.earliest < longOpen {
		return t.earliest, t.latest
	}
	before, after, ends := read, read, int32(2*len(r.anchors))
	for range writesAround {
		if before >= ends {
			before = r.writeBefore(before)
		}
		if after >= ends {
			after = r.links[after].next
		}
	}
	return max(t.earliest, r.pointOf(before)), min(t.latest, r.pointOf(after), r.pointOf(read)+longOpen)
}

func (r *repairer) draw() slot {
	least := math.Inf(1)
	for _, s := range r.slots {
		least = min(least, s.cost)
	}
	var total float64
	for k := range r.slots {
		if excess := (r.slots[k].cost - least) / temperature; excess == 0 {
			total++
		} else if excess < 16 {
			total += math.Exp(-excess)
		}
		r.slots[k].cost = total
	}
	total *= r.random.Float64()
	for _, s := range r.slots {
		if total < s.cost {
			return s
		}
	}
	return r.slots[len(r.slots)-1]
}

// cost is the change in the weight of violated reads, if t goes in at the cursors.
func (r *repairer) cost(t *txn) (cost float64) {
	if !t.required {
		cost = useCost
	}
	for k := range r.cursors {
		c := &r.cursors[k]
		l := &r.links[c.link]
		if l.Reads && l.Expected != c.held {
			cost += l.cost()
		}
		if l.Writes {
			cost += c.ifHeld - c.ifWritten
		}
	}
	return cost
}

func (l *link) cost() float64 { return min(float64(l.weight), maxWeight) }

// seek sets a cursor at the given point for each link of t, which is out of the order.
func (r *repairer) seek(t *txn, point float64) {
	r.cursors = r.cursors[:0]
	for id := t.links[0]; id < t.links[1]; id++ {
		c := cursor{link: id, at: r.locate(t, id, point)}
		c.held = r.links[r.writeBefore(r.links[c.at].next)].Written
		r.weighReads(&c)
		r.cursors = append(r.cursors, c)
	}
}

// locate returns the last link at or before the point, in the list to which id belongs.
func (r *repairer) locate(t *txn, id int32, point float64) int32 {
	at := r.links[id].previous // from before it was taken out
	if !t.required {
		register := r.links[id].Register
		if at = 2 * register; len(r.anchors[register]) > 0 {
			at = r.anchors[register][max(0, len(r.calledBy(r.anchors[register], point))-1)]
		}
	}
	for r.pointOf(at) > point {
		at = r.links[at].previous
	}
	for r.pointOf(r.links[at].next) <= point {
		at = r.links[at].next
	}
	return at
}

func (r *repairer) weighReads(c *cursor) {
	c.ifHeld, c.ifWritten = 0, 0
	for id := c.at; r.links[c.link].Writes; {
		id = r.links[id].next
		if r.weigh(c, id, 1); r.links[id].Writes {
			return
		}
	}
}

func (r *repairer) weigh(c *cursor, id int32, sign float64) {
	l := &r.links[id]
	if l.Reads && l.Expected == c.held {
		c.ifHeld += sign * l.cost()
	}
	if l.Reads && l.Expected == r.links[c.link].Written {
		c.ifWritten += sign * l.cost()
	}
}

func (r *repairer) advance(c *cursor) {
	if c.at = r.links[c.at].next; r.links[c.at].Writes {
		c.held = r.links[c.at].Written
		r.weighReads(c)
	} else {
		r.weigh(c, c.at, -1)
	}
}

func (r *repairer) remove(t *txn) {
	for id := t.links[0]; id < t.links[1]; id++ {
		l := &r.links[id]
		r.links[l.previous].next, r.links[l.next].previous, l.violated = l.next, l.previous, false
		if l.Writes {
			r.judgeAfter(l.previous, r.links[r.writeBefore(id)].Written)
		}
	}
	t.placed = false
}

func (r *repairer) place(t *txn) {
	for id := t.links[0]; id < t.links[1]; id++ {
		r.insertAfter(id, r.locate(t, id, t.point))
		if r.judge(id, r.links[r.writeBefore(id)].Written); r.links[id].Writes {
			r.judgeAfter(id, r.links[id].Written)
		}
	}
	t.placed = true
}
