package model

import (
	"fmt"
	"math"
	"runtime"
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/lockstep/lockstep/internal/base/memory"
)

// stateID is a state's index in the store. No state has index 0.
type stateID uint32

// span is the ids from first up to, but without, end.
type span struct{ first, end stateID }

const (
	// blockSize is how many ids a worker takes at a time, so that workers share
	// no counter and no cache line as they add states.
	blockSize = 1024
	// bucketSize slots lie in one cache line, and are compared without a branch.
	bucketSize = 4
	maxLoad    = 0.7
	minSlots   = 2 * blockSize
	maxSlots   = min(1<<32, math.MaxInt&^(bucketSize-1))
	// blocksPerCheck is how many blocks of ids are handed out between two checks of the
	// memory limit.
	blocksPerCheck = 32
)

// store is the exact set of states seen. The states are kept in an array in order of
// discovery, which doubles as the queue of the search. An open-addressing hash table
// indexes them: a slot holds a hash in its high bits and an id in its low bits, or 0.
// Slots are ordered by hash, so the table can be rehashed in one pass without reading any
// state.
type store[S comparable] struct {
	hasher[S]
	slots   region[uint64]
	states  region[S]
	parents region[stateID]
	guard   memory.Guard

	// growing is held for reading by every worker at work.
	growing  sync.RWMutex
	reserved atomic.Int64
}

func newStore[S comparable](memoryLimit uint64) *store[S] {
	s := &store[S]{hasher: newHasher[S](), guard: newGuard(memoryLimit)}
	s.reserved.Store(1)
	s.slots.items = make([]uint64, minSlots)
	s.states.items = make([]S, capacity(minSlots))
	s.parents.items = make([]stateID, capacity(minSlots))
	return s
}

func capacity(slots int) int { return int(float64(slots) * maxLoad) }

// home is the first slot of a hash's bucket, where probing starts.
func home(hash uint32, slots []uint64) int {
	return int(uint64(hash)*uint64(len(slots))>>32) &^ (bucketSize - 1)
}

func following(i int, slots []uint64) int {
	if i+1 == len(slots) {
		return 0
	}
	return i + 1
}

// lookup asks the store for the id of the state that a step leads to.
type lookup struct {
	// edge is the step's index in its batch.
	edge uint32
	hash uint32
	id   stateID
}

// lookUpBatch finds the ids of the states that are in their home bucket, as most are, and
// leaves the other ids 0. Cache misses and mispredicted branches dominate the cost of a
// search, so it makes several short, nearly branch-free passes over the batch, in which
// the misses overlap.
func (s *store[S]) lookUpBatch(edges []edge[S], lookups []lookup) {
	matchHashes(s.slots.items, lookups)
	states := s.states.items
	for i := range lookups {
		l := &lookups[i]
		l.id *= stateID(oneIf(s.equal(&states[l.id], &edges[l.edge].to)))
	}
}

func matchHashes(slots []uint64, lookups []lookup) {
	for i := range lookups {
		// Go has no prefetch, but keeps an atomic load whose result is unused.
		atomic.LoadUint64(&slots[home(lookups[i].hash, slots)])
	}
	for i := range lookups {
		l := &lookups[i]
		bucket := (*[bucketSize]uint64)(slots[home(l.hash, slots):])
		// Removing the hash leaves a bare id only in a slot that has this hash.
		tag := uint64(l.hash) << 32
		least := min(
			atomic.LoadUint64(&bucket[0])^tag, atomic.LoadUint64(&bucket[1])^tag,
			atomic.LoadUint64(&bucket[2])^tag, atomic.LoadUint64(&bucket[3])^tag)
		if least > math.MaxUint32 {
			least = 0
		}
		l.id = stateID(least)
	}
}

// find returns a state's id, or else 0 and the free slot where it belongs.
func (s *store[S]) find(state *S, hash uint32) (stateID, *uint64) {
	slots := s.slots.items
	for i := home(hash, slots); ; i = following(i, slots) {
		slot := atomic.LoadUint64(&slots[i])
		if slot == 0 {
			return 0, &slots[i]
		}
		if uint32(slot>>32) == hash && s.equal(&s.states.items[stateID(slot)], state) {
			return stateID(slot), nil
		}
	}
}

// claim puts a state in the slot that find gave, under an id that the caller has
// reserved. It fails if another worker took the slot first.
func (s *store[S]) claim(slot *uint64, state *S, hash uint32, id, parent stateID) bool {
	s.states.items[id], s.parents.items[id] = *state, parent
	return atomic.CompareAndSwapUint64(slot, 0, uint64(hash)<<32|uint64(id))
}

// reserve hands out a block of ids. The caller holds growing for reading. The store may
// grow during the call, so the caller must not keep pointers into it.
func (s *store[S]) reserve() (span, error) {
	end := s.reserved.Add(blockSize)
	block := span{stateID(end - blockSize), stateID(end)}
	if end > int64(len(s.parents.items)) {
		s.growing.RUnlock()
		defer s.growing.RLock()
		s.growing.Lock()
		defer s.growing.Unlock()
		for end > int64(len(s.parents.items)) {
			if err := s.grow(); err != nil {
				return span{}, err
			}
		}
	}
	if end/blockSize%blocksPerCheck == 0 {
		return block, s.checkMemory(0)
	}
	return block, nil
}

func (s *store[S]) offHeap() int64 {
	ids := int(s.reserved.Load())
	return s.slots.offHeap(len(s.slots.items)) + s.states.offHeap(ids) + s.parents.offHeap(ids)
}

// checkMemory fails unless so many more bytes are within the limit.
func (s *store[S]) checkMemory(bytes int64) error {
	return s.guard.Check(s.offHeap() + bytes)
}

// grow doubles the store, or makes it as large as the limit allows.
func (s *store[S]) grow() error {
	var state S
	old, left := int64(len(s.slots.items)), s.guard.Left()
	if old == maxSlots {
		return fmt.Errorf("%w (a search holds at most %d states)", ErrTooLarge, len(s.states.items))
	}
	perSlot := wordSize + maxLoad*float64(unsafe.Sizeof(state)+unsafe.Sizeof(stateID(0)))
	fitsWhenFull := int64(float64(left) / perSlot)
	fitsBesideOld := (left - s.offHeap()) / wordSize
	size := int(min(2*old, maxSlots, fitsWhenFull, fitsBesideOld)) &^ (bucketSize - 1)
	if int64(size) < old+old/16 {
		return s.guard.Exceeded()
	}
	var slots region[uint64]
	if err := slots.grow(size); err != nil {
		return err
	}
	rehash(s.slots.items, slots.items)
	s.slots.free()
	s.slots = slots
	if err := s.states.grow(capacity(size)); err != nil {
		return err
	}
	return s.parents.grow(capacity(size))
}

func rehash(old, slots []uint64) {
	var movers sync.WaitGroup
	share := max(len(old)/runtime.GOMAXPROCS(0)+1, 1<<16)
	for start := 0; start < len(old); start += share {
		movers.Go(func() {
			for _, slot := range old[start:min(start+share, len(old))] {
				if slot == 0 {
					continue
				}
				i := home(uint32(slot>>32), slots)
				for !atomic.CompareAndSwapUint64(&slots[i], 0, slot) {
					i = following(i, slots)
				}
			}
		})
	}
	movers.Wait()
}

func (s *store[S]) free() {
	s.slots.free()
	s.states.free()
	s.parents.free()
}
