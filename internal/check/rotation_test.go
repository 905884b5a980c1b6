package check

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"
)

func TestRotatedFilesAreGroupedAndOrdered(t *testing.T) {
	const cri = "=2026-01-02T03:04:05Z stdout F x"
	// A file is its path and, after any "=", its first line.
	for files, want := range map[string]string{
		"a.log|a.log.10.gz|b.log|a.log.2":                                  "a: a.log.10.gz a.log.2 a.log; b: b.log",
		"a.log|a.log-20260103|a.log-20260102.gz":                           "a: a.log-20260102.gz a.log-20260103 a.log",
		"a.log|a-2026-01-02T03-04-05.678.log.gz":                           "a: a-2026-01-02T03-04-05.678.log.gz a.log",
		"x/pg-2026-01-03_000000.csv|y/pg.csv|x/pg-2026-01-02_000000.csv":   "x: x/pg-2026-01-02_000000.csv x/pg-2026-01-03_000000.csv; y: y/pg.csv",
		"pg-Mon.log=2026-01-05 00:00:00|pg-Sun.log=2026-01-04 00:00:00":    "pg: pg-Sun.log pg-Mon.log",
		`a.log.2={"ts":1767323046.5}|a.log.1={"ts":1767323045.5}`:          "a: a.log.1 a.log.2",
		"a.log=|a.log.1=2026-01-04 00:00:00":                               "a: a.log.1 a.log",
		"binlog.000002.sql|binlog.000001.sql":                              "binlog: binlog.000001.sql binlog.000002.sql",
		"db/1.log" + cri + "|db/0.log.20260102-030405.gz" + cri + "|k.log": "db: db/0.log.20260102-030405.gz db/1.log; k: k.log",
		"1.log|2.log|node-1.log|node.2|node.3":                             "1.log: 1.log; 2.log: 2.log; node-1.log: node-1.log; node.2: node.2; node.3: node.3",
	} {
		var logs []*logFile
		for file := range strings.SplitSeq(files, "|") {
			path, head, found := strings.Cut(file, "=")
			if !found {
				head = "no time"
			}
			in := &input{path: filepath.FromSlash(path), regular: true}
			logs = append(logs, &logFile{input: in, origin: originOf(in, []byte(head))})
		}
		groups := groupRotated(logs)
		var got []string
		for i, node := range nodeNames(groups) {
			got = append(got, fmt.Sprintf("%s: %s", node, strings.Join((&nodeLog{files: groups[i]}).paths(), " ")))
		}
		if got := filepath.ToSlash(strings.Join(got, "; ")); got != want {
			t.Errorf("%s:\n got %s\nwant %s", files, got, want)
		}
	}
}
