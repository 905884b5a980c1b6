package main

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"strings"
	"time"
)

// line is what a service logs in one call.
type line struct {
	time          time.Time
	node, message string
	// attributes alternates keys and values.
	attributes []string
}

// style writes a line in one format.
type style func(w io.Writer, l line)

const stamp = "2006-01-02T15:04:05.000000Z"

func asJSON(w io.Writer, l line) {
	fmt.Fprintf(w, `{"time":"%s","level":"INFO","msg":"%s","service":{"name":"bank","node":"%s"}`, l.time.Format(stamp), l.message, l.node)
	for i := 0; i < len(l.attributes); i += 2 {
		fmt.Fprintf(w, `,"%s":"%s"`, l.attributes[i], l.attributes[i+1])
	}
	fmt.Fprint(w, "}\n")
}

func writePairs(w io.Writer, attributes []string) {
	for i := 0; i < len(attributes); i += 2 {
		fmt.Fprintf(w, " %s=%s", attributes[i], attributes[i+1])
	}
	fmt.Fprintln(w)
}

func asLogfmt(w io.Writer, l line) {
	fmt.Fprintf(w, `time=%s level=INFO msg="%s" service.name=bank service.node=%s`, l.time.Format(stamp), l.message, l.node)
	writePairs(w, l.attributes)
}

func asText(w io.Writer, l line) {
	fmt.Fprintf(w, "%s INFO [%s] com.example.bank.Service - %s", l.time.Format(stamp), l.node, l.message)
	writePairs(w, l.attributes)
}

// inDocker wraps JSON as Docker's json-file driver does.
func inDocker(w io.Writer, l line) {
	var inner strings.Builder
	asJSON(&inner, l)
	quoted, _ := json.Marshal(inner.String()) // A string always marshals.
	fmt.Fprintf(w, `{"log":%s,"stream":"stderr","time":"%s"}`+"\n", quoted, l.time.Format(stamp))
}

// writeFile repeats a step of writing until the file has the size.
func writeFile(path string, size int64, step func(w io.Writer, n int)) (steps int, err error) {
	file, err := os.Create(path)
	if err != nil {
		return 0, err
	}
	defer file.Close()
	buffered := bufio.NewWriterSize(file, 1<<20)
	for written := int64(0); written < size; {
		for range 100 {
			step(buffered, steps)
			steps++
		}
		if written, err = file.Seek(0, io.SeekCurrent); err != nil {
			return 0, err
		}
		written += int64(buffered.Buffered())
	}
	return steps, buffered.Flush()
}

var start = time.Date(2026, 1, 2, 0, 0, 0, 0, time.UTC)

// eventsPerCommit is how many of a transaction's lines are events.
const eventsPerCommit = 6

// serviceLog returns a step that logs one commit, with so many unrelated lines for each of its events.
func serviceLog(write style, unrelated int) func(io.Writer, int) {
	random, now := rand.New(rand.NewPCG(1, 2)), start
	log := func(w io.Writer, node, message string, attributes ...string) {
		now = now.Add(20 * time.Microsecond)
		write(w, line{now, node, message, attributes})
	}
	others := []string{"request served", "request served", "request served", "cache miss", "statement prepared", "query finished"}
	return func(w io.Writer, n int) {
		txn := fmt.Sprint("order-", n)
		for _, event := range [eventsPerCommit][]string{
			{"tc", "commit started", "shards", "k,s"}, {"k", "branch prepared"}, {"s", "branch prepared"},
			{"tc", "outcome logged", "outcome", "commit"}, {"k", "branch ended", "outcome", "commit"}, {"s", "branch ended", "outcome", "commit"},
		} {
			log(w, event[0], event[1], append([]string{"txn", txn}, event[2:]...)...)
			for range unrelated {
				log(w, event[0], others[random.IntN(len(others))], "method", "GET", "path", fmt.Sprint("/accounts/", random.IntN(1e6)),
					"trace", fmt.Sprintf("%016x%016x", random.Uint64(), random.Uint64()), "took", fmt.Sprint(random.IntN(900), "us"))
			}
		}
	}
}

// postgresLog returns a step that logs one server's branch of a commit, and so many other statements.
func postgresLog(server, unrelated int) func(io.Writer, int) {
	return func(w io.Writer, n int) {
		log := func(milliseconds, process int, format string, args ...any) {
			now := start.Add(time.Duration(10*n+milliseconds) * time.Millisecond)
			fmt.Fprintf(w, "%s [%d] bank@bank LOG:  execute <unnamed>: %s\n", now.Format("2006-01-02 15:04:05.000 MST"), 1000*server+process, fmt.Sprintf(format, args...))
		}
		log(0, 0, "BEGIN")
		log(0, 0, "UPDATE accounts SET balance = balance + 1 WHERE id = %d", n)
		log(1, 0, "PREPARE TRANSACTION 'order-%d'", n)
		for i := range unrelated {
			log(2, 1+i%16, "SELECT owner, balance, opened_at FROM accounts WHERE id = %d AND closed_at IS NULL", n+i)
		}
		log(5, 0, "COMMIT PREPARED 'order-%d'", n)
	}
}

// fieldRules is the map for JSON and logfmt, after its format.
const fieldRules = `
time = "{time}"
node = "{service.node}"
txn = "{txn}"
outcome = "{outcome}"
rule = [
  { when.msg = "commit started", event = "begin", participants = "{shards}" },
  { when.msg = "branch prepared", event = "vote", vote = "yes" },
  { when.msg = "outcome logged", event = "decide" },
  { when.msg = "branch ended", event = "finish" },
]`

const (
	jsonMap   = `format = "json"` + fieldRules
	logfmtMap = `format = "logfmt"` + fieldRules
	textMap   = `format = "text"
pattern = '^(?P<time>\S+) \w+ \[(?P<node>\w+)\]'
time = "{time}"
node = "{node}"
txn = "{txn}"
outcome = "{outcome}"
rule = [
  { pattern = 'commit started txn=(?P<txn>\S+) shards=(?P<shards>\S+)', event = "begin", participants = "{shards}" },
  { pattern = 'branch prepared txn=(?P<txn>\S+)', event = "vote", vote = "yes" },
  { pattern = 'outcome logged txn=(?P<txn>\S+) outcome=(?P<outcome>\w+)', event = "decide" },
  { pattern = 'branch ended txn=(?P<txn>\S+) outcome=(?P<outcome>\w+)', event = "finish" },
]`
	// jqFilter selects the lines that jsonMap makes events of.
	jqFilter = `select(.msg == "commit started" or .msg == "branch prepared" or .msg == "outcome logged" or .msg == "branch ended")`
)
