package terminal

import (
	"fmt"
	"os"
	"sync"
	"time"

	"github.com/mattn/go-runewidth"
	"golang.org/x/term"
)

const (
	progressInterval = 250 * time.Millisecond
	eraseLine        = "\r\x1b[K"
)

// ShowProgress keeps the result of status on one line of standard error, if
// that is a terminal, until stop is called. status runs on another goroutine.
func ShowProgress(status func() string) (stop func()) {
	width, _, err := term.GetSize(int(os.Stderr.Fd()))
	if err != nil {
		return func() {}
	}
	done := make(chan struct{})
	var painter sync.WaitGroup
	painter.Go(func() {
		for tick := time.Tick(progressInterval); ; {
			select {
			case <-tick:
				fmt.Fprint(os.Stderr, eraseLine, runewidth.Truncate(Text(status()), width-1, "…"))
			case <-done:
				fmt.Fprint(os.Stderr, eraseLine)
				return
			}
		}
	})
	return sync.OnceFunc(func() {
		close(done)
		painter.Wait()
	})
}
