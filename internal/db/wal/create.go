package wal

import (
	"errors"
	"os"
	"path/filepath"
)

// createDurably writes and syncs a temporary file, then renames it to path. After
// a crash, the file is either whole or absent.
func createDurably(path string, content []byte) error {
	file, err := os.CreateTemp(filepath.Dir(path), "."+filepath.Base(path)+"-*")
	if err != nil {
		return err
	}
	defer os.Remove(file.Name()) // After the rename, there is nothing to remove.
	_, err = file.Write(content)
	if err := errors.Join(err, file.Sync(), file.Close()); err != nil {
		return err
	}
	return renameDurably(file.Name(), path)
}
