//go:build linux

package dbtest

import (
	"io/fs"
	"os"
	"path/filepath"
	"sync"
)

// dataEntry is a file or a folder among a server's data.
type dataEntry struct {
	name     string
	isFolder bool
	content  []byte
}

// emptyData has each product's data as its installer left it. Creating that takes several
// times as long as starting a server, so it is done once. In memory, it needs no cleaning up.
var emptyData = struct {
	sync.Mutex
	byProduct map[Product][]dataEntry
}{byProduct: map[Product][]dataEntry{}}

// createData gives the server an empty database.
func (s *Server) createData() {
	emptyData.Lock()
	defer emptyData.Unlock()
	if entries, exists := emptyData.byProduct[s.Product]; exists {
		s.writeData(entries)
		return
	}
	if output, err := s.command(s.initArgs()).CombinedOutput(); err != nil {
		s.t.Fatalf("creating %s: %v\n%s", s.Product, err, output)
	}
	emptyData.byProduct[s.Product] = s.readData()
}

func (s *Server) readData() (entries []dataEntry) {
	folder := os.DirFS(s.dir)
	s.must(fs.WalkDir(folder, "data", func(name string, file fs.DirEntry, err error) error {
		// Without auto.cnf, each MySQL server draws a UUID of its own.
		if err != nil || filepath.Base(name) == "auto.cnf" {
			return err
		}
		entry := dataEntry{name: name, isFolder: file.IsDir()}
		if !entry.isFolder {
			entry.content, err = fs.ReadFile(folder, name)
		}
		entries = append(entries, entry)
		return err
	}))
	return entries
}

func (s *Server) writeData(entries []dataEntry) {
	for _, entry := range entries {
		if entry.isFolder {
			s.must(os.Mkdir(s.path(entry.name), 0o700))
		} else {
			s.must(os.WriteFile(s.path(entry.name), entry.content, 0o600))
		}
		s.giveToServer(s.path(entry.name))
	}
}

// giveToServer hands a file to the user that the server runs as.
func (s *Server) giveToServer(path string) {
	if owner := s.credential(); owner != nil {
		s.must(os.Chown(path, int(owner.Uid), int(owner.Gid)))
	}
}
