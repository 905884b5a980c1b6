package eventlog

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"

	"github.com/lockstep/lockstep/internal/base/textfile"
	"github.com/lockstep/lockstep/internal/testtools/eventtest"
	"github.com/lockstep/lockstep/spec"
)

func checkFile(file []byte) (string, error) {
	text, err := textfile.Decode(bytes.NewReader(file))
	if err != nil {
		return "", err
	}
	var c spec.Checker
	err = ObserveAll(&c, text)
	if len(c.Violations()) > 0 {
		return "invalid " + string(c.Violations()[0].Rule), err
	}
	return c.Verdict().String() + " -", err
}

func readCase(t testing.TB, name string) []byte {
	t.Helper()
	text, err := os.ReadFile(filepath.Join("../../../spec/testdata/cases", name))
	if err != nil {
		t.Fatal(err)
	}
	return text
}

func gzipped(text []byte) []byte {
	var file bytes.Buffer
	w := gzip.NewWriter(&file)
	_, _ = w.Write(text)
	w.Close()
	return file.Bytes()
}

func TestCasesInEveryForm(t *testing.T) {
	replace := func(pairs ...string) func([]byte) []byte {
		return func(text []byte) []byte { return []byte(strings.NewReplacer(pairs...).Replace(string(text))) }
	}
	forms := map[string]func([]byte) []byte{
		"clean":       bytes.Clone,
		"gzip":        gzipped,
		"upper case":  bytes.ToUpper,
		"no last LF":  bytes.TrimSpace,
		"BOMs":        func(text []byte) []byte { return append([]byte("\ufeff"), replace("\n", "\n\ufeff")(text)...) },
		"CRLF, blank": replace("\n", "\r\n \t\r\n"),
		"spaces":      replace(`":"`, ` " : " `, `","`, `" ,	"`, "{", " { ", `"t1"`, `"t1 "`),
		"numbers":     replace(`"t1"`, "9007199254740993", `"t2"`, "9007199254740992", `["t1"]`, `["9007199254740993"]`),
		"escapes":     replace(`"txn"`, `"\u0074xn"`, `"K"]`, `"\u004b"]`),
		"more fields": replace("{", `{"time":"noon","x":{"event":"end","y":[1.5e3,null]},"lock":null,`),
		"UTF-16": func(text []byte) []byte {
			encoded, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().Bytes(text)
			return encoded
		},
	}
	for line := range strings.Lines(string(readCase(t, "expected.tsv"))) {
		columns := strings.Split(line, "\t")
		text, want := readCase(t, columns[0]), columns[1]+" "+columns[2]
		for name, form := range forms {
			if got, err := checkFile(form(text)); got != want || err != nil {
				t.Errorf("%s, %s: got %s (%v), want %s", columns[0], name, got, err, want)
			}
		}
	}
}

func TestCutShortNeverPasses(t *testing.T) {
	text := readCase(t, "retries.jsonl")
	for end := 1; end < len(text); end++ {
		_, err := checkFile(text[:end])
		if whole := text[end-1] == '}' || text[end-1] == '\n'; !whole && !errors.Is(err, errCutShort) {
			t.Errorf("cut at %d: %v", end, err)
		}
	}
	zipped := gzipped(text)
	for end := 2; end < len(zipped); end++ {
		if _, err := checkFile(zipped[:end]); err == nil {
			t.Errorf("gzip cut at %d passes", end)
		}
	}
}

func TestReadErrorIsNotBlamedOnTheLine(t *testing.T) {
	failure := errors.New("disk fails")
	err := NewReader(io.MultiReader(strings.NewReader(`{"eve`), iotest.ErrReader(failure))).Next(new(Record))
	if !errors.Is(err, failure) {
		t.Error(err)
	}
}

var badLines = map[string]string{
	`{"node":"K","event":"comit","txn":1}`:                       `unknown event "comit": want one of begin, vote`,
	`{"node":"K","txn":1}`:                                       `no "event"`,
	`{"event":"forget","txn":1}`:                                 `the "forget" event has no "node"`,
	`{"node":"K","event":"forget","txn":" "}`:                    `no "txn"`,
	`{"node":"K","event":"forget","txn":{}}`:                     `"txn" has {} where a string or a number should be`,
	`{"node":"K","event":"begin","txn":1}`:                       `no "participants"`,
	`{"node":"K","event":"begin","txn":1,"participants":"K,S"}`:  `where a list should be`,
	`{"node":"K","event":"recover","prepared":[""]}`:             `empty name`,
	`{"node":"K","event":"vote","txn":1,"vote":true}`:            `unknown vote true`,
	`{"node":"K","event":"decide","txn":1,"outcome":"unknown"}`:  `want one of commit, abort`,
	`{"node":"K","event":"wait","txn":1,"lock":1}`:               `no "mode"`,
	`{"node":"K","event":"vote","txn":1,"vote":"no","Vote":"x"}`: `"vote" is given twice`,
	`{"event":"end"}{"event":"end"}`:                             `column 16`,
	`{"event":"end",}`:                                           `a field name`,
	`INFO {"event":"end"}`:                                       `found "INFO {`,
	`[{"event":"end"}]`:                                          `JSON array`,
	`{"event":"end","x":` + strings.Repeat("[", maxDepth):        `nest more than 1000 deep`,
}

func TestBadLinesNameTheirCause(t *testing.T) {
	check := func(line, want string) {
		_, err := checkFile([]byte("\n" + line + "\n"))
		if err == nil || !strings.HasPrefix(err.Error(), "line 2: ") || !strings.Contains(err.Error(), want) {
			t.Errorf("%.80s: got %v, want %s", line, err, want)
		}
	}
	for line, want := range badLines {
		check(line, want)
	}
	check(strings.Repeat(" ", maxLine), "longer than 16 MiB")
}

