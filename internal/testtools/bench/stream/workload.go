package main

import (
	"bufio"
	"fmt"
	"io"
	"math/rand/v2"
	"strings"
)

// workload is a mix of transactions, of which many are open at once.
type workload struct {
	name string
	// locks says that they take locks, and that one in ten breaks a deadlock first.
	locks bool
	// extra is what a logger adds to each line.
	extra string
}

var workloads = []workload{
	{name: "commits"},
	{name: "commits, locks and deadlocks", locks: true},
	{name: "the same from a logger", locks: true, extra: `"time":"2026-03-01T12:00:00.123456789Z","level":"INFO","msg":"txn event",`},
}

const (
	concurrent = 64
	shards     = 16
)

// script returns the lines of one transaction, without their opening brace.
func (w workload) script(r *rand.Rand, id int, commit bool) (lines []string) {
	txn, a := fmt.Sprint("txn-", id), r.IntN(shards)
	nodes := []string{fmt.Sprint("shard-", a), fmt.Sprint("shard-", (a+1+r.IntN(shards-1))%shards)}
	emit := func(node, event, txn string, more ...string) {
		lines = append(lines, `"node":"`+node+`","event":"`+event+`","txn":"`+txn+`"`+strings.Join(more, "")+"}\n")
	}
	each := func(event string, more ...string) {
		emit(nodes[0], event, txn, more...)
		emit(nodes[1], event, txn, more...)
	}
	outcome, lock := `,"outcome":"abort"`, fmt.Sprintf(`,"lock":"accounts/%d","mode":"X"`, id)
	if commit {
		outcome = `,"outcome":"commit"`
	}
	if rival := txn + "-rival"; w.locks && r.IntN(10) == 0 {
		emit(nodes[0], "grant", txn, lock)
		emit(nodes[1], "grant", rival, lock)
		emit(nodes[1], "wait", txn, lock)
		emit(nodes[0], "wait", rival, lock)
		emit(nodes[0], "victim", rival)
		emit(nodes[0], "release", rival)
		emit(nodes[1], "release", rival)
		emit(nodes[1], "grant", txn, lock)
	} else if w.locks {
		each("grant", lock)
	}
	emit("tc", "begin", txn, `,"participants":["`, nodes[0], `","`, nodes[1], `"]`)
	each("vote", `,"vote":"yes"`)
	emit("tc", "decide", txn, outcome)
	each("finish", outcome)
	if w.locks {
		each("release")
	}
	emit("tc", "reply", txn, outcome)
	emit("tc", "forget", txn)
	return lines
}

// write writes at least so many events, and returns how many. All are sound but the last.
func (w workload) write(file io.Writer, events int, seed uint64) (written int, err error) {
	out, r := bufio.NewWriterSize(file, 1<<16), rand.New(rand.NewPCG(seed, 0))
	var open [][]string
	for id := 0; written < events || len(open) > 0; written++ {
		for ; written < events && len(open) < concurrent; id++ {
			open = append(open, w.script(r, id, id == 0 || r.IntN(10) > 0))
		}
		i := r.IntN(len(open))
		fmt.Fprint(out, "{", w.extra, open[i][0])
		if open[i] = open[i][1:]; len(open[i]) == 0 {
			open[i], open = open[len(open)-1], open[:len(open)-1]
		}
	}
	fmt.Fprintln(out, `{"event":"end"}`)
	fmt.Fprintln(out, `{"node":"tc","event":"reply","txn":"txn-0","outcome":"abort"}`)
	return written + 2, out.Flush()
}
