package logtime

import (
	"strings"
	"testing"
	"time"
)

func TestSpellings(t *testing.T) {
	second := time.Date(2026, 1, 2, 3, 4, 5, 0, time.UTC).UnixNano()
	whole, milli := Time{second, time.Second, ""}, Time{second + 678e6, time.Millisecond, ""}
	for text, want := range map[string]Time{
		"2026-01-02T03:04:05Z":                           whole,
		"2026-01-02t03:04:05.678z":                       milli,
		"2026-01-02T11:04:05.678+0800":                   milli,
		"2026-01-02 04:04:05.678 CET":                    milli,
		"2026-01-02 00:04:05,678 -03":                    milli,
		"2026-01-02 04:04:05.678 +0100 CET m=+0.1":       milli,
		"2026-01-02T04:04:05.678+01:00[Europe/Brussels]": milli,
		"02/Jan/2026:04:04:05 +0100":                     whole,
		"Fri, 02 Jan 2026 03:04:05 GMT":                  whole,
		"Thu Jan  1 22:04:05 EST 2026":                   whole,
		"1767323045":                                     whole,
		"1767323045.678":                                 milli,
		"1.767323045678e+09":                             milli,
		"1767323045678":                                  milli,
		"1767323045678000":                               {milli.Nanos, time.Microsecond, ""},
		"1767323045678000001":                            {milli.Nanos + 1, time.Nanosecond, ""},
		"2026/01/02 03:04:05":                            {second, time.Second, Local},
		"02-Jan-2026 03:04:05.678":                       {milli.Nanos, time.Millisecond, Local},
		"2026-01-02 03:04:05 IST":                        {second, time.Second, "IST"},
		"Jan  2 03:04:05":                                {time.Date(2000, 1, 2, 3, 4, 5, 0, time.UTC).UnixNano(), time.Second, "local time without a year"},
	} {
		if got, err := (Format{}).Parse(text); got != want || err != nil {
			t.Errorf("%s: got %v, %v; want %v", text, got, err, want)
		}
	}
	east := Format{Layout: "02.01.2006 15:04:05", Location: time.FixedZone("", 3600)}
	if got, err := east.Parse("02.01.2026 04:04:05.678"); got != milli {
		t.Errorf("with a layout: got %v, %v", got, err)
	}
	if got, err := (Format{Unit: time.Millisecond}).Parse("12.5"); got.Nanos != 12_500_000 {
		t.Errorf("with a unit: got %v, %v", got, err)
	}
}

func TestRefusals(t *testing.T) {
	for text, want := range map[string]string{
		"01/02/2026 03:04:05": "no known spelling", "2026-13-02T03:04:05Z": "no known spelling", "": "no known spelling",
		"2026-01-02 03:04:05 PM": "no known spelling", "9999-01-02T03:04:05Z": "no known spelling", "12.5": "its unit must be given",
	} {
		if _, err := (Format{}).Parse(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add("2026-01-02 04:04:05.678 +0100")
	f.Add("1.767323045678e+09")
	f.Fuzz(func(t *testing.T, text string) {
		if got, err := (Format{}).Parse(text); err == nil && got.Resolution <= 0 {
			t.Errorf("the resolution is %v", got.Resolution)
		}
	})
}
