package check

import (
	"fmt"
	"time"

	"github.com/lockstep/lockstep/internal/format/eventlog"
)

// epochUnits are what loggers count the time since the epoch in.
var epochUnits = map[time.Duration]string{
	time.Second: "seconds", time.Millisecond: "milliseconds", time.Microsecond: "microseconds", time.Nanosecond: "nanoseconds",
}

// datedUnit returns the unit that makes a time a date between 2015 and next year, or 0.
func datedUnit(count int64, now time.Time) time.Duration {
	const year2015, year = 1_420_070_400, 365 * 24 * 60 * 60
	for _, unit := range [...]time.Duration{time.Nanosecond, time.Microsecond, time.Millisecond, time.Second} {
		if seconds := count / int64(time.Second/unit); seconds >= year2015 && seconds <= now.Unix()+year {
			return unit
		}
	}
	return 0
}

// timeUnits finds logs whose times are mostly dates, but not all in nanoseconds.
// Read as such, they would lie within any skew of each other, and hide violations;
// or decades before those of another log, and invent some.
type timeUnits struct {
	now  time.Time
	used map[time.Duration]bool
	// datesAhead is how many more times are dates than are not. A clock that counts
	// from its start passes through dates, and one of dates may log a 0.
	datesAhead int
	// firstWrong describes the first date that is not in nanoseconds.
	firstWrong error
}

func newTimeUnits() *timeUnits { return &timeUnits{now: time.Now(), used: map[time.Duration]bool{}} }

func (u *timeUnits) add(record *eventlog.Record) {
	if !record.Timed {
		return
	}
	unit := datedUnit(record.Time, u.now)
	if unit == 0 {
		u.datesAhead--
		return
	}
	u.datesAhead++
	if u.used[unit] = true; unit != time.Nanosecond && u.firstWrong == nil {
		u.firstWrong = fmt.Errorf("%s: line %d: time %d looks like %s since the epoch: want nanoseconds, or RFC 3339",
			record.File, record.Line, record.Time, epochUnits[unit])
	}
}

func (u *timeUnits) check(skew time.Duration) error {
	// With one unit and no skew, only their order counts.
	if u.datesAhead <= 0 || skew == 0 && len(u.used) == 1 {
		return nil
	}
	return u.firstWrong
}
