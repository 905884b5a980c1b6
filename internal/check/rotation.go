package check

import (
	"bytes"
	"cmp"
	"math"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/lockstep/lockstep/internal/format/logtime"
	"github.com/lockstep/lockstep/spec"
)

// origin is what a file's name and first lines say of the log that it is a part of.
type origin struct {
	// log is the file's path without what rotation added.
	log string
	// firstTime is 0 if none was found.
	firstTime int64
	// age is the n of "app.log.n".
	age int
}

var (
	// numbered matches logrotate's "app.log.2".
	numbered = regexp.MustCompile(`^(.+\.[A-Za-z]+)\.(\d{1,4})$`)
	// rotationMarks match a date, with any time or counter after it, as in
	// "postgresql-2026-01-02_030405.log" and "app.log-20260102"; the day in
	// "postgresql-Mon.log"; and the counter in "binlog.000002".
	rotationMarks = regexp.MustCompile(`[-_.]20\d\d-?[01]\d-?[0-3]\d([-_.T]\d+)*|-(Mon|Tue|Wed|Thu|Fri|Sat|Sun)\b|\.0\d{5}\b`)
	// containerRun matches the file that Kubernetes keeps for one run of a container.
	containerRun = regexp.MustCompile(`^\d+\.log$`)
	criLine      = regexp.MustCompile(`^\S+ std(out|err) [FP]`)
	anyTime      = regexp.MustCompile(`\d{4}[-/]\d\d[-/]\d\d[T ]\d\d:\d\d:\d\d(?:[.,]\d+)?(?:Z|[+-]\d\d:?\d\d)?|(?i:ts|time|timestamp)"?[:=] ?(\d{10,19}(?:\.\d+)?)`)
)

func originOf(in *input, head []byte) (o origin) {
	folder, name := filepath.Split(filepath.Clean(in.path))
	name = strings.TrimSuffix(name, ".gz")
	if m := numbered.FindStringSubmatch(name); m != nil {
		name = m[1]
		o.age, _ = strconv.Atoi(m[2])
	}
	name = rotationMarks.ReplaceAllString(name, "")
	if o.log = folder + name; containerRun.MatchString(name) && criLine.Match(head) {
		o.log = filepath.Clean(folder)
	}
	if m := anyTime.FindSubmatch(head); m != nil {
		if len(m[1]) > 0 {
			m[0] = m[1]
		}
		t, _ := logtime.Format{}.Parse(string(bytes.TrimSpace(m[0])))
		o.firstTime = t.Nanos
	} else if len(head) == 0 {
		o.firstTime = math.MaxInt64 // Nothing has been written to it yet.
	}
	return o
}

// groupRotated gathers the files of each log, the oldest first.
func groupRotated(files []*logFile) (groups [][]*logFile) {
	index := map[string]int{}
	for _, file := range files {
		if _, seen := index[file.log]; !seen {
			index[file.log], groups = len(groups), append(groups, nil)
		}
		groups[index[file.log]] = append(groups[index[file.log]], file)
	}
	for _, group := range groups {
		slices.SortFunc(group, olderByName)
		// The times are surer than the names, since some programs number their files the other way.
		if !slices.ContainsFunc(group, func(f *logFile) bool { return f.firstTime == 0 }) {
			slices.SortStableFunc(group, func(a, b *logFile) int { return cmp.Compare(a.firstTime, b.firstTime) })
		}
	}
	return groups
}

func olderByName(a, b *logFile) int {
	isCurrent := func(f *logFile) bool { return filepath.Clean(strings.TrimSuffix(f.path, ".gz")) == f.log }
	switch {
	case isCurrent(a) == isCurrent(b):
		return cmp.Or(cmp.Compare(b.age, a.age), cmp.Compare(a.path, b.path))
	case isCurrent(a):
		return 1
	default:
		return -1
	}
}

// nodeNames names the logs by the shortest form of their paths that tells them all apart.
func nodeNames(groups [][]*logFile) (names []spec.Node) {
	withoutExtension := func(path string) string { return strings.TrimSuffix(path, filepath.Ext(path)) }
	for _, form := range []func(string) string{
		func(path string) string { return withoutExtension(filepath.Base(path)) },
		func(path string) string { return filepath.Base(filepath.Dir(path)) },
		withoutExtension,
		filepath.ToSlash,
	} {
		names = names[:0]
		for _, group := range groups {
			name := group[0].path // A pipe's, such as /dev/fd/63, has no useful short form.
			if group[0].regular {
				name = form(group[0].log)
			}
			names = append(names, spec.Node(name))
		}
		if distinct := slices.Compact(slices.Sorted(slices.Values(names))); len(distinct) == len(names) && !slices.Contains(names, ".") && !slices.Contains(names, "") {
			break
		}
	}
	return names
}
