package check

import (
	"context"
	"errors"
	"fmt"
	"io"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/lockstep/lockstep/internal/format/eventlog"
	"github.com/lockstep/lockstep/internal/format/loglines"
	"github.com/lockstep/lockstep/internal/format/logmap"
	"github.com/lockstep/lockstep/internal/format/serverlog"
	"github.com/lockstep/lockstep/internal/format/xid"
	"github.com/lockstep/lockstep/spec"
)

// LogOptions are the flags for the logs that servers and applications write by themselves.
type LogOptions struct {
	// Map, if set, reads every file that is no server's log.
	Map *logmap.Map
	Txn *xid.Pattern
}

// logFile is a file of a server's or an application's log.
type logFile struct {
	*input
	// unread is the text that was opened to recognise the format, until it is used.
	unread io.Reader
	// format is Unknown for an application's log.
	format serverlog.Format
	origin
}

// asLog returns nil if the file, which starts with head, is no such log.
func (r *Run) asLog(in *input, head []byte) *logFile {
	format := serverlog.Recognise(head)
	if format == serverlog.Unknown && r.Map == nil {
		return nil
	}
	return &logFile{input: in, format: format, origin: originOf(in, head)}
}

// judgeLog judges one log as a whole run.
func (r *Run) judgeLog(ctx context.Context, file *logFile, result *Result) {
	run := r.newLogRun([]*logFile{file})
	if err := untilDone(ctx, func() error {
		defer run.joinServers()
		return run.logs[0].readServer(ctx)
	}); err != nil {
		result.stopped(ctx, err)
		return
	}
	r.protocol(ctx, run.logs[0], result)
}

// logSources reads the files as logs of one run. Other sources of the run have times with a zone.
func (r *Run) logSources(ctx context.Context, files []*logFile, withOthers bool) (sources []Source, err error) {
	run := r.newLogRun(files)
	run.withOthers = withOthers
	for _, log := range run.logs {
		sources = append(sources, log)
	}
	return sources, untilDone(ctx, func() error {
		defer run.joinServers()
		var readers errgroup.Group
		readers.SetLimit(runtime.GOMAXPROCS(0))
		for _, log := range run.logs {
			readers.Go(func() error {
				if err := log.readServer(ctx); err != nil {
					return fmt.Errorf("%s: %w", log.Name(), err)
				}
				return nil
			})
		}
		return readers.Wait()
	})
}

