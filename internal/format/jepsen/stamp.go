package jepsen

import (
	"bytes"
	"fmt"
	"math"
	"strconv"
	"time"
)

// stamp is the :time of an entry. Its line is 0 if there is none.
type stamp struct {
	// The two parts are apart because a float64 can't hold nanoseconds since 1970.
	whole    int64
	fraction float32
	line     int32
}

// stampOf reads a number in any unit, or a quoted RFC 3339 time with or without #inst.
func stampOf(text []byte, line int32) stamp {
	text = bytes.Trim(bytes.TrimPrefix(bytes.TrimSpace(text), []byte("#inst")), ` "`)
	if whole, ok := smallInteger(text); ok {
		return stamp{whole: whole, line: line}
	}
	if number, err := strconv.ParseFloat(string(text), 64); err == nil && math.Abs(number) < math.MaxInt64 {
		whole, fraction := math.Modf(number)
		return stamp{int64(whole), float32(fraction), line}
	}
	if date, err := time.Parse(time.RFC3339Nano, string(text)); err == nil {
		return stamp{date.Unix(), float32(date.Nanosecond()) / 1e9, line}
	}
	return stamp{}
}

func (s stamp) before(other stamp) bool {
	return s.line != 0 && other.line != 0 && (s.whole < other.whole || s.whole == other.whole && s.fraction < other.fraction)
}

// compareTimes refuses a file that is not in order of time, such as one client's log after
// another's. Entries that are merely logged late can't turn two whole operations round.
func (h *History) compareTimes(p pending, returned stamp) error {
	if returned.before(p.after) {
		return fmt.Errorf("by :time, this operation returned before the one on line %d was called, but in the file it starts after that one has ended: "+
			"sort the file by time, or remove the times if its order is the real one", p.after.line)
	}
	if p.call.line != 0 && !p.call.before(h.latest) {
		h.latest = p.call
	}
	return nil
}
