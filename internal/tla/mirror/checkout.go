package mirror

import (
	"bytes"
	"io/fs"
	"path"
	"slices"
	"strings"
)

// FirstChange names a Go file, other than a test, that is different in a checkout from
// what a program was built from, or missing there, or new in a folder of ref. It
// returns "" if there is none.
func FirstChange(built, checkout fs.FS) string {
	files := slices.Concat(goFiles(built, "."), goFiles(checkout, "ref"))
	for _, file := range files {
		ours, ourErr := fs.ReadFile(built, file)
		theirs, theirErr := fs.ReadFile(checkout, file)
		if ourErr != nil || theirErr != nil || !bytes.Equal(withUnixLines(ours), withUnixLines(theirs)) {
			return file
		}
	}
	return ""
}

func goFiles(tree fs.FS, root string) (files []string) {
	// A folder that can't be listed shows as files that can't be read.
	_ = fs.WalkDir(tree, root, func(file string, _ fs.DirEntry, _ error) error {
		if path.Ext(file) == ".go" && !strings.HasSuffix(file, "_test.go") {
			files = append(files, file)
		}
		return nil
	})
	return files
}

func withUnixLines(text []byte) []byte { return bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n")) }
