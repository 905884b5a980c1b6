// Package textfile decodes text files as people really save them.
package textfile

import (
	"bufio"
	"compress/gzip"
	"io"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const gzipMagic = "\x1f\x8b"

// Decode returns the UTF-8 text of a file that may be gzipped, start with a
// byte-order mark, or be UTF-16 with one.
func Decode(file io.Reader) (io.Reader, error) {
	buffered := bufio.NewReaderSize(file, 64<<10)
	file = buffered
	if magic, _ := buffered.Peek(len(gzipMagic)); string(magic) == gzipMagic {
		var err error
		if file, err = gzip.NewReader(buffered); err != nil {
			return nil, err
		}
	}
	return transform.NewReader(file, unicode.BOMOverride(transform.Nop)), nil
}
