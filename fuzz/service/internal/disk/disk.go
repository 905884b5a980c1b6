// Package disk simulates a file system that a crash can damage.
//
// A process works on an [FS], which is its page cache: it shows every change at
// once, and reports each as an [Op]. The simulator submits those operations to
// the [Disk] later, in order, and may stop before any of them. So a crash can
// fall inside a write or a sync, although neither ever blocks.
package disk

import (
	"fmt"
	"math/rand/v2"
	"slices"
)

// Disk is the state of a file system that outlives a process.
type Disk struct {
	// DropsOnFailedSync makes a sync that fails forget the file's unsynced writes, so that no
	// later sync writes them, as Linux does. Otherwise they may still reach the disk.
	DropsOnFailedSync bool

	durable image
	// unsynced holds the operations that a crash may lose, oldest first.
	unsynced []Op
}

// Damage says what a crash does to the operations that were not synced.
type Damage int

// The kinds of damage, from the simplest.
const (
	// LoseAll loses every unsynced operation.
	LoseAll Damage = iota
	// Tear keeps the operations up to some write, and a part of that write.
	Tear
	// LoseNothing is the death of a process alone. The page cache survives, and
	// a later crash can still lose it.
	LoseNothing
	// Scatter keeps some of the changes to folders, and independently some of the
	// writes to each file. A torn write may end in zeros, and a write over durable
	// bytes may survive although an earlier write to its file is lost.
	Scatter
)

// Dirty reports whether a crash could lose anything.
func (d *Disk) Dirty() bool { return len(d.unsynced) > 0 }

// Submit applies an operation that an FS has reported.
func (d *Disk) Submit(op Op) {
	switch {
	case op.kind == opFailedWrite, op.kind == opFailedSync && !d.DropsOnFailedSync:
	case op.kind == opSyncFile:
		d.persist(func(_ int, pending *Op) bool { return op.Syncs(pending) })
	case op.kind == opSyncFolder:
		needed := d.neededBy(&op)
		d.persist(func(i int, _ *Op) bool { return needed[i] })
	case op.kind == opFailedSync:
		d.unsynced = slices.DeleteFunc(d.unsynced, func(pending Op) bool { return pending.kind == opWrite && pending.file == op.file })
	default:
		d.unsynced = append(d.unsynced, op)
	}
}

// persist makes the chosen operations durable.
func (d *Disk) persist(chosen func(index int, op *Op) bool) {
	rest := d.unsynced[:0]
	for i := range d.unsynced {
		if op := &d.unsynced[i]; chosen(i, op) {
			d.durable.apply(op)
		} else {
			rest = append(rest, *op)
		}
	}
	d.unsynced = rest
}

// neededBy marks the operations that a sync of a folder makes durable. A rename
// is atomic, so one between two folders takes the earlier changes of both along.
func (d *Disk) neededBy(sync *Op) []bool {
	needed := make([]bool, len(d.unsynced))
	folders := []inodeID{sync.folder}
	for i, op := range slices.Backward(d.unsynced) {
		if !op.changesFolder() || op.serial > sync.covers {
			continue
		}
		if slices.Contains(folders, op.folder) {
			needed[i] = true
		}
		if op.kind == opRename && (needed[i] || slices.Contains(folders, op.oldFolder)) {
			needed[i] = true
			folders = append(folders, op.folder, op.oldFolder)
		}
	}
	return needed
}

// Loss is an operation that a crash undid, wholly or in part.
type Loss struct {
	op Op
	// kept is how many bytes of a write survived.
	kept int
}

func (l Loss) String() string {
	if l.kept > 0 {
		return fmt.Sprintf("all but %d bytes of the %s", l.kept, l.op)
	}
	return "the " + l.op.String()
}

// Crash settles the fate of every unsynced operation, and returns the losses.
func (d *Disk) Crash(damage Damage, random *rand.Rand) []Loss {
	if damage == LoseNothing || !d.Dirty() {
		return nil
	}
	cutOf := d.cuts(damage, random)
	var losses []Loss
	for i, op := range d.unsynced {
		switch cut := cutOf(&op); {
		case i < cut:
			d.durable.apply(&op)
		case i == cut && op.kind == opWrite && len(op.data) > 1:
			kept := 1 + random.IntN(len(op.data)-1)
			torn := op
			torn.data = op.data[:kept]
			d.durable.apply(&torn)
			// The file's size can reach the disk before its data does.
			if file := d.durable.inode(op.file); damage == Scatter && random.IntN(2) == 0 {
				file.resize(max(int64(len(file.data)), op.offset+int64(len(op.data))))
			}
			losses = append(losses, Loss{op, kept})
		case damage == Scatter && d.mayOvertake(&op, losses) && random.IntN(2) == 0:
			d.durable.apply(&op)
		default:
			losses = append(losses, Loss{op: op})
		}
	}
	d.unsynced = nil
	return losses
}

// mayOvertake reports whether op can reach the disk without the lost operations before
// it. A file system writes back a file's existing pages in any order.
func (d *Disk) mayOvertake(op *Op, losses []Loss) bool {
	return op.kind == opWrite && op.offset+int64(len(op.data)) <= int64(len(d.durable.inode(op.file).data)) &&
		!slices.ContainsFunc(losses, func(l Loss) bool { return l.op.kind == opTruncate && l.op.file == op.file })
}

// cuts returns a function that gives, for an operation, the index of the first
// one of its group that does not survive whole.
func (d *Disk) cuts(damage Damage, random *rand.Rand) func(*Op) int {
	count := len(d.unsynced)
	switch damage {
	case Tear:
		// The later of two draws favors the write that was under way.
		cut := max(random.IntN(count), random.IntN(count))
		return func(*Op) int { return cut }
	case Scatter:
		folderCut := min(random.IntN(2*count), count)
		fileCuts := map[inodeID]int{}
		return func(op *Op) int {
			if op.changesFolder() {
				return folderCut
			}
			if _, drawn := fileCuts[op.file]; !drawn {
				fileCuts[op.file] = random.IntN(count + 1)
			}
			return fileCuts[op.file]
		}
	default:
		return func(*Op) int { return -1 }
	}
}

// Mount returns the file system as a new process sees it.
func (d *Disk) Mount(observer Observer) *FS {
	mounted := &FS{cache: d.durable.clone(), observer: observer}
	for i := range d.unsynced {
		mounted.cache.apply(&d.unsynced[i])
		mounted.serial = d.unsynced[i].serial
	}
	return mounted
}