func TestTimes(t *testing.T) {
	read := func(time string) ([]Record, error) {
		return readAll(strings.NewReader(`{"event":"end","time":` + time + `}`))
	}
	for _, time := range []string{
		`1700000000500000001`, `1700000000.500000001`, `null,"ts":1700000000.500000001`, `null,"@timestamp":"2023-11-14T22:13:20.500000001Z"`,
		`"1700000000500000001"`, `"2023-11-14T22:13:20.500000001Z"`, `"2023-11-14 23:13:20.500000001+01:00"`,
	} {
		if log, err := read(time); err != nil || log[0].Time != 1700000000500000001 {
			t.Errorf("%s: %v, %v", time, log, err)
		}
	}
	for _, time := range []string{`17.5`, `"2023-11-14T22:13:20"`, `"0001-01-01T00:00:00Z"`, `true`} {
		if _, err := read(time); err == nil {
			t.Errorf("%s is accepted", time)
		}
	}
}

func TestWriteThenRead(t *testing.T) {
	r := rand.New(rand.NewPCG(5, 0))
	var events []spec.Event
	for range 50 {
		events = append(append(events, eventtest.RandomCommit(r, `<"é\>`)...), eventtest.RandomLockEvent(r, 3, []spec.Mode{spec.S, spec.IX, spec.XGap}))
	}
	var file bytes.Buffer
	if err := Write(&file, events); err != nil {
		t.Fatal(err)
	}
	log, err := readAll(&file)
	if err != nil || !slices.EqualFunc(log, events, func(r Record, e spec.Event) bool { return reflect.DeepEqual(r.Event, e) }) {
		t.Errorf("read %v, %v", log, err)
	}
}

func TestWriteEscapesWhatATerminalWouldObey(t *testing.T) {
	var file bytes.Buffer
	if err := Write(&file, []spec.Event{{Kind: spec.EventCrash, Node: "a\u202e\u009bb"}}); err != nil {
		t.Fatal(err)
	}
	if want := `a\u202e\u009bb`; !strings.Contains(file.String(), want) {
		t.Errorf("got %q, want %s in it", file.String(), want)
	}
}

func TestIsProtocol(t *testing.T) {
	for head, want := range map[string]bool{
		"\n" + `{"f":1,"event":"end"}`:                          true,
		`{"node":"K","event":"comit"`:                           true,
		`[{"node":"K","event":"crash"}]`:                        true,
		`{"type":"invoke","f":"read","process":0,"event":"op"}`: false,
		`{:type :invoke, :f :txn, :process 0}`:                  false,
	} {
		if IsProtocol([]byte(head)) != want {
			t.Errorf("%s: want %v", head, want)
		}
	}
}

// FuzzParseEvent holds the scanner to encoding/json's idea of JSON, and each
// event to what encoding/json finds in the line.
func FuzzParseEvent(f *testing.F) {
	for line := range bytes.Lines(slices.Concat(readCase(f, "retries.jsonl"), readCase(f, "phantom.jsonl"))) {
		f.Add(line)
	}
	for line := range badLines {
		f.Add([]byte(line))
	}
	f.Add([]byte(`{ "EVENT":"Victim","node":-1.0e+2,"t\u0078n":" \ud83d\ude00\n","x":[true,false,{"a":null}]}`))
	f.Fuzz(func(t *testing.T, line []byte) {
		s := scanner{text: line}
		s.value(0)
		s.peek()
		if valid := s.err == nil && s.at == len(line); valid != json.Valid(line) && len(line) < maxDepth {
			t.Fatalf("valid is %v (%v)", valid, s.err)
		}
		e, err := ParseEvent(line)
		if err != nil {
			return
		}
		fields := decodedFields(t, line)
		written, _ := json.Marshal(e)
		for name, values := range decodedFields(t, written) {
			same := func(value string) bool { return strings.EqualFold(value, values[0]) }
			if utf8.Valid(line) && !slices.ContainsFunc(fields[name], same) {
				t.Fatalf("%s is %q, want one of %q", name, values[0], fields[name])
			}
		}
		if again, err := ParseEvent(written); utf8.Valid(line) && (err != nil || !reflect.DeepEqual(again, e)) {
			t.Fatalf("%v comes back as %v, %v", e, again, err)
		}
		spec.Check([]spec.Event{e})
	})
}

// decodedFields gives the text of every value of each field, by encoding/json.
func decodedFields(t *testing.T, line []byte) map[string][]string {
	decoder := json.NewDecoder(bytes.NewReader(line))
	decoder.UseNumber()
	if _, err := decoder.Token(); err != nil || !json.Valid(line) {
		t.Fatalf("%s is accepted", line)
	}
	fields := map[string][]string{}
	for decoder.More() {
		key, _ := decoder.Token()
		var value any
		if err := decoder.Decode(&value); err != nil {
			t.Fatal(err)
		}
		name := strings.ToLower(plainText(key))
		fields[name] = append(fields[name], plainText(value))
	}
	return fields
}

func plainText(value any) (text string) {
	switch value := value.(type) {
	case string:
		return strings.TrimSpace(value)
	case json.Number:
		return string(value)
	case []any:
		for _, item := range value {
			text += plainText(item) + ","
		}
	}
	return text
}

func readAll(text io.Reader) (records []Record, err error) {
	reader := NewReader(text)
	reader.StrictTimes = true
	err = reader.Each(func(record *Record) error {
		records = append(records, *record)
		return nil
	})
	return records, err
}
