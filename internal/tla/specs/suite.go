// Package specs reads TLA+ modules and their configurations, and keeps the records
// of what TLC and TLAPS found in them.
package specs

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/lockstep/lockstep/tla"
)

// Suite is a folder of modules (NAME.tla), configurations (NAME.cfg) and
// records (results/NAME.json), or a folder of such folders.
type Suite struct {
	files fs.FS
	dir   string
}

// New returns the suite in a file system. It takes no records.
func New(files fs.FS) Suite { return Suite{files: files} }

// Embedded returns the suite as it was when this program was built.
func Embedded() Suite { return New(tla.Files) }

// Open returns the suite in a folder.
func Open(dir string) Suite { return Suite{files: os.DirFS(dir), dir: dir} }

var ownModule = regexp.MustCompile(`(?m)^module github\.com/lockstep/lockstep\s*$`)

// Find returns the suite of the checkout that the absolute path dir is in, whose
// files may be newer than this program. Outside a checkout it returns Embedded.
func Find(dir string) Suite {
	if root := checkoutOf(dir); root != "" {
		return Open(filepath.Join(root, "tla"))
	}
	return Embedded()
}

func checkoutOf(dir string) string {
	if goMod, err := os.ReadFile(filepath.Join(dir, "go.mod")); err == nil && ownModule.Match(goMod) {
		return dir
	}
	if parent := filepath.Dir(dir); parent != dir {
		return checkoutOf(parent)
	}
	return ""
}

// Dir is the suite's folder. The embedded suite has none, and takes no records.
func (s Suite) Dir() string { return s.dir }

// Checkout is the root of the checkout of lockstep that the suite is in, or "".
func (s Suite) Checkout() string {
	if s.dir == "" {
		return ""
	}
	dir, _ := filepath.Abs(s.dir)
	return checkoutOf(dir)
}

// Folders returns the folder of each file that has the given ending, by the rest of its name.
func (s Suite) Folders(ending string) (folders map[string]string, err error) {
	if _, err := fs.ReadDir(s.files, "."); err != nil {
		return nil, fmt.Errorf("listing %s: %w", s.dir, errors.Unwrap(err))
	}
	files, _ := fs.Glob(s.files, "[^.]*"+ending) // The patterns are well formed.
	if len(files) == 0 {
		files, _ = fs.Glob(s.files, "[^.]*/[^.]*"+ending)
	}
	folders = map[string]string{}
	for _, file := range files {
		name := strings.TrimSuffix(path.Base(file), ending)
		if other, taken := folders[name]; taken {
			return nil, fmt.Errorf("%s: both %s and %s have a file %s", s.dir, other, path.Dir(file), path.Base(file))
		}
		folders[name] = path.Dir(file)
	}
	return folders, nil
}

var lineEndings = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// read drops what a checkout or an editor may add to a file without changing it.
func (s Suite) read(folder, name string) (string, error) {
	data, err := fs.ReadFile(s.files, path.Join(folder, name))
	text := lineEndings.Replace(strings.TrimPrefix(string(data), "\uFEFF"))
	return strings.TrimRight(text, "\n") + "\n", err
}
