package memory

import (
	"context"
	"errors"
	"runtime"
	"testing"
)

const megabyte = 1 << 20

var block []byte

func TestAGuardCountsWhatIsLiveAndNotGarbage(t *testing.T) {
	runtime.GC()
	guard := NewGuard(8 * megabyte)
	block = make([]byte, 16*megabyte)
	if err := guard.Check(0); !errors.Is(err, ErrExceeded) {
		t.Errorf("with 16 MB live: %v", err)
	}
	block = nil
	if err := guard.Check(0); err != nil {
		t.Errorf("with 16 MB of garbage: %v", err)
	}
	if err := guard.Check(9 * megabyte); !errors.Is(err, ErrExceeded) {
		t.Errorf("with 9 MB outside the heap: %v", err)
	}
}

func TestWithLimitEndsTheContext(t *testing.T) {
	ctx, stop := WithLimit(t.Context(), 1)
	defer stop()
	<-ctx.Done()
	if err := context.Cause(ctx); !errors.Is(err, ErrExceeded) {
		t.Errorf("the cause is %v", err)
	}
}
