package wal

import (
	"errors"
	"os"

	"golang.org/x/sys/windows"
)

// renameDurably returns once the new name is on the disk. Windows can't sync a
// folder, so the rename itself is written through.
func renameDurably(oldPath, newPath string) error {
	from, fromErr := windows.UTF16PtrFromString(oldPath)
	to, toErr := windows.UTF16PtrFromString(newPath)
	err := errors.Join(fromErr, toErr)
	if err == nil {
		err = windows.MoveFileEx(from, to, windows.MOVEFILE_REPLACE_EXISTING|windows.MOVEFILE_WRITE_THROUGH)
	}
	if err != nil {
		return &os.LinkError{Op: "rename", Old: oldPath, New: newPath, Err: err}
	}
	return nil
}
