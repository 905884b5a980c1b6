//go:build !windows

package wal

import (
	"errors"
	"os"
	"path/filepath"
)

// renameDurably returns once the new name is on the disk. It also syncs the
// folder's parent, because the folder itself may be new.
func renameDurably(oldPath, newPath string) error {
	if err := os.Rename(oldPath, newPath); err != nil {
		return err
	}
	folder := filepath.Dir(newPath)
	return errors.Join(syncFolder(folder), syncFolder(filepath.Join(folder, "..")))
}

func syncFolder(path string) error {
	folder, err := os.Open(path)
	if err != nil {
		return err
	}
	defer folder.Close()
	return folder.Sync()
}
