package pglog

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/lockstep/lockstep/internal/format/loglines"
)

const when = "2026-01-02 03:04:05.678 UTC"

func describe(t *testing.T, text string) (records []string) {
	reader := NewReader(loglines.NewReader(strings.NewReader(text)))
	for {
		r, err := reader.Next()
		if errors.Is(err, io.EOF) {
			return records
		} else if err != nil {
			t.Fatal(err)
		}
		records = append(records, fmt.Sprint(r.Line, "|", r.Time(), "|", r.Process, "|", r.Severity, "|", r.Code, "|",
			r.Message, "|", r.Detail, "|", r.Statement, "|", r.Cut))
	}
}

func TestTheThreeFormatsAgree(t *testing.T) {
	want := []string{"2|" + when + "|7|ERROR|42704|no \"x\"|why|a\nLOG:  b|false"}
	for _, text := range []string{
		"other\n" + when + " [7] ERROR:  42704: no \"x\"\n" + when + " [7] DETAIL:  why\n" + when + " [7] LOCATION:  f, f.c:1\n" +
			when + " [7] STATEMENT:  a\n\tLOG:  b\n",
		"other\n" + when + `,"u","d",7,"[local]",695735a5.7,1,"idle",` + when + `,3/2,0,ERROR,42704,"no ""x""","why",,,,,"a` + "\n" + `LOG:  b",,,""` + "\n",
		"other\n" + `{"timestamp":"` + when + `","pid":7,"error_severity":"ERROR","state_code":"42704","message":"no \"x\"","detail":"why","statement":"a\nLOG:  b"}` + "\n",
	} {
		if diff := cmp.Diff(want, describe(t, text)); diff != "" {
			t.Errorf("%s%s", text, diff)
		}
		if cut := describe(t, text[:len(text)-8]); len(cut) != 1 || !strings.HasSuffix(cut[0], "true") {
			t.Errorf("cut short, it gives %q", cut)
		}
	}
}

func TestPrefixes(t *testing.T) {
	for prefix, want := range map[string]string{
		when + " [71] u@d ":                   when + "|71",
		when + " [71]: [3-1] user=u,db=d ":    when + "|71",
		when + " [71-3] u@d ":                 when + "|71",
		when + ":10.0.0.1(5000):u@d:[71]:":    when + "|71",
		when + "-695735a5.47-":                when + "|695735a5.47",
		when + " 0 00000 71 ":                 when + "|71",
		when + " xid: 0 ":                     when + "|",
		when + " 71 ":                         when + "|71",
		"time=" + when + ", pid=71 ":          when + "|71",
		"1767323045.678 [unknown] [   71] ":   "1767323045.678|71",
		"< 2026-01-02 03:04:05.678 +03 >":     "2026-01-02 03:04:05.678 +03|",
		"Jan  2 03:04:05 host postgres[71]: ": "|71",
		"":                                    "|",
	} {
		if got := describe(t, prefix+"LOG:  m\n"); len(got) != 1 || got[0] != "1|"+want+"|LOG||m|||false" {
			t.Errorf("%q: got %q", prefix, got)
		}
	}
}

func FuzzRecords(f *testing.F) {
	f.Add(when + " [7] ERROR:  a\n\tb\n" + when + `,,,7,,695735a5.7,1,"a` + "\n" + `{"error_severity":"LOG"}`)
	f.Fuzz(func(t *testing.T, text string) {
		if records := describe(t, text); len(records) > len(text) {
			t.Errorf("%d bytes gave %d records", len(text), len(records))
		}
	})
}