// untilDone stops waiting for the work when ctx ends, since sorting millions of branches can't be interrupted.
func untilDone(ctx context.Context, work func() error) error {
	done := make(chan error, 1)
	go func() { done <- work() }()
	select {
	case err := <-done:
		return err
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// logRun is the logs of one run.
type logRun struct {
	*Run
	logs       []*nodeLog
	withOthers bool
	// joined is what the servers' logs leave open.
	joined eventlog.Caveats
	// serverTxns holds the servers' transactions if the run has an application's log
	// too. isLinked says that such a log names one of them.
	serverTxns map[spec.Txn]bool
	isLinked   bool
}

// nodeLog is one node's log, as a Source. It has either a server or a mapped log, once it is read.
type nodeLog struct {
	run  *logRun
	node spec.Node
	// files are in order, the oldest first.
	files  []*logFile
	server *serverlog.Server
	mapped *logmap.Log
	// given says that a server's events have been given once.
	given bool
	// hidesServer says that the map reads it, although some of its lines are a server's.
	hidesServer bool
}

func (r *Run) newLogRun(files []*logFile) *logRun {
	run := &logRun{Run: r}
	groups := groupRotated(files)
	for i, node := range nodeNames(groups) {
		run.logs = append(run.logs, &nodeLog{run: run, node: node, files: groups[i]})
	}
	return run
}

func (run *logRun) joinServers() {
	var servers []*serverlog.Server
	for _, log := range run.logs {
		if log.server != nil {
			servers = append(servers, log.server)
		}
	}
	if servers != nil {
		run.joined = serverlog.Join(servers, serverlog.Options{Txn: run.Txn, Skew: run.Skew, SkewUnknown: run.SkewUnknown, Ended: run.Ended})
	}
	if servers != nil && len(servers) < len(run.logs) {
		run.serverTxns = map[spec.Txn]bool{}
		for _, server := range servers {
			for txn := range server.Transactions() {
				run.serverTxns[txn] = true
			}
		}
	}
}

func (l *nodeLog) Name() string { return l.files[len(l.files)-1].path }

func (l *nodeLog) HasBegins() bool { return l.server == nil && l.run.Map.HasBegins() }

func (l *nodeLog) paths() (paths []string) {
	for _, file := range l.files {
		paths = append(paths, file.path)
	}
	return paths
}

// readServer reads a server's log whole, since a later line can take back an
// earlier one. It does nothing to an application's.
func (l *nodeLog) readServer(ctx context.Context) (err error) {
	known := slices.IndexFunc(l.files, func(f *logFile) bool { return f.format != serverlog.Unknown })
	if known >= 0 {
		lines, stop := l.open(ctx)
		defer stop()
		l.server, err = serverlog.Read(l.files[known].format, lines, l.paths(), l.node)
	}
	// The output of `docker compose logs` is the application's, even with a database among its containers.
	isLost := func(f *logFile) bool { return !f.regular && f.read.Load() > maxKept }
	if errors.Is(err, serverlog.ErrSeveralContainers) && l.run.Map != nil && !slices.ContainsFunc(l.files, isLost) {
		l.hidesServer, err = true, nil
	}
	return err
}

func (l *nodeLog) Each(ctx context.Context, visit func(*eventlog.Record) error) error {
	lines, stop := l.open(ctx)
	defer stop()
	if l.server == nil {
		mapped, err := l.run.Map.Read(lines, l.paths(), l.node, func(record *eventlog.Record) error {
			if !l.run.isLinked && l.run.serverTxns[record.Txn] {
				l.run.isLinked = true
			}
			return visit(record)
		})
		if l.mapped == nil {
			l.mapped = mapped
		}
		return err
	}
	if !l.given {
		l.given, lines = true, nil // Only proofs need the text.
	}
	return l.server.Each(lines, func(record *eventlog.Record) error {
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		return visit(record)
	})
}

// Caveats of the run's first log are those of them all.
func (l *nodeLog) Caveats() eventlog.Caveats {
	run := l.run
	if l != run.logs[0] {
		return eventlog.Caveats{}
	}
	var mapped []*logmap.Log
	var zones []string
	for _, log := range run.logs {
		if log.server != nil {
			zones = append(zones, log.server.Zones...)
		} else if log.mapped != nil {
			mapped, zones = append(mapped, log.mapped), append(zones, log.mapped.Zones...)
		}
	}
	if run.withOthers {
		zones = append(zones, "")
	}
	caveats := run.joined
	if mapped != nil {
		caveats.Add(run.Map.Caveats(mapped))
	}
	if len(run.serverTxns) > 0 && !run.isLinked {
		caveats.Doubts = append(caveats.Doubts, eventlog.Doubt{
			Reason:   "the logs that the map reads share no transaction with the servers' logs: --events shows the names, which txn in the map and --txn REGEX must make equal",
			Explains: func(v spec.Violation) bool { return !run.serverTxns[v.Txn] && !eventlog.IsContradiction(v) },
		})
	}
	if run.Txn != nil && len(mapped) == len(run.logs) {
		caveats.Notes = append(caveats.Notes, "--txn is for servers' logs, and there is none: the map's txn names the transactions")
	}
	for _, log := range run.logs {
		if log.hidesServer {
			caveats.Notes = append(caveats.Notes, log.Name()+" mixes several containers, so only the map reads it: to check a database server too, give its log alone")
		}
		if len(log.files) > 1 {
			caveats.Notes = append(caveats.Notes, fmt.Sprintf("%d files, from %s to %s, are taken as one log", len(log.files), log.files[0].path, log.Name()))
		}
	}
	if slices.Sort(zones); len(slices.Compact(slices.Clone(zones))) > 1 && (len(run.logs) > 1 || run.withOthers) {
		caveats.Doubts = append(caveats.Doubts, zoneDoubt(slices.Compact(zones)))
	}
	return caveats
}

// zoneDoubt takes the zones in order, so that only the first can be the known one.
func zoneDoubt(zones []string) eventlog.Doubt {
	if zones[0] == "" {
		zones[0] = "a known zone"
	}
	return eventlog.Doubt{
		Reason: fmt.Sprintf("the times can't be compared, since they are in %s: log them in UTC, or give time_zone in the map",
			strings.Join(zones, " and in ")),
		Explains: func(v spec.Violation) bool { return !eventlog.IsContradiction(v) },
	}
}

// open reads the files one after another, with one open at a time.
func (l *nodeLog) open(ctx context.Context) (lines *loglines.Reader, stop func()) {
	ctx, stop = context.WithCancel(ctx)
	texts := make([]io.Reader, len(l.files))
	for i, file := range l.files {
		texts[i] = &lazyText{name: file.path, isNamed: file.path == l.Name(), open: func() io.Reader {
			l.run.start(file.input)
			text := file.unread
			if file.unread = nil; text == nil {
				text, _ = file.open(ctx) // It is closed at its end, or else when ctx ends.
			}
			return text
		}}
	}
	return loglines.NewReader(texts...), stop
}

// lazyText opens a file when it is first read.
type lazyText struct {
	name string
	// isNamed says that the caller puts the name before any error.
	isNamed bool
	open    func() io.Reader
	text    io.Reader
}

func (t *lazyText) Read(data []byte) (int, error) {
	if t.text == nil {
		t.text = t.open()
	}
	n, err := t.text.Read(data)
	if err != nil && !errors.Is(err, io.EOF) && !t.isNamed {
		err = fmt.Errorf("%s: %w", t.name, err)
	}
	return n, err
}
