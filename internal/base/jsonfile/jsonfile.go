// Package jsonfile holds what the readers and writers of schedule files share.
package jsonfile

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"

	"github.com/google/renameio/v2/maybe"
	"github.com/zeebo/xxh3"

	"github.com/lockstep/lockstep/internal/base/textfile"
)

// maxSize is the most that is read of a schedule: several hundred thousand steps.
const maxSize = 64 << 20

// Read returns the text of a file, however an editor has encoded it.
func Read(file io.Reader) ([]byte, error) {
	decoded, err := textfile.Decode(file)
	if err != nil {
		return nil, err
	}
	data, err := io.ReadAll(io.LimitReader(decoded, maxSize+1))
	if len(data) > maxSize {
		return nil, fmt.Errorf("larger than the %d MiB that a schedule may be", maxSize>>20)
	}
	return data, err
}

var unsafeInFileName = regexp.MustCompile(`[^A-Za-z0-9_]+`)

// Save writes data into a folder, which it makes if need be. The file is named
// by the title and its content, so that it replaces no other.
func Save(dir, title string, data []byte) (path string, err error) {
	name := unsafeInFileName.ReplaceAllString(title, "-")
	path = filepath.Join(dir, fmt.Sprintf("%s-%08x.json", name, uint32(xxh3.Hash(data))))
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return "", err
	}
	if err := maybe.WriteFile(path, data, 0o666); err != nil {
		return "", err
	}
	return path, nil
}

// Locate adds the line to an error from decoding data, if the error tells it.
func Locate(data []byte, err error) error {
	var offset int64
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		offset = syntax.Offset
	} else if mistyped, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		offset = mistyped.Offset
		if mistyped.Field != "" {
			err = fmt.Errorf("%s can't hold a JSON %s", mistyped.Field, mistyped.Value)
		}
	} else {
		return err
	}
	return fmt.Errorf("line %d: %w", 1+bytes.Count(data[:offset], []byte("\n")), err)
}
