package specs

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
)

// Sources is the text of every file that a run of a tool reads, by name. The tool
// is shown these and nothing else, so its result can't depend on a file left out.
type Sources map[string]string

// Hash identifies the files and their texts.
func (s Sources) Hash() string {
	sum := sha256.New()
	for _, name := range slices.Sorted(maps.Keys(s)) {
		fmt.Fprintf(sum, "%s %d\n%s", name, len(s[name]), s[name])
	}
	return hex.EncodeToString(sum.Sum(nil))
}

var (
	imports = regexp.MustCompile(`\b(?:EXTENDS\s+(\w+(?:\s*,\s*\w+)*)|INSTANCE\s+(\w+))`)
	word    = regexp.MustCompile(`\w+`)
)

// Job is something for a tool to check: a configuration or a proof, with its sources.
type Job struct {
	Name    string
	Sources Sources

	suite  Suite
	folder string
}

// NewJob returns a job with no sources yet, whose files are in one of the suite's folders.
func (s Suite) NewJob(folder, name string) Job {
	return Job{Name: name, Sources: Sources{}, suite: s, folder: folder}
}

// Path says where one of the job's files is, for messages.
func (j Job) Path(file string) string {
	return filepath.Join(j.suite.dir, j.folder, filepath.FromSlash(file))
}

// AddFile adds a file to the sources.
func (j Job) AddFile(file string) error {
	text, err := j.suite.read(j.folder, file)
	if err == nil {
		j.Sources[file] = text
	}
	return err
}

// AddModule adds a module and those that it depends on.
func (j Job) AddModule(module string) error {
	file := module + ".tla"
	if _, done := j.Sources[file]; done {
		return nil
	}
	if err := j.AddFile(file); err != nil {
		return err
	}
	for _, match := range imports.FindAllStringSubmatch(ModuleCode(j.Sources[file]), -1) {
		for _, imported := range word.FindAllString(match[1]+match[2], -1) {
			// One that is not here is a standard module, or else the tool will say so.
			if err := j.AddModule(imported); err != nil && !errors.Is(err, fs.ErrNotExist) {
				return err
			}
		}
	}
	return nil
}

// CopyTo copies the files into a folder.
func (s Sources) CopyTo(dir string) error {
	for name, text := range s {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			return err
		}
	}
	return nil
}
