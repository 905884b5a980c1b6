// Package tla holds the TLA+ modules, their TLC configurations and TLC's
// recorded results, and runs TLC on them.
package tla

import (
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
)

//go:embed *.tla *.cfg results
var embedded embed.FS

// Suite is a folder of modules (NAME.tla), configurations (NAME.cfg) and
// records (results/NAME.json).
type Suite struct {
	files fs.FS
	dir   string
}

// Embedded returns the suite as it was when this program was built.
func Embedded() Suite { return Suite{files: embedded} }

// Open returns the suite in a folder.
func Open(dir string) Suite { return Suite{files: os.DirFS(dir), dir: dir} }

var ownModule = regexp.MustCompile(`(?m)^module github\.com/lockstep/lockstep\s*$`)

// Find returns the suite of the checkout that the absolute path dir is in, whose
// files may be newer than this program. Outside a checkout it returns Embedded.
func Find(dir string) Suite {
	if goMod, err := os.ReadFile(filepath.Join(dir, "go.mod")); err == nil && ownModule.Match(goMod) {
		return Open(filepath.Join(dir, "tla"))
	}
	if parent := filepath.Dir(dir); parent != dir {
		return Find(parent)
	}
	return Embedded()
}

// Dir is the suite's folder. The embedded suite has none, and takes no records.
func (s Suite) Dir() string { return s.dir }

// Names lists the configurations, in order.
func (s Suite) Names() ([]string, error) {
	entries, err := fs.ReadDir(s.files, ".")
	if err != nil {
		return nil, fmt.Errorf("listing %s: %w", s.dir, errors.Unwrap(err))
	}
	var names []string
	for _, entry := range entries {
		if name, ok := strings.CutSuffix(entry.Name(), ".cfg"); ok && !strings.HasPrefix(name, ".") {
			names = append(names, name)
		}
	}
	return names, nil
}

var lineEndings = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// read drops what a checkout or an editor may add to a file without changing it.
func (s Suite) read(name string) (string, error) {
	data, err := fs.ReadFile(s.files, name)
	text := lineEndings.Replace(strings.TrimPrefix(string(data), "\uFEFF"))
	return strings.TrimRight(text, "\n") + "\n", err
}
