package search

type action uint8

const (
	place              action = iota // put op next in the order
	leaveOut                         // leave the returning operation out of the order
	makePlan                         // ask the planner, with op as an index into planAttempts
	offerOthers                      // queue the open operations that were not first choices
	offerRecent                      // queue the Indeterminate operations that were called recently
	offerIndeterminate               // queue the Indeterminate operations
)

// task is something left to try at a node.
type task struct {
	node, op int32
	below    int32 // the next task of the same cost, counted from 1
	action   action
}

// queue is a bucket queue that returns the task of least cost, and among those the newest.
// A task's cost is the number of events still ahead of it, plus a penalty for each Indeterminate
// operation used on the way. So the search runs depth first, but backs up a little before it
// uses up an operation that a later read may need.
type queue struct {
	tasks []task
	top   []int32 // by cost
	free  int32
	least int
}

func (q *queue) reset() {
	q.tasks, q.top, q.free, q.least = q.tasks[:0], q.top[:0], 0, 0
}

func (q *queue) push(cost int, t task) {
	if cost >= len(q.top) {
		q.top = append(q.top, make([]int32, cost+1-len(q.top))...)
	}
	id := q.free
	if id == 0 {
		q.tasks = append(q.tasks, task{})
		id = int32(len(q.tasks))
	}
	t.below = q.top[cost]
	q.free, q.tasks[id-1] = q.tasks[id-1].below, t
	q.top[cost], q.least = id, min(q.least, cost)
}

func (q *queue) pop() (t task, cost int, ok bool) {
	for ; q.least < len(q.top); q.least++ {
		if id := q.top[q.least]; id != 0 {
			t = q.tasks[id-1]
			q.top[q.least], q.tasks[id-1].below, q.free = t.below, q.free, id
			return t, q.least, true
		}
	}
	return task{}, 0, false
}
