package disk

import (
	"fmt"
	"io/fs"
	"time"

	"github.com/lockstep/lockstep/fuzz/service/internal/excerpt"
)

type opKind uint8

const (
	opWrite opKind = iota
	opTruncate
	opCreate
	opRemove
	opRename
	opSyncFile
	opSyncFolder
	opFailedWrite
	opFailedSync
)

// Op is one change to a file system, or one sync.
type Op struct {
	kind opKind
	file inodeID
	// serial counts a disk's operations. A sync covers only those up to covers, which were done when it began.
	serial, covers uint64
	// path and oldPath are as the process spelled them, for stories.
	path, oldPath string
	time          time.Time
	// offset is where a write begins, or the size after a truncation.
	offset int64
	data   []byte
	mode   fs.FileMode
	// folder and name are the entry that is created, removed or renamed to.
	folder, oldFolder inodeID
	name, oldName     string
}

// IsSync reports whether the operation makes others durable.
func (op Op) IsSync() bool { return op.kind == opSyncFile || op.kind == opSyncFolder }

// Syncs reports whether op is a sync of the file that write has written to.
func (op Op) Syncs(write *Op) bool {
	return op.kind == opSyncFile && write.changesData(op.file) && write.serial <= op.covers
}

// Failed reports whether the operation is an injected error.
func (op Op) Failed() bool { return op.kind == opFailedWrite || op.kind == opFailedSync }

func (op *Op) changesData(file inodeID) bool {
	return (op.kind == opWrite || op.kind == opTruncate) && op.file == file
}

func (op *Op) changesFolder() bool {
	return op.kind == opCreate || op.kind == opRemove || op.kind == opRename
}

// String names the operation with a noun.
func (op Op) String() string {
	switch op.kind {
	case opWrite:
		return fmt.Sprintf("write to %s: %s", op.path, excerpt.Of(op.data))
	case opTruncate:
		return fmt.Sprintf("truncation of %s to %d bytes", op.path, op.offset)
	case opCreate:
		return "creation of " + op.path
	case opRemove:
		return "removal of " + op.path
	case opRename:
		return fmt.Sprintf("rename of %s to %s", op.oldPath, op.path)
	case opFailedWrite:
		return fmt.Sprintf("write to %s, which fails with a full disk", op.path)
	case opFailedSync:
		return fmt.Sprintf("sync of %s, which fails with an I/O error", op.path)
	case opSyncFolder:
		return "the folder " + op.path
	default:
		return op.path
	}
}
