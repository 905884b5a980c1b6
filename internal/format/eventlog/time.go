package eventlog

import (
	"bytes"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"
)

var (
	earliestTime, latestTime = time.Unix(0, math.MinInt64), time.Unix(0, math.MaxInt64)
	// decimalSeconds is how zap and Python's time.time write the time.
	decimalSeconds = regexp.MustCompile(`^\d{10}(\.\d+)?$`)
	// datedField finds a field whose value is a date, as text or counted from the epoch.
	datedField = regexp.MustCompile(`"([^"]+)"\s*:\s*(?:"\d{4}[-/]\d\d[-/]\d\d[Tt ]\d\d:|"?1[4-9]\d{8}(?:\d{3}){0,3}\b)`)
)

// timeField returns the field that has the time of the latest line, or ignoredField.
func (p *parser) timeField() field {
	for f := timeField; f.isTime(); f++ {
		if p.fields[f] != nil {
			return f
		}
	}
	return ignoredField
}

// time returns the time in a field of the latest line, in nanoseconds since the epoch.
func (p *parser) time(f field) (nanoseconds int64, ok bool) {
	text := p.fields[f]
	if text[0] == '"' {
		text = p.unquote(text)
	}
	if len(text) > len("2006-") && text[4] == '-' {
		return parseDate(text)
	}
	// A logger that writes decimal seconds leaves out a fraction of zero.
	mayBeSeconds := f != timeField || bytes.IndexByte(text, '.') >= 0
	if mayBeSeconds && decimalSeconds.Match(text) {
		sinceEpoch, err := time.ParseDuration(string(text) + "s")
		return int64(sinceEpoch), err == nil
	}
	nanoseconds, err := strconv.ParseInt(string(text), 10, 64)
	return nanoseconds, err == nil
}

func parseDate(text []byte) (nanoseconds int64, ok bool) {
	var t time.Time
	// RFC 3339 also allows lower case, and a space for the T.
	if t.UnmarshalText(text) != nil && t.UnmarshalText([]byte(strings.Replace(strings.ToUpper(string(text)), " ", "T", 1))) != nil {
		return 0, false
	}
	return t.UnixNano(), !t.Before(earliestTime) && !t.After(latestTime)
}

func (p *parser) badTime(f field) error {
	return fmt.Errorf("%s %.40s is neither RFC 3339 with a zone, from 1678 to 2262, nor whole nanoseconds or decimal seconds since the epoch",
		fieldNames[f], p.fields[f])
}

// ignoredTimeField returns the name of an unknown field of a line that holds a date, or "".
func (p *parser) ignoredTimeField(line []byte) string {
	for _, match := range datedField.FindAllSubmatch(line, -1) {
		if name := string(match[1]); p.fieldOf([]byte(`"`+name+`"`)) == ignoredField {
			return name
		}
	}
	return ""
}
