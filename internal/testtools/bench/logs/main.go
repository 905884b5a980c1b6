// Command logs times lockstep check on the logs of applications and servers,
// against jq only selecting the same lines.
package main

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/lockstep/lockstep/internal/base/terminal"
	"github.com/lockstep/lockstep/internal/testtools/bench/peak"
	"github.com/lockstep/lockstep/internal/testtools/bench/process"
	"github.com/lockstep/lockstep/spec"
)

// unrelated is how many other lines there are for each event.
const unrelated = 49

type row struct {
	name string
	// share is the part of -size that its logs take.
	share float64
	// write is nil for the logs of two PostgreSQL servers.
	write     style
	mapping   string
	unrelated int
	flags     []string
}

var merged = []string{"--merge", "--skew", "1ms"}

var rows = []row{
	{name: "json", share: 1, write: asJSON, mapping: jsonMap, unrelated: unrelated},
	{name: "logfmt", share: 0.25, write: asLogfmt, mapping: logfmtMap, unrelated: unrelated},
	{name: "text", share: 0.25, write: asText, mapping: textMap, unrelated: unrelated},
	{name: "docker", share: 0.25, write: inDocker, mapping: jsonMap, unrelated: unrelated},
	{name: "postgres", share: 0.25, unrelated: 2 * unrelated, flags: merged},
	{name: "json-dense", share: 0.25, write: asJSON, mapping: jsonMap, flags: merged},
	{name: "postgres-dense", share: 0.4, flags: merged},
}

type bench struct {
	folder string
	size   float64
	withJQ bool
}

func main() {
	only := flag.String("only", "", "the rows to run, between commas: json, logfmt, text, docker, postgres, json-dense, postgres-dense")
	var b bench
	flag.Float64Var(&b.size, "size", 1e9, "the bytes of the json row's log; the others are smaller")
	flag.BoolVar(&b.withJQ, "jq", true, "time jq on the json row")
	flag.StringVar(&b.folder, "keep", "", "write the logs in this folder, and keep them")
	flag.Parse()
	if err := b.run(*only); err != nil {
		log.Fatal(err)
	}
}

func (b bench) path(name string) string { return filepath.Join(b.folder, name) }

func (b bench) run(only string) (err error) {
	if b.folder == "" {
		if b.folder, err = os.MkdirTemp("", "lockstep-logs-"); err != nil {
			return err
		}
		defer os.RemoveAll(b.folder)
	}
	if err := process.Build(b.path("lockstep.exe")); err != nil {
		return err
	}
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	defer table.Flush()
	fmt.Fprintln(table, "log\tsize\tevents\tlockstep check\tCPU\tMB/s\tpeak\tbytes an event\tjq\tratio (goal 3)")
	for _, r := range rows {
		if only != "" && !slices.Contains(strings.Split(only, ","), r.name) {
			continue
		}
		cells, err := b.measure(r)
		if err != nil {
			return fmt.Errorf("%s: %w", r.name, err)
		}
		fmt.Fprintln(table, cells)
	}
	return nil
}

// generate returns the arguments that name the row's logs, and how many events they hold.
func (b bench) generate(r row) (args []string, events int, err error) {
	size := int64(b.size * r.share)
	if r.write != nil {
		args = []string{"--map", b.path(r.name + ".toml"), b.path(r.name + ".log")}
		if err := os.WriteFile(args[1], []byte(r.mapping), 0o666); err != nil {
			return nil, 0, err
		}
		commits, err := writeFile(args[2], size, serviceLog(r.write, r.unrelated))
		return args, commits * eventsPerCommit, err
	}
	for server := 1; server <= 2; server++ {
		path := b.path(fmt.Sprintf("%s%d.log", r.name, server))
		commits, err := writeFile(path, size/2, postgresLog(server, r.unrelated))
		if err != nil {
			return nil, 0, err
		}
		args, events = append(args, path), events+2*commits
	}
	return args, events, nil
}

func (b bench) measure(r row) (string, error) {
	args, events, err := b.generate(r)
	if err != nil {
		return "", err
	}
	check := exec.Command(b.path("lockstep.exe"), slices.Concat([]string{"check", "--json"}, r.flags, args)...)
	out, took, err := timeCommand(check)
	var result struct{ Counts spec.Counts }
	if err != nil || json.Unmarshal(out, &result) != nil || result.Counts.Events != events {
		return "", fmt.Errorf("want %d valid events, got %s (%w)", events, out, err)
	}
	size, state := b.size*r.share, check.ProcessState
	memory, perEvent := peak.Memory(state), "-"
	if r.unrelated == 0 {
		perEvent = fmt.Sprint(memory / int64(events))
	}
	cells := fmt.Sprintf("%s\t%s\t%s\t%.2f s\t%.2f s\t%.0f\t%s\t%s", r.name, humanize.Bytes(uint64(size)), terminal.Count(events),
		took.Seconds(), (state.UserTime() + state.SystemTime()).Seconds(), size/1e6/took.Seconds(), humanize.Bytes(uint64(memory)), perEvent)
	if r.name != "json" || !b.withJQ {
		return cells + "\t-\t-", nil
	}
	// jq's lines are only counted: a child's peak memory starts at its parent's.
	var selected lineCounter
	jq := exec.Command("jq", "-c", jqFilter, args[len(args)-1])
	jq.Stdout, jq.Stderr = &selected, os.Stderr
	began := time.Now()
	if err := jq.Run(); err != nil || int(selected) != events {
		return "", fmt.Errorf("jq selected %d lines of %d (%w)", selected, events, err)
	}
	jqTook := time.Since(began)
	return fmt.Sprintf("%s\t%.1f s\t%.1f", cells, jqTook.Seconds(), jqTook.Seconds()/took.Seconds()), nil
}

func timeCommand(command *exec.Cmd) (out []byte, took time.Duration, err error) {
	command.Stderr = os.Stderr
	began := time.Now()
	out, err = command.Output()
	return out, time.Since(began), err
}

type lineCounter int

func (c *lineCounter) Write(data []byte) (int, error) {
	*c += lineCounter(bytes.Count(data, []byte("\n")))
	return len(data), nil
}
