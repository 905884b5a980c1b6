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
	// busy is how many transactions the latest sweep left, and swept is its line.
	busy, swept int
	archive     archive
}

// sweepSlack is the fewest transactions that gather between two sweeps.
const sweepSlack = 1024

func (tt *txnTable) empty() bool { return len(tt.live) == 0 && len(tt.archive.places) == 0 }

func (tt *txnTable) named(name Txn, line int) *txn {
	t := tt.byName[name]
	if t == nil {
		if tt.byName == nil {
			tt.byName = map[Txn]*txn{}
		}
		t = tt.spare.get()
		*t = txn{name: name, branches: t.branches[:0], holds: t.holds[:0], waits: t.waits[:0], unguarded: t.unguarded[:0]}
		tt.archive.load(t)
		tt.live, tt.byName[name] = append(tt.live, t), t
	}
	t.touched = line
	return t
}

func (tt *txnTable) archiveIdle(line int) {
	if len(tt.live) > tt.busy+max(tt.busy/2, sweepSlack) {
		tt.sweep(line)
	}
}

// sweep archives the idle transactions that no line has named in the later half
// of the time since the last sweep.
func (tt *txnTable) sweep(line int) {
	recent := (tt.swept + line) / 2
	kept := tt.live[:0]
	for _, t := range tt.live {
		if t.touched <= recent && t.isIdle() && tt.archive.store(t) {
			delete(tt.byName, t.name)
			tt.spare.put(t)
		} else {
			kept = append(kept, t)
		}
	}
	tt.live, tt.busy, tt.swept = kept, len(kept), line
}

func (t *txn) isIdle() bool {
	if len(t.holds)+len(t.waits)+len(t.unguarded) > 0 {
		return false
	}
	for i := range t.branches {
		if b := &t.branches[i]; b.inDoubt != 0 || t.hasVanished(b) {
			return false
		}
	}
	return true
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
	record = binary.AppendUvarint(record, uint64(t.flags))
	facts := t.facts()
	record = appendFacts(record, facts[:], base)
	record = binary.AppendUvarint(record, uint64(len(t.branches)))
	for i := range t.branches {
		b := &t.branches[i]
		record = binary.AppendUvarint(record, a.numberOf(b.node))
		record = binary.AppendUvarint(record, a.numberOf(b.parent))
		record = binary.AppendUvarint(record, uint64(b.flags))
		facts := b.facts()
		record = appendFacts(record, facts[:], base)
	}
	record = append(record, make([]byte, -len(record)&(unit-1))...)
	a.record = record
	return record
}

// numberOf returns the index of a node in a.nodes, where 0 stands for nil.
func (a *archive) numberOf(n *node) uint64 {
	if n == nil {
		return 0
	}
	for len(a.nodes) <= n.id+1 {
		a.nodes = append(a.nodes, nil)
	}
	a.nodes[n.id+1] = n
	return uint64(n.id + 1)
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
	t.flags = flags(record.number())
	facts := t.facts()
	record.readFacts(facts[:], base)
	for range record.number() {
		b := t.branchAt(a.nodes[record.number()])
		b.parent = a.nodes[record.number()]
		b.flags = flags(record.number())
		facts := b.facts()
		record.readFacts(facts[:], base)
	}
}

// facts lists what an idle transaction must remember, the commonest first.
func (t *txn) facts() [15]*int {
	return [...]*int{
		&t.begun, &t.committed, &t.decided, &t.toldCommit, &t.forgotten, &t.lastWait,
		&t.aborted, &t.toldAbort, &t.killed, &t.victim, &t.lastWaitOnCycle,
		&t.earlierCommit, &t.earlierAbort, &t.mayBeRetry, &t.resumed,
	}
}

func (b *branch) facts() [16]*int {
	return [...]*int{
		&b.listed, &b.consent, &b.voted, &b.prepared, &b.commit, &b.applied, &b.resolved,
		&b.begun, &b.abort, &b.no, &b.lost, &b.vanished, &b.forgot, &b.replayed, &b.replayedSince,
		&b.ambiguousCommit,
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
