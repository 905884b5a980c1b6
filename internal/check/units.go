package check

import (
	"fmt"
	"time"

	"github.com/lockstep/lockstep/internal/merge"
)

// epochUnits are what loggers count the time since the epoch in.
var epochUnits = map[time.Duration]string{
	time.Second: "seconds", time.Millisecond: "milliseconds", time.Microsecond: "microseconds", time.Nanosecond: "nanoseconds",
}

// datedUnit returns the unit that makes a time a date between 2015 and next year, or 0.
func datedUnit(count int64, now time.Time) time.Duration {
	const year2015, year = 1_420_070_400, 365 * 24 * 60 * 60
	for unit := range epochUnits {
		if seconds := count / int64(time.Second/unit); seconds >= year2015 && seconds <= now.Unix()+year {
			return unit
		}
	}
	return 0
}

// checkTimeUnits refuses logs whose times are mostly dates, but not all in
// nanoseconds. Read as such, they would lie within any skew of each other, and
// hide violations; or decades before those of another log, and invent some.
func checkTimeUnits(logs []merge.Log, skew time.Duration) (err error) {
	now, used := time.Now(), map[time.Duration]bool{}
	// A clock that counts from its start passes through dates, and one of dates may log a 0.
	datesAhead := 0
	for _, log := range logs {
		for _, record := range log {
			if !record.Timed {
				continue
			}
			unit := datedUnit(record.Time, now)
			if unit == 0 {
				datesAhead--
				continue
			}
			datesAhead++
			if used[unit] = true; unit != time.Nanosecond && err == nil {
				err = fmt.Errorf("%s: line %d: time %d looks like %s since the epoch: want nanoseconds, or RFC 3339",
					record.File, record.Line, record.Time, epochUnits[unit])
			}
		}
	}
	// With one unit and no skew, only their order counts.
	if datesAhead <= 0 || skew == 0 && len(used) == 1 {
		return nil
	}
	return err
}
