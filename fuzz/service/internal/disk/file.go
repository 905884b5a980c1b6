package disk

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"
	"syscall"
	"time"
)

// maxFileSize keeps a preallocation from taking the memory of the test.
const maxFileSize = 1 << 30

// file is an open file or folder. Its methods behave as those of [os.File].
type file struct {
	fs     *FS
	id     inodeID
	name   string
	flag   int
	offset int64
	// listed counts the entries of a folder that Readdir has returned.
	listed int
	closed bool
}

func (f *file) readable() bool { return f.flag&os.O_WRONLY == 0 }
func (f *file) writable() bool { return f.flag&(os.O_WRONLY|os.O_RDWR) != 0 }

// use runs an operation on the open file, and adds the path to its error.
func (f *file) use(op string, work func(n *inode) error) error {
	f.fs.mutex.Lock()
	defer f.fs.mutex.Unlock()
	err := fs.ErrClosed
	if !f.closed {
		err = work(f.fs.cache.inode(f.id))
	}
	if errors.Is(err, io.EOF) {
		return io.EOF
	}
	return pathError(op, f.name, err)
}

func (f *file) Name() string { return f.name }

func (f *file) Close() error {
	return f.use("close", func(*inode) error {
		f.closed = true
		return nil
	})
}

func (f *file) Read(p []byte) (count int, err error) {
	err = f.use("read", func(n *inode) (err error) {
		count, err = f.read(n, p, f.offset)
		f.offset += int64(count)
		return err
	})
	return count, err
}

func (f *file) ReadAt(p []byte, offset int64) (count int, err error) {
	err = f.use("read", func(n *inode) (err error) {
		if count, err = f.read(n, p, offset); err == nil && count < len(p) {
			return io.EOF
		}
		return err
	})
	return count, err
}

func (f *file) read(n *inode, p []byte, offset int64) (int, error) {
	switch {
	case offset < 0:
		return 0, syscall.EINVAL
	case len(p) == 0:
		return 0, nil
	case !f.readable():
		return 0, syscall.EBADF
	case n.mode.IsDir():
		return 0, syscall.EISDIR
	case offset >= int64(len(n.data)):
		return 0, io.EOF
	}
	return copy(p, n.data[offset:]), nil
}

func (f *file) Write(p []byte) (count int, err error) {
	err = f.use("write", func(n *inode) (err error) {
		if f.flag&os.O_APPEND != 0 && f.writable() && len(p) > 0 {
			f.offset = int64(len(n.data))
		}
		count, err = f.write(p, f.offset)
		f.offset += int64(count)
		return err
	})
	return count, f.afterWrite(err)
}

func (f *file) WriteString(s string) (int, error) { return f.Write([]byte(s)) }

func (f *file) WriteAt(p []byte, offset int64) (count int, err error) {
	err = f.use("write", func(*inode) (err error) {
		if offset < 0 || f.flag&os.O_APPEND != 0 {
			return syscall.EINVAL
		}
		count, err = f.write(p, offset)
		return err
	})
	return count, f.afterWrite(err)
}

func (f *file) write(p []byte, offset int64) (int, error) {
	switch {
	case !f.writable():
		return 0, syscall.EBADF
	case offset+int64(len(p)) > maxFileSize:
		return 0, syscall.EFBIG
	case len(p) == 0:
		return 0, nil
	}
	// A disk that fills up takes a part of the data.
	fails := f.fs.observer.Fails()
	if fails {
		p = p[:len(p)/2]
	}
	f.fs.do(Op{kind: opWrite, file: f.id, offset: offset, data: bytes.Clone(p)})
	if fails {
		f.fs.do(Op{kind: opFailedWrite, file: f.id})
		return len(p), syscall.ENOSPC
	}
	return len(p), nil
}

func (f *file) afterWrite(err error) error {
	if err == nil && f.flag&os.O_SYNC != 0 {
		return f.Sync()
	}
	return err
}

func (f *file) Sync() error {
	covers := f.fs.latestSerial()
	f.fs.observer.BeforeSync()
	return f.use("sync", func(n *inode) error {
		op := Op{kind: opSyncFile, file: f.id, folder: f.id, covers: covers}
		var err error
		switch {
		case f.fs.observer.Fails():
			op.kind, err = opFailedSync, syscall.EIO
		case n.mode.IsDir():
			op.kind = opSyncFolder
		}
		f.fs.do(op)
		return err
	})
}

func (f *file) Truncate(size int64) error {
	return f.use("truncate", func(*inode) error {
		switch {
		case size < 0 || !f.writable():
			return syscall.EINVAL
		case size > maxFileSize:
			return syscall.EFBIG
		}
		f.fs.do(Op{kind: opTruncate, file: f.id, offset: size})
		return nil
	})
}

func (f *file) Seek(offset int64, whence int) (position int64, err error) {
	err = f.use("seek", func(n *inode) error {
		switch whence {
		case io.SeekCurrent:
			offset += f.offset
		case io.SeekEnd:
			offset += int64(len(n.data))
		}
		if offset < 0 {
			return syscall.EINVAL
		}
		f.offset, f.listed, position = offset, 0, offset
		return nil
	})
	return position, err
}

func (f *file) Stat() (info fs.FileInfo, err error) {
	err = f.use("stat", func(n *inode) error {
		info = n.info(path.Base(clean(f.name)))
		return nil
	})
	return info, err
}

func (f *file) Readdir(limit int) (infos []fs.FileInfo, err error) {
	err = f.use("readdir", func(n *inode) error {
		if !n.mode.IsDir() {
			return syscall.ENOTDIR
		}
		names := n.names()
		names = names[min(f.listed, len(names)):]
		if limit > 0 {
			if len(names) == 0 {
				return io.EOF
			}
			names = names[:min(limit, len(names))]
		}
		f.listed += len(names)
		for _, name := range names {
			infos = append(infos, f.fs.cache.inode(n.entries[name]).info(name))
		}
		return nil
	})
	return infos, err
}

func (f *file) Readdirnames(limit int) ([]string, error) {
	infos, err := f.Readdir(limit)
	names := make([]string, len(infos))
	for i, info := range infos {
		names[i] = info.Name()
	}
	return names, err
}

func (n *inode) names() []string { return slices.Sorted(maps.Keys(n.entries)) }

func (n *inode) info(name string) fs.FileInfo {
	return fileInfo{name: name, size: int64(len(n.data)), mode: n.mode, modified: n.modified}
}

type fileInfo struct {
	name     string
	size     int64
	mode     fs.FileMode
	modified time.Time
}

func (i fileInfo) Name() string       { return i.name }
func (i fileInfo) Size() int64        { return i.size }
func (i fileInfo) Mode() fs.FileMode  { return i.mode }
func (i fileInfo) ModTime() time.Time { return i.modified }
func (i fileInfo) IsDir() bool        { return i.mode.IsDir() }
func (i fileInfo) Sys() any           { return nil }
