package disk

import (
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/spf13/afero"
)

// Observer is the simulator as a file system sees it.
type Observer interface {
	// Record is told of each operation, in the order in which they took effect.
	Record(op Op)
	// Fails reports whether the write or sync that is about to begin fails.
	Fails() bool
	// BeforeSync may block, to let other goroutines run while a sync is under way.
	BeforeSync()
}

// FS is one process's view of a [Disk]. Relative paths start at its root.
type FS struct {
	mutex    sync.Mutex
	cache    image
	observer Observer
	// serial is that of the latest operation.
	serial uint64
}

var _ afero.Fs = (*FS)(nil)

func (f *FS) do(op Op) {
	f.serial++
	if op.serial, op.time = f.serial, time.Now(); op.path == "" {
		op.path = f.cache.inode(op.file).path
	}
	f.cache.apply(&op)
	f.observer.Record(op)
}

func (f *FS) latestSerial() uint64 {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	return f.serial
}

// entry is where a path leads.
type entry struct {
	folder inodeID
	name   string
	file   inodeID
	exists bool
}

func clean(name string) string { return path.Clean("/" + filepath.ToSlash(name)) }

// lookup fails only if the folder that would hold the path is missing.
func (f *FS) lookup(name string) (entry, error) {
	if name == "" {
		return entry{}, syscall.ENOENT
	}
	found := entry{file: root, exists: true}
	for part := range strings.SplitSeq(clean(name), "/") {
		switch {
		case part == "":
			continue
		case !found.exists:
			return entry{}, syscall.ENOENT
		case !f.isFolder(found.file):
			return entry{}, syscall.ENOTDIR
		}
		found.folder, found.name = found.file, part
		found.file, found.exists = f.cache.inode(found.folder).entries[part]
	}
	return found, nil
}

func (f *FS) existing(name string) (entry, error) {
	found, err := f.lookup(name)
	if err == nil && !found.exists {
		err = syscall.ENOENT
	}
	return found, err
}

func (f *FS) isFolder(id inodeID) bool { return f.cache.inode(id).mode.IsDir() }

func (f *FS) create(at entry, name string, mode fs.FileMode) inodeID {
	id := inodeID(len(f.cache))
	f.do(Op{kind: opCreate, file: id, path: name, mode: mode, folder: at.folder, name: at.name})
	return id
}

func pathError(op, name string, err error) error {
	if err == nil {
		return nil
	}
	return &fs.PathError{Op: op, Path: name, Err: err}
}

// Name names the kind of file system.
func (f *FS) Name() string { return "lockstep" }

// Create is [os.Create].
func (f *FS) Create(name string) (afero.File, error) {
	return f.OpenFile(name, os.O_RDWR|os.O_CREATE|os.O_TRUNC, 0o666)
}

// Open is [os.Open].
func (f *FS) Open(name string) (afero.File, error) { return f.OpenFile(name, os.O_RDONLY, 0) }

// OpenFile is [os.OpenFile]. With O_SYNC, every write is followed by a sync.
func (f *FS) OpenFile(name string, flag int, perm fs.FileMode) (afero.File, error) {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	found, err := f.lookup(name)
	opened := &file{fs: f, id: found.file, name: name, flag: flag}
	switch {
	case err != nil:
	case !found.exists && flag&os.O_CREATE == 0:
		err = syscall.ENOENT
	case !found.exists:
		opened.id = f.create(found, name, perm.Perm())
	case flag&os.O_CREATE != 0 && flag&os.O_EXCL != 0:
		err = syscall.EEXIST
	case f.isFolder(found.file):
		if opened.writable() || flag&(os.O_CREATE|os.O_TRUNC) != 0 {
			err = syscall.EISDIR
		}
	case flag&os.O_TRUNC != 0:
		f.do(Op{kind: opTruncate, file: found.file, path: name})
	}
	if err != nil {
		return nil, pathError("open", name, err)
	}
	f.cache.inode(opened.id).path = name
	return opened, nil
}

// Mkdir is [os.Mkdir].
func (f *FS) Mkdir(name string, perm fs.FileMode) error {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	found, err := f.lookup(name)
	switch {
	case err != nil:
	case found.exists:
		err = syscall.EEXIST
	default:
		f.create(found, name, fs.ModeDir|perm.Perm())
	}
	return pathError("mkdir", name, err)
}

