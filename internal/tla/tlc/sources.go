package tlc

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
	"strings"
)

// sources is the text of every file that a run of TLC reads, by name. TLC is
// shown these and nothing else, so its result can't depend on a file left out.
type sources map[string]string

func (s sources) hash() string {
	sum := sha256.New()
	for _, name := range slices.Sorted(maps.Keys(s)) {
		fmt.Fprintf(sum, "%s %d\n%s", name, len(s[name]), s[name])
	}
	return hex.EncodeToString(sum.Sum(nil))
}

var (
	imports = regexp.MustCompile(`\b(?:EXTENDS\s+(\w+(?:\s*,\s*\w+)*)|INSTANCE\s+(\w+))`)
	word    = regexp.MustCompile(`\w+`)
	// token is a string, a line comment, or the start or end of a block comment.
	token      = regexp.MustCompile(`"(?:[^"\\\n]|\\.)*"|\\\*.*|\(\*`)
	blockToken = regexp.MustCompile(`\(\*|\*\)`)
)

// addModule adds a module and those that it depends on.
func (s Suite) addModule(files sources, folder, module string) error {
	name := module + ".tla"
	if _, done := files[name]; done {
		return nil
	}
	text, err := s.read(folder, name)
	if err != nil {
		return err
	}
	files[name] = text
	for _, match := range imports.FindAllStringSubmatch(withoutComments(text), -1) {
		for _, imported := range word.FindAllString(match[1]+match[2], -1) {
			// One that is not here is a standard module, or else TLC will say so.
			if err := s.addModule(files, folder, imported); err != nil && !errors.Is(err, fs.ErrNotExist) {
				return err
			}
		}
	}
	return nil
}

// withoutComments blanks comments, and leaves every other byte in its place.
// With strings blanked too, any word that remains is code.
func withoutComments(text string) string {
	var code strings.Builder
	for {
		span := token.FindStringIndex(text)
		if span == nil {
			return code.String() + text
		}
		start, end := span[0], span[1]
		if text[start] == '(' {
			end += blockLength(text[end:])
		}
		code.WriteString(text[:start] + strings.Repeat(" ", end-start))
		text = text[end:]
	}
}

// blockLength measures the rest of a block comment, in which others may nest.
func blockLength(text string) (length int) {
	for depth := 1; depth > 0; {
		span := blockToken.FindStringIndex(text[length:])
		if span == nil {
			return len(text)
		}
		if text[length+span[0]] == '(' {
			depth++
		} else {
			depth--
		}
		length += span[1]
	}
	return length
}

func (c Config) writeSources(dir string) error {
	for name, text := range c.sources {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			return err
		}
	}
	return nil
}
