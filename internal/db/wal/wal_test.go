package wal

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

var records = []string{"first", "second\nline", "third"}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func written(t testing.TB) (path string, data []byte) {
	path = filepath.Join(t.TempDir(), "log")
	log, err := Create[int, string](path, 7)
	must(t, err)
	for _, record := range records {
		must(t, log.Force(record))
	}
	must(t, log.Close())
	data, err = os.ReadFile(path)
	must(t, err)
	return path, data
}

func TestTornLastRecordIsDroppedAndWrittenOver(t *testing.T) {
	path, data := written(t)
	for size := bytes.LastIndexByte(data[:len(data)-1], '\n') + 1; size < len(data); size++ {
		must(t, os.WriteFile(path, data[:size], 0o600))
		log, err := Open[int, string](path)
		must(t, err)
		must(t, log.Append("next"))
		must(t, log.Close())
		log, err = Open[int, string](path)
		must(t, err)
		if log.Header != 7 || !slices.Equal(log.Records, []string{records[0], records[1], "next"}) {
			t.Fatalf("cut to %d bytes: %+v", size, log)
		}
	}
}

func TestEveryChangedByteIsRefused(t *testing.T) {
	_, data := written(t)
	for at := range data {
		for change := 1; change < 256; change++ {
			damaged := slices.Clone(data)
			damaged[at] ^= byte(change)
			if log := new(Log[int, string]); log.parse(damaged) == nil {
				t.Fatalf("byte %d xor %#x is read as %q", at, change, log.Records)
			}
		}
	}
}

func TestMissingLineOrOtherVersionIsRefused(t *testing.T) {
	_, data := written(t)
	lines := strings.SplitAfter(string(data), "\n")
	for text, want := range map[string]string{
		"":       "damaged at line 1",
		lines[0]: "damaged at line 2",
		strings.Replace(string(data), lines[3], "", 1): "damaged at line 4",
		strings.Replace(string(data), "g 1", "g 2", 1): "not of version 1",
	} {
		if err := new(Log[int, string]).parse([]byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}

func FuzzParse(f *testing.F) {
	_, data := written(f)
	f.Add(data)
	f.Fuzz(func(t *testing.T, data []byte) {
		log := new(Log[int, string])
		if log.parse(data) == nil && len(log.Records) != bytes.Count(data, []byte("\n"))-2 {
			t.Errorf("a whole line was passed over: %q", log.Records)
		}
	})
}
