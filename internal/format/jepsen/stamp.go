package jepsen

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"iter"
	"math"
	"strconv"
	"strings"
	"time"
)

// stamp is the :time of an entry. Its line is 0 if there is none.
type stamp struct {
	// The two parts are apart because a float64 can't hold nanoseconds since 1970.
	whole    int64
	fraction float32
	line     int32
}

// stampOf reads a number in any unit, or a quoted RFC 3339 time, which may follow #inst, have a
// space for its T, or lack its zone.
func stampOf(text []byte, line int32) stamp {
	if whole, ok := smallInteger(text); ok {
		return stamp{whole: whole, line: line}
	}
	text = bytes.Trim(bytes.TrimPrefix(text, []byte("#inst")), ` "`)
	if whole, err := strconv.ParseInt(strings.TrimSuffix(string(text), "N"), 10, 64); err == nil {
		return stamp{whole: whole, line: line}
	}
	if number, err := strconv.ParseFloat(string(text), 64); err == nil && math.Abs(number) < math.MaxInt64 {
		whole, fraction := math.Modf(number)
		return stamp{int64(whole), float32(fraction), line}
	}
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04:05"} {
		if date, err := time.Parse(layout, strings.Replace(string(text), " ", "T", 1)); err == nil {
			return stamp{date.Unix(), float32(date.Nanosecond()) / 1e9, line}
		}
	}
	return stamp{}
}

func (s stamp) compare(other stamp) int {
	return cmp.Or(cmp.Compare(s.whole, other.whole), cmp.Compare(s.fraction, other.fraction))
}

// timeLog keeps the entries' times, and notices when they contradict the order of the lines.
type timeLog struct {
	// packed holds each time as its distance from the one before, which takes a few bytes.
	packed []byte
	last   stamp
	// The latest time of any invocation, and of any completion that is OK.
	latestCall, latestReturn stamp
	// conflict is the first line with an earlier time than a line before it, where the two
	// decide whether one operation precedes another.
	conflict struct{ line, after int32 }
}

// add records the time of the next entry. One that has none shares that of the entry before.
func (t *timeLog) add(time stamp, typ Type) {
	if time.line == 0 {
		t.packed = append(t.packed, 0, 0)
		return
	}
	t.packed = binary.AppendVarint(t.packed, time.whole-t.last.whole)
	t.packed = binary.AppendUvarint(t.packed, uint64(math.Float32bits(time.fraction)^math.Float32bits(t.last.fraction)))
	t.last = time
	if typ != Invoke && typ != OK {
		return
	}
	same, opposite := &t.latestCall, t.latestReturn
	if typ == OK {
		same, opposite = &t.latestReturn, t.latestCall
	}
	if t.conflict.line == 0 && opposite.line != 0 && time.compare(opposite) < 0 {
		t.conflict.line, t.conflict.after = time.line, opposite.line
	}
	if same.line == 0 || time.compare(*same) > 0 {
		*same = time
	}
}

// all yields the time of each entry.
func (t *timeLog) all() iter.Seq[stamp] {
	return func(yield func(stamp) bool) {
		var time stamp
		for rest := t.packed; len(rest) > 0; {
			distance, n := binary.Varint(rest)
			changedBits, m := binary.Uvarint(rest[n:])
			rest = rest[n+m:]
			time.whole += distance
			time.fraction = math.Float32frombits(math.Float32bits(time.fraction) ^ uint32(changedBits))
			if !yield(time) {
				return
			}
		}
	}
}
