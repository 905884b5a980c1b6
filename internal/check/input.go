package check

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"sync"
	"sync/atomic"

	"github.com/lockstep/lockstep/internal/base/textfile"
)

// Stdin is the path that stands for standard input.
const Stdin = "-"

const (
	// headSize is how much text decides what kind of history a file is.
	headSize = 64 << 10
	// maxKept is how much of a pipe is kept, to quote from afterwards.
	maxKept = 32 << 20
)

// input is a file or a pipe that can be read again for the lines of a proof.
type input struct {
	path string
	// size is 0 for a pipe.
	size    int64
	regular bool
	read    atomic.Int64

	mutex  sync.Mutex
	opened bool
	kept   []byte
}

func newInput(path string) *input {
	in := &input{path: path}
	if info, err := os.Stat(path); path != Stdin && err == nil && info.Mode().IsRegular() {
		in.regular, in.size = true, info.Size()
	}
	return in
}

// open returns the decoded text, which ends in ctx's cause once ctx is done,
// even if a pipe has fallen silent. Call stop when done with it.
func (in *input) open(ctx context.Context) (text *bufio.Reader, stop func()) {
	reader, writer := io.Pipe()
	unwatch := context.AfterFunc(ctx, func() { writer.CloseWithError(context.Cause(ctx)) })
	go func() {
		err := in.copyTo(writer)
		if failure, ok := errors.AsType[*fs.PathError](err); ok {
			err = failure.Err
		}
		if errors.Is(err, io.ErrUnexpectedEOF) {
			err = errors.New("the compressed file is cut short")
		}
		writer.CloseWithError(err)
	}()
	return bufio.NewReaderSize(reader, headSize), func() {
		unwatch()
		reader.Close()
	}
}

func (in *input) copyTo(w io.Writer) error {
	in.mutex.Lock()
	var source io.Reader = bytes.NewReader(in.kept)
	again := in.opened
	in.opened = true
	in.mutex.Unlock()

	if in.regular || !again {
		file := os.Stdin
		if in.path != Stdin {
			var err error
			if file, err = os.Open(in.path); err != nil {
				return err
			}
			defer file.Close()
		}
		in.read.Store(0)
		source = io.TeeReader(file, in)
	}
	text, err := textfile.Decode(source)
	if err != nil {
		return err
	}
	if in.regular {
		// A file never falls silent, so its text can go in fewer, larger pieces.
		buffered := bufio.NewWriterSize(w, headSize)
		defer buffered.Flush()
		w = buffered
	}
	_, err = io.Copy(w, text)
	return err
}

// Write notes bytes as they are read.
func (in *input) Write(data []byte) (int, error) {
	if in.read.Add(int64(len(data))) <= maxKept && !in.regular {
		in.mutex.Lock()
		defer in.mutex.Unlock()
		in.kept = append(in.kept, data...)
	}
	return len(data), nil
}

// headOf returns the start of the text, and leaves it to be read. An error after
// some text comes again when reading reaches it.
func headOf(text *bufio.Reader) ([]byte, error) {
	head, err := text.Peek(headSize)
	if len(head) > 0 || errors.Is(err, io.EOF) {
		err = nil
	}
	return head, err
}
