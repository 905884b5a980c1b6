package engine

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/lockstep/lockstep/spec"
)

// Table describes a table with an integer primary key, small enough for one page.
type Table struct {
	Name string
	Keys []int
	// References names the table of its foreign key, if it has one.
	References string
}

// supremum stands after the last record, so that the last gap has a lock too.
const supremum = math.MaxInt

// index is the keys that a table has now, committed or not.
type index struct {
	name   string
	keys   []int
	parent *index
	// implicit names the inserter of each row that nobody else has asked for yet.
	// Its lock is no more than a mark on the row, and so weighs nothing.
	implicit map[int]*session
}

// seek returns the first key from key on.
func (x *index) seek(key int) int {
	if i, _ := slices.BinarySearch(x.keys, key); i < len(x.keys) {
		return x.keys[i]
	}
	return supremum
}

func (x *index) insert(key int, by *session) {
	i, _ := slices.BinarySearch(x.keys, key)
	x.keys = slices.Insert(x.keys, i, key)
	x.implicit[key] = by
}

func (x *index) remove(key int) {
	i, _ := slices.BinarySearch(x.keys, key)
	x.keys = slices.Delete(x.keys, i, i+1)
	delete(x.implicit, key)
}

func (x *index) tableLock() spec.Lock { return spec.Lock(x.name) }

func (x *index) recordLock(key int) spec.Lock {
	if key == supremum {
		return spec.Lock(x.name + ":end")
	}
	return spec.Lock(x.name + ":" + strconv.Itoa(key))
}

func isTableLock(lock spec.Lock) bool { return !strings.Contains(string(lock), ":") }
