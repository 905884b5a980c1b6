package spec

import (
	"encoding/binary"
	"hash/maphash"
	"math"
)

// txnTable finds transactions by name. Those idle for a while are packed into
// the archive, a few dozen bytes each, and come back whole when named again: so
// memory stays small, and a contradiction is seen however late it comes.
type txnTable struct {
	live   []*txn
	byName map[Txn]*txn
	spare  pool[txn]
	// busy is how many the latest sweep left, at line swept.
	busy, swept int
	archive     archive
}

// slack is the fewest transactions that gather between two sweeps.
const slack = 1024

func (tt *txnTable) empty() bool { return len(tt.live) == 0 && len(tt.archive.places) == 0 }

func (tt *txnTable) named(name Txn, line int) *txn {
	t := tt.byName[name]
	if t == nil {
		if tt.byName == nil {
			tt.byName = map[Txn]*txn{}
		}
		t = tt.spare.get()
		*t = txn{name: name, branches: t.branches[:0], holds: t.holds[:0], waits: t.waits[:0]}
		tt.archive.load(t)
		tt.live, tt.byName[name] = append(tt.live, t), t
	}
	t.touched = line
	return t
}

func (tt *txnTable) archiveIdle(line int) {
	if len(tt.live) > tt.busy+max(tt.busy/2, slack) {
		tt.sweep(line)
	}
}

// sweep archives what has no lock, wait or doubt, and has been quiet for the
// later half of the time since the last sweep.
func (tt *txnTable) sweep(line int) {
	recent := (tt.swept + line) / 2
	kept := tt.live[:0]
	for _, t := range tt.live {
		idle := t.touched <= recent && len(t.holds)+len(t.waits) == 0 && t.branchInDoubt() == nil
		if idle && tt.archive.store(t) {
			delete(tt.byName, t.name)
			tt.spare.put(t)
		} else {
			kept = append(kept, t)
		}
	}
	tt.live, tt.busy, tt.swept = kept, len(kept), line
}

func (tt *txnTable) reset() {
	tt.spare = append(tt.spare, tt.live...)
	tt.live, tt.busy, tt.swept, tt.archive = tt.live[:0], 0, 0, archive{}
	clear(tt.byName)
}

// archive holds packed transactions in memory that the collector need not scan.
type archive struct {
	// places is keyed by the hash of a name, or the next free number after it.
	// A place counts units from the start of the first chunk.
	places map[uint32]uint32
	chunks [][]byte
	nodes  []*node
	record []byte
}

const (
	unit          = 4
	chunkSize     = 1 << 18
	unitsPerChunk = chunkSize / unit
)

var hashSeed = maphash.MakeSeed()

// find returns the key of a name, and what follows the name in its record.
func (a *archive) find(name Txn) (key uint32, record packed) {
	for key = uint32(maphash.String(hashSeed, string(name))); ; key++ {
		place, taken := a.places[key]
		if !taken {
			return key, nil
		}
		record = a.chunks[place/unitsPerChunk][place%unitsPerChunk*unit:]
		if size := record.number(); string(record[:size]) == string(name) {
			return key, record[size:]
		}
	}
}

// store reports false if the archive is full.
func (a *archive) store(t *txn) bool {
	if len(a.chunks) > math.MaxUint32/unitsPerChunk {
		return false
	}
	record := a.pack(t)
	last := len(a.chunks) - 1
	if last < 0 || len(a.chunks[last])+len(record) > chunkSize {
		a.chunks = append(a.chunks, make([]byte, 0, chunkSize))
		last++
	}
	if a.places == nil {
		a.places = map[uint32]uint32{}
	}
	key, _ := a.find(t.name)
	a.places[key] = uint32(last*unitsPerChunk + len(a.chunks[last])/unit)
	a.chunks[last] = append(a.chunks[last], record...)
	return true
}

func (a *archive) pack(t *txn) []byte {
	record := append(binary.AppendUvarint(a.record[:0], uint64(len(t.name))), t.name...)
	base := t.touched
	record = binary.AppendUvarint(record, uint64(base))
	record = binary.AppendUvarint(record, t.broken)
	facts := t.facts()
	record = appendFacts(record, facts[:], base)
	record = binary.AppendUvarint(record, uint64(len(t.branches)))
	for i := range t.branches {
		b := &t.branches[i]
		for len(a.nodes) <= b.node.id {
			a.nodes = append(a.nodes, nil)
		}
		a.nodes[b.node.id] = b.node
		facts := b.facts()
		record = appendFacts(binary.AppendUvarint(record, uint64(b.node.id)), facts[:], base)
	}
	record = append(record, make([]byte, -len(record)&(unit-1))...)
	a.record = record
	return record
}

// load fills in t if its name has been archived.
func (a *archive) load(t *txn) {
	if len(a.places) == 0 {
		return
	}
	_, record := a.find(t.name)
	if record == nil {
		return
	}
	base := int(record.number())
	t.broken = record.number()
	facts := t.facts()
	record.readFacts(facts[:], base)
	for range record.number() {
		facts := t.branchAt(a.nodes[record.number()]).facts()
		record.readFacts(facts[:], base)
	}
}

// facts lists what an idle transaction must remember, the commonest first.
func (t *txn) facts() [11]*int {
	return [...]*int{
		&t.begun, &t.committed, &t.decided, &t.toldCommit, &t.forgotten, &t.lastWait,
		&t.aborted, &t.toldAbort, &t.killed, &t.victim, &t.lastWaitOnCycle,
	}
}

func (b *branch) facts() [10]*int {
	return [...]*int{
		&b.listed, &b.consent, &b.prepared, &b.commit, &b.applied, &b.resolved, &b.abort, &b.no, &b.lost, &b.vanished,
	}
}

// appendFacts writes a bit for each fact that is known, then its distance from base.
func appendFacts(record []byte, facts []*int, base int) []byte {
	var known uint64
	for i, fact := range facts {
		if *fact != 0 {
			known |= 1 << i
		}
	}
	record = binary.AppendUvarint(record, known)
	for _, fact := range facts {
		if *fact != 0 {
			record = binary.AppendVarint(record, int64(base-*fact))
		}
	}
	return record
}

// packed is the unread rest of a record.
type packed []byte

func (p *packed) number() uint64 {
	number, size := binary.Uvarint(*p)
	*p = (*p)[size:]
	return number
}

func (p *packed) readFacts(facts []*int, base int) {
	known := p.number()
	for i, fact := range facts {
		if known&(1<<i) != 0 {
			distance, size := binary.Varint(*p)
			*fact, *p = base-int(distance), (*p)[size:]
		}
	}
}
