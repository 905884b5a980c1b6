// Command explain times "lockstep explain" on logs of nothing but deadlocks, side by side
// with pgBadger and with the parser of pt-deadlock-logger. Run it from the repository's root.
package main

import (
	"bufio"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/dustin/go-humanize"
)

const captures = "internal/report/explain/testdata/"

// contest is one kind of log, and the tool that people read it with.
type contest struct {
	name, peer, debianPackage string
	// files hold one deadlock each, which report cuts out.
	files  []string
	report *regexp.Regexp
	// arguments make the peer print a number that count matches, which must be that of the deadlocks.
	arguments func(peer, log string) []string
	count     *regexp.Regexp
}

// parseOnly loads pt-deadlock-logger as a library, so that it connects to nothing and checks
// no version. It gives each report to the tool's parser, and prints how many had two sides.
const parseOnly = `require $ARGV[0]; open my $log, '<', $ARGV[1] or die; local $/ = "\nTRANSACTIONS\n------------\n"; my $count = 0;
	while (my $status = <$log>) { $count++ if keys %{pt_deadlock_logger::parse_deadlocks($status)} >= 2 } print "$count\n"`

var contests = []contest{
	{
		name: "postgres", peer: "pgbadger", debianPackage: "pgbadger",
		files:  []string{"misread/pg-upgrade.log", "misread/pg-unique-insert.log", "misread/pg-comments.log"},
		report: regexp.MustCompile(`(?s).*`),
		arguments: func(peer, log string) []string {
			return []string{peer, "--quiet", "--format=stderr", "--prefix=%m [%p] %u@%d ", "--extension=text", "--outfile=-", log}
		},
		count: regexp.MustCompile(`Number of events: ([\d,]+)`),
	},
	{
		name: "innodb", peer: "pt-deadlock-logger", debianPackage: "percona-toolkit",
		files:     []string{"mysql-8.0/opposite_equal.status.txt", "mysql-8.0/gap_insert.status.txt", "mysql-8.0/fk_equal.status.txt"},
		report:    regexp.MustCompile(`(?s)\n-+\nLATEST DETECTED DEADLOCK\n.*\nTRANSACTIONS\n-+\n`),
		arguments: func(peer, log string) []string { return []string{"perl", "-e", parseOnly, peer, log} },
		count:     regexp.MustCompile(`^(\d+)`),
	},
}

func main() {
	deadlocks := flag.Int("deadlocks", 8_000, "deadlocks in each log")
	rows := flag.String("rows", "postgres,innodb", "the logs to time")
	lockstep := flag.String("lockstep", "", "the command to time; by default it is built")
	keep := flag.Bool("keep", false, "keep the logs, and print their folder")
	flag.Parse()
	if err := run(*deadlocks, *rows, *lockstep, *keep); err != nil {
		log.Fatal(err)
	}
}

func run(deadlocks int, rows, lockstep string, keep bool) error {
	folder, err := os.MkdirTemp("", "lockstep-explain-")
	if err != nil {
		return err
	}
	if keep {
		fmt.Println(folder)
	} else {
		defer os.RemoveAll(folder)
	}
	if lockstep == "" {
		lockstep = filepath.Join(folder, "lockstep")
		if output, err := exec.Command("go", "build", "-o", lockstep, "./cmd/lockstep").CombinedOutput(); err != nil {
			return fmt.Errorf("%w\n%s", err, output)
		}
	}
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	defer table.Flush()
	fmt.Fprintln(table, "log\tsize\tlockstep explain\tpeer\tratio (goal 3)")
	for _, c := range contests {
		if !strings.Contains(rows, c.name) {
			continue
		}
		row, err := c.measure(lockstep, filepath.Join(folder, c.name+".log"), deadlocks)
		if err != nil {
			return fmt.Errorf("%s: %w", c.name, err)
		}
		fmt.Fprintln(table, row)
	}
	return nil
}

func (c contest) measure(lockstep, path string, deadlocks int) (row string, err error) {
	peer, err := exec.LookPath(c.peer)
	if err != nil {
		return fmt.Sprintf("%s\t\t\tnot timed: install Debian's %s", c.name, c.debianPackage), nil //nolint:nilerr // The row says so.
	}
	size, err := c.writeLog(path, deadlocks)
	if err != nil {
		return "", err
	}
	ours, ourErr := bestOfThree([]string{lockstep, "explain", path}, regexp.MustCompile(`(?m)^([\d,]+) deadlocks: `), deadlocks)
	theirs, theirErr := bestOfThree(c.arguments(peer, path), c.count, deadlocks)
	return fmt.Sprintf("%s\t%s\t%.2f s\t%s: %.2f s\t%.1f", c.name, humanize.Bytes(size), ours.Seconds(), c.peer, theirs.Seconds(),
		theirs.Seconds()/ours.Seconds()), errors.Join(ourErr, theirErr)
}

var (
	clockPattern   = regexp.MustCompile(`\d{4}-\d\d-\d\d \d\d:\d\d:\d\d`)
	literalPattern = regexp.MustCompile(`(id ?= ?|values \('?)\w+`)
)

// writeLog repeats the captured reports, with a new time and new literals in each.
func (c contest) writeLog(path string, deadlocks int) (size uint64, err error) {
	var reports []string
	for _, name := range c.files {
		text, err := os.ReadFile(captures + name)
		if err != nil {
			return 0, err
		}
		report := clockPattern.ReplaceAllString(c.report.FindString(string(text)), "<time>")
		reports = append(reports, literalPattern.ReplaceAllString(report, "${0}<n>"))
	}
	file, err := os.Create(path)
	if err != nil {
		return 0, err
	}
	out := bufio.NewWriter(file)
	for i := range deadlocks {
		at := time.Date(2026, 1, 1, 0, 0, 3*i, 0, time.UTC).Format(time.DateTime)
		n, _ := out.WriteString(strings.ReplaceAll(strings.ReplaceAll(reports[i%len(reports)], "<time>", at), "<n>", strconv.Itoa(i)))
		size += uint64(n)
	}
	return size, errors.Join(out.Flush(), file.Close())
}

func bestOfThree(arguments []string, count *regexp.Regexp, deadlocks int) (best time.Duration, err error) {
	for attempt := range 3 {
		start := time.Now()
		output, err := exec.Command(arguments[0], arguments[1:]...).Output()
		if took := time.Since(start); attempt == 0 || took < best {
			best = took
		}
		if m := count.FindSubmatch(output); err != nil || m == nil || strings.ReplaceAll(string(m[1]), ",", "") != strconv.Itoa(deadlocks) {
			return best, errors.Join(fmt.Errorf("%s did not find %d deadlocks:\n%.2000s", arguments[0], deadlocks, output), err)
		}
	}
	return best, nil
}
