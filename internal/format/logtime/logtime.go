// Package logtime reads times as logs spell them.
package logtime

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// Local is the Zone of a time that names none.
const Local = "local time"

// Time is a reading of a clock.
type Time struct {
	// Nanos counts from the epoch. If Zone is set, it takes that zone for UTC.
	Nanos int64
	// Resolution is the unit of the last digit. The true time may be that much later.
	Resolution time.Duration
	// Zone is empty if the offset from UTC is known. Otherwise it is Local or an
	// abbreviation such as IST, and only times with the same Zone can be compared.
	Zone string
}

// Format says how a log spells its times. The zero Format takes the usual spellings.
type Format struct {
	// Layout is one of package time's, for an unusual spelling.
	Layout string
	// Unit is that of a time given as a number. If it is zero, the number must be
	// a date in this century, which shows its unit.
	Unit time.Duration
	// Location is for times that give no offset.
	Location *time.Location
}

// offsets holds, in hours, the abbreviations that have one meaning. CST, IST and
// BST each have several.
var offsets = map[string]float64{
	"Z": 0, "UTC": 0, "UT": 0, "GMT": 0, "WET": 0, "WEST": 1, "CET": 1, "CEST": 2, "EET": 2, "EEST": 3, "MSK": 3,
	"SAST": 2, "HKT": 8, "JST": 9, "KST": 9, "AWST": 8, "ACST": 9.5, "ACDT": 10.5, "AEST": 10, "AEDT": 11, "NZST": 12, "NZDT": 13,
	"EST": -5, "EDT": -4, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7, "AKST": -9, "AKDT": -8, "HST": -10,
}

// otherLayouts are the usual spellings that do not start with the year: those of
// web servers, Tomcat, HTTP, date(1), Redis, syslog and glog.
var otherLayouts = []string{
	"02/Jan/2006:15:04:05 -0700", "02-Jan-2006 15:04:05", time.RFC1123Z, time.RFC1123, time.UnixDate, time.ANSIC,
	"02 Jan 2006 15:04:05", time.Stamp, "0102 15:04:05",
}

// Parse reads a time.
func (f Format) Parse(text string) (Time, error) {
	text = strings.TrimSpace(text)
	if f.Layout != "" {
		if t, ok := f.parseLayout(f.Layout, text); ok {
			return t, nil
		}
		return Time{}, fmt.Errorf("the time %.60q does not have the layout %q", text, f.Layout)
	}
	if t, ok := f.parseYearFirst(text); ok {
		return t, nil
	}
	if strings.Trim(text, "0123456789.eE+") == "" {
		return f.parseNumber(text)
	}
	for _, layout := range otherLayouts {
		if t, ok := f.parseLayout(layout, text); ok {
			return t, nil
		}
	}
	return Time{}, fmt.Errorf("the time %.60q is in no known spelling", text)
}

// parseYearFirst reads ISO 8601 and its relatives, such as "2026/01/02 03:04:05,678 +0100 CET".
func (f Format) parseYearFirst(text string) (Time, bool) {
	const layout = "2006-01-02T15:04:05"
	if len(text) < len(layout) || text[4] != text[7] || !strings.ContainsAny(text[4:5], "-/.") || !strings.ContainsAny(text[10:11], "Tt _") {
		return Time{}, false
	}
	clock, err := time.Parse(time.RFC3339, text[:4]+"-"+text[5:7]+"-"+text[8:10]+"T"+text[11:len(layout)]+"Z")
	if err != nil {
		return Time{}, false
	}
	rest, digits := text[len(layout):], ""
	if rest != "" && (rest[0] == '.' || rest[0] == ',') {
		digits, rest = cutDigits(rest[1:])
	}
	nanos, resolution := fraction(digits, time.Second)
	// Go prints both the offset and its name, and Java the offset and its region.
	zone, _, _ := strings.Cut(strings.TrimSpace(rest), " ")
	zone, _, _ = strings.Cut(zone, "[")
	return f.inZone(clock.Add(nanos), resolution, strings.ToUpper(zone))
}