// MkdirAll is [os.MkdirAll].
func (f *FS) MkdirAll(name string, perm fs.FileMode) error {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	return pathError("mkdir", name, f.mkdirAll(clean(name), perm))
}

func (f *FS) mkdirAll(name string, perm fs.FileMode) error {
	if name == "/" {
		return nil
	}
	if err := f.mkdirAll(path.Dir(name), perm); err != nil {
		return err
	}
	found, err := f.lookup(name)
	switch {
	case err != nil:
		return err
	case !found.exists:
		f.create(found, name, fs.ModeDir|perm.Perm())
	case !f.isFolder(found.file):
		return syscall.ENOTDIR
	}
	return nil
}

// Remove is [os.Remove].
func (f *FS) Remove(name string) error {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	found, err := f.existing(name)
	switch {
	case err != nil:
	case len(f.cache.inode(found.file).entries) > 0:
		err = syscall.ENOTEMPTY
	case found.file == root:
		err = syscall.EBUSY
	default:
		f.remove(found, name)
	}
	return pathError("remove", name, err)
}

func (f *FS) remove(at entry, name string) {
	f.do(Op{kind: opRemove, file: at.file, path: name, folder: at.folder, name: at.name})
}

// RemoveAll is [os.RemoveAll].
func (f *FS) RemoveAll(name string) error {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	found, err := f.existing(name)
	switch {
	case err == nil:
		f.removeAll(found, name)
	case !os.IsNotExist(err):
		return pathError("unlinkat", name, err)
	}
	return nil
}

func (f *FS) removeAll(at entry, name string) {
	folder := f.cache.inode(at.file)
	for _, child := range folder.names() {
		f.removeAll(entry{folder: at.file, name: child, file: folder.entries[child]}, path.Join(name, child))
	}
	if at.file != root {
		f.remove(at, name)
	}
}

// Rename is [os.Rename].
func (f *FS) Rename(oldName, newName string) error {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	if err := f.rename(oldName, newName); err != nil {
		return &os.LinkError{Op: "rename", Old: oldName, New: newName, Err: err}
	}
	return nil
}

func (f *FS) rename(oldName, newName string) error {
	from, err := f.existing(oldName)
	if err != nil {
		return err
	}
	to, err := f.lookup(newName)
	switch {
	case err != nil:
		return err
	case to.exists && f.isFolder(to.file):
		return syscall.EEXIST
	case to.exists && f.isFolder(from.file):
		return syscall.ENOTDIR
	case from.file == root || strings.HasPrefix(clean(newName), clean(oldName)+"/"):
		return syscall.EINVAL
	}
	f.cache.inode(from.file).path = newName
	f.do(Op{
		kind: opRename, file: from.file, path: newName, oldPath: oldName, mode: f.cache.inode(from.file).mode,
		folder: to.folder, name: to.name, oldFolder: from.folder, oldName: from.name,
	})
	return nil
}

// Stat is [os.Stat].
func (f *FS) Stat(name string) (fs.FileInfo, error) {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	found, err := f.existing(name)
	if err != nil {
		return nil, pathError("stat", name, err)
	}
	return f.cache.inode(found.file).info(path.Base(clean(name))), nil
}

// Chmod is [os.Chmod]. Modes are never enforced, and a change lasts as long as the process.
func (f *FS) Chmod(name string, mode fs.FileMode) error {
	return f.change("chmod", name, func(n *inode) { n.mode = n.mode.Type() | mode.Perm() })
}

// Chtimes is [os.Chtimes]. The change lasts as long as the process.
func (f *FS) Chtimes(name string, _, modified time.Time) error {
	return f.change("chtimes", name, func(n *inode) { n.modified = modified })
}

// Chown only checks that the file exists: files have no owners.
func (f *FS) Chown(name string, _, _ int) error { return f.change("chown", name, func(*inode) {}) }

func (f *FS) change(op, name string, edit func(*inode)) error {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	found, err := f.existing(name)
	if err == nil {
		edit(f.cache.inode(found.file))
	}
	return pathError(op, name, err)
}
