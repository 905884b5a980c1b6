package main

import (
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/internal/base/terminal"
	"github.com/lockstep/lockstep/internal/tla/specs"
)

// specFlags are those that `tlc` and `prove` share.
type specFlags struct {
	dir                         string
	list, stale, recorded, json bool
}

func (f *specFlags) suite() specs.Suite {
	if f.dir != "" {
		return specs.Open(f.dir)
	}
	here, _ := os.Getwd()
	return specs.Find(here)
}

// matchNames returns the names that the patterns pick, each once; no pattern picks all.
// A pattern that picks none is returned as it is, for the caller to refuse. It may be a
// path with the given ending, as the shell completes it.
func matchNames(all, patterns []string, ending string) (names []string) {
	if len(patterns) == 0 {
		return all
	}
	for _, pattern := range patterns {
		pattern = strings.TrimSuffix(filepath.Base(pattern), ending)
		matches := slices.DeleteFunc(slices.Clone(all), func(name string) bool {
			matched, _ := path.Match(pattern, name)
			return !matched
		})
		if len(matches) == 0 {
			matches = []string{pattern}
		}
		for _, name := range matches {
			if !slices.Contains(names, name) {
				names = append(names, name)
			}
		}
	}
	return names
}

// specTable prints each result as it comes, after a column of names.
type specTable struct {
	out   io.Writer
	width int
	json  bool
}

func (t specTable) note(text string) error {
	if t.json {
		return nil
	}
	_, err := fmt.Fprintln(t.out, terminal.Text(text))
	return err
}

func (t specTable) row(name, text, detail string) error {
	var block strings.Builder
	fmt.Fprintf(&block, "%-*s  %s\n", t.width, terminal.Text(name), text)
	for line := range strings.Lines(terminal.Lines(detail)) {
		block.WriteString("    " + line)
	}
	_, err := io.WriteString(t.out, block.String())
	return err
}