// inZone finishes a time whose date and hour were read as if in UTC.
func (f Format) inZone(clock time.Time, resolution time.Duration, zone string) (Time, bool) {
	t := Time{Resolution: resolution}
	offset, known := parseOffset(zone)
	switch {
	case known:
		clock = clock.Add(-offset)
	case strings.Trim(zone, "ABCDEFGHIJKLMNOPQRSTUVWXYZ") != "" || zone == "PM" || zone == "AM":
		return t, false
	case f.Location != nil:
		year, month, day := clock.Date()
		clock = time.Date(year, month, day, clock.Hour(), clock.Minute(), clock.Second(), clock.Nanosecond(), f.Location)
	case zone == "":
		t.Zone = Local
	default:
		t.Zone = zone
	}
	t.Nanos = clock.UnixNano()
	return t, time.Unix(0, t.Nanos).Equal(clock)
}

func parseOffset(zone string) (time.Duration, bool) {
	if hours, known := offsets[zone]; known {
		return time.Duration(hours * float64(time.Hour)), true
	}
	for _, layout := range []string{"-07:00", "-0700", "-07"} {
		if len(zone) != len(layout) {
			continue
		}
		if t, err := time.Parse(layout, zone); err == nil {
			_, seconds := t.Zone()
			return time.Duration(seconds) * time.Second, true
		}
	}
	return 0, false
}

var secondsFraction = regexp.MustCompile(`:\d\d[.,](\d+)`)

func (f Format) parseLayout(layout, text string) (Time, bool) {
	parsed, err := time.ParseInLocation(layout, text, time.UTC)
	if err != nil {
		return Time{}, false
	}
	resolution := time.Second
	if m := secondsFraction.FindStringSubmatch(text); m != nil {
		_, resolution = fraction(m[1], time.Second)
	} else if !strings.Contains(layout, "05") {
		resolution = time.Minute
	}
	zone, offset := parsed.Zone()
	clock := parsed.UTC().Add(time.Duration(offset) * time.Second)
	if strings.Contains(layout, "07") {
		zone = parsed.Format("-07:00")
	} else if !strings.Contains(layout, "MST") {
		zone = ""
	}
	if clock.Year() != 0 {
		return f.inZone(clock, resolution, zone)
	}
	// Any leap year will do, for a time that is compared only with others that have no year.
	t, ok := f.inZone(clock.AddDate(2000, 0, 0), resolution, zone)
	t.Zone = strings.TrimSpace(t.Zone + " without a year")
	return t, ok
}

// parseNumber reads a count of units since the epoch, without rounding it to a float.
func (f Format) parseNumber(text string) (Time, error) {
	decimal := text
	if value, err := strconv.ParseFloat(text, 64); err == nil && strings.ContainsAny(text, "eE") {
		decimal = strconv.FormatFloat(value, 'f', -1, 64)
	}
	whole, digits, _ := strings.Cut(decimal, ".")
	count, err := strconv.ParseInt(whole, 10, 64)
	if _, rest := cutDigits(digits); err != nil || rest != "" {
		return Time{}, fmt.Errorf("the time %.60q is in no known spelling", text)
	}
	unit := f.Unit
	if unit == 0 {
		unit = unitOfDate(count)
	}
	if unit == 0 {
		return Time{}, fmt.Errorf("the time %.60s is no date in this century, so its unit must be given", text)
	}
	if count >= math.MaxInt64/int64(unit) {
		return Time{}, fmt.Errorf("the time %.60s is too large for its unit", text)
	}
	part, resolution := fraction(digits, unit)
	return Time{Nanos: count*int64(unit) + int64(part), Resolution: resolution}, nil
}

func unitOfDate(count int64) time.Duration {
	const year2000, year2100 = 946_684_800, 4_102_444_800
	for _, unit := range []time.Duration{time.Second, time.Millisecond, time.Microsecond, time.Nanosecond} {
		if seconds := count / int64(time.Second/unit); year2000 <= seconds && seconds < year2100 {
			return unit
		}
	}
	return 0
}

// fraction reads the digits after the point of a count of units.
func fraction(digits string, unit time.Duration) (value, resolution time.Duration) {
	resolution = unit
	for i := 0; i < len(digits) && resolution > time.Nanosecond; i++ {
		resolution /= 10
		value += time.Duration(digits[i]-'0') * resolution
	}
	return value, resolution
}

func cutDigits(text string) (digits, rest string) {
	rest = strings.TrimLeft(text, "0123456789")
	return text[:len(text)-len(rest)], rest
}
