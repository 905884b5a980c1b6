package jepsen

import (
	"io/fs"
	"os"
	"path/filepath"
)

// runFiles are the files in which Jepsen saves a run's history, most exact first.
var runFiles = []string{"history.edn", "history.txt", "jepsen.log"}

// FindHistories returns one history for each run in a folder, which may be Jepsen's whole
// store, one test's folder or one run's. Links below it, such as latest, repeat a run
// and are not followed.
func FindHistories(folder string) (paths []string, err error) {
	err = fs.WalkDir(os.DirFS(folder), ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.IsDir() {
			return err
		}
		for _, name := range runFiles {
			for _, suffix := range []string{"", ".gz"} {
				file := filepath.Join(folder, path, name+suffix)
				if _, err := os.Stat(file); err == nil {
					paths = append(paths, file)
					return fs.SkipDir
				}
			}
		}
		return nil
	})
	return paths, err
}
