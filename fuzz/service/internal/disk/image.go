package disk

import (
	"io/fs"
	"maps"
	"slices"
	"time"
)

// inodeID names a file or folder, whatever paths lead to it.
type inodeID int

const root inodeID = 0

type inode struct {
	mode     fs.FileMode
	modified time.Time
	data     []byte
	entries  map[string]inodeID
	// path is what the process has last called it, for stories.
	path string
}

func (n *inode) resize(size int64) {
	if extra := size - int64(len(n.data)); extra > 0 {
		n.data = append(n.data, make([]byte, extra)...)
	}
	n.data = n.data[:size]
}

func (n *inode) link(name string, file inodeID) {
	if n.entries == nil {
		n.entries = map[string]inodeID{}
	}
	n.entries[name] = file
}

// image is the contents of a whole file system, indexed by inodeID.
type image []*inode

// inode adds missing inodes, since a file's data can become durable before its name.
func (m *image) inode(id inodeID) *inode {
	for int(id) >= len(*m) {
		fresh := &inode{}
		if len(*m) == int(root) {
			fresh.mode = fs.ModeDir | 0o755
		}
		*m = append(*m, fresh)
	}
	return (*m)[id]
}

func (m *image) clone() image {
	copied := make(image, len(*m))
	for id, n := range *m {
		copied[id] = &inode{mode: n.mode, modified: n.modified, data: slices.Clone(n.data), entries: maps.Clone(n.entries)}
	}
	return copied
}

func (m *image) apply(op *Op) {
	file := m.inode(op.file)
	switch op.kind {
	case opWrite:
		file.resize(max(int64(len(file.data)), op.offset+int64(len(op.data))))
		copy(file.data[op.offset:], op.data)
		file.modified = op.time
	case opTruncate:
		file.resize(op.offset)
		file.modified = op.time
	case opCreate:
		file.mode, file.modified = op.mode, op.time
		m.inode(op.folder).link(op.name, op.file)
	case opRemove:
		delete(m.inode(op.folder).entries, op.name)
	case opRename:
		delete(m.inode(op.oldFolder).entries, op.oldName)
		file.mode = op.mode
		m.inode(op.folder).link(op.name, op.file)
	}
}
