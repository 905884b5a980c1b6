package main

const (
	probesFile  = "ref/cmh/validated.go"
	orFile      = "ref/cmh/or/site.go"
	reportsFile = "ref/central/graph.go"
	queueFile   = "ref/lock/queue.go"
)

var deadlockMutants = []mutant{
	// Probes.
	{
		name: "no-second-lap", system: validatedProbes, file: probesFile,
		from: "Validate{Cycle: m.Path}.send(out)",
		to:   "home.Kill(request.Txn, out)",
	},
	{
		name: "lap-checks-txn-ids", system: validatedProbes, file: probesFile,
		from: "return a == b",
		to:   "return a.Txn == b.Txn",
	},
	{
		name: "blocker-unchecked", system: validatedProbes, file: probesFile,
		from: "if !home.Wants(blocker) {",
		to:   "if false {",
	},
	{
		name: "sites-unchecked", system: validatedProbes, file: probesFile,
		from: "if slices.ContainsFunc(site.EdgesFrom(waiter.Txn), seen) {",
		to:   "if _ = seen; true {",
	},
	{
		name: "no-age-filter", system: validatedProbes, file: probesFile,
		from: "eligible := edge.Blocker.Txn.Older(initiator) ||",
		to:   "eligible := true ||",
	},
	{
		name: "no-new-rounds", system: validatedProbes, file: probesFile,
		from: "out.SetTimer(timer, a.period)",
	},
	{
		name: "flags-outlive-round", system: validatedProbes, file: probesFile,
		from: "if passed[initiator] >= m.Round {",
		to:   "if passed[initiator] > 0 {",
	},
	{
		name: "first-holder-only", system: validatedProbes, file: "ref/locking/edges.go",
		from: "s.branches[holder].held[wanted.Lock]})",
		to:   "s.branches[holder].held[wanted.Lock]}); break",
	},
	{
		name: "no-suppression", system: staticProbes, file: "ref/cmh/static/site.go",
		from: "if dependents[initiator] {",
		to:   "if false {",
	},

	// The OR model.
	{
		name: "first-reply-declares", system: orQueries, file: orFile,
		from: "p.Deadlocked = e.Awaited == 0",
		to:   "p.Deadlocked = true",
	},
	{
		// A letter takes one hop more than a query, through its receiver's own queue.
		name: "query-overtakes-letter", system: orQueries, file: orFile,
		from: "s.process(m.From).post(m, out)",
		to:   "if s.process(m.From).running() { out.Send(m.To.Site, &m) }; case *Post: out.Send(m.To.Site, Letter(*m))",
	},

	// The central detector.
	{
		name: "no-confirmation", system: centralDetector, file: "ref/central/detector.go",
		from: "d.ask(check{d.stamp, found, make([]bool, 2*len(found))}, out)",
		to:   "out.Send(found.victim().Txn.Home, Kill{found.victim()})",
	},
	{
		name: "report-overwrites-others", system: centralDetector, file: reportsFile,
		from: "r[site] = report",
		to:   "clear(r); r[site] = report",
	},
	{
		name: "old-report-wins", system: centralDetector, file: reportsFile,
		from: "if r[site].Stamp.After(report.Stamp) {",
		to:   "if false {",
	},
	{
		name: "kill-names-no-wait", system: centralDetector, file: "ref/central/reporting.go",
		from: "if home.Waits(m.Wait) { // A later wait",
		to:   "if true { // A later wait",
	},
}

var lockMutants = []mutant{
	{
		name: "holder-edges-only", system: lockServer, file: "ref/lock/search.go",
		from: "s.followWaitersAhead(w)",
		to:   "_ = w",
	},
	{
		name: "upgrade-ignores-readers", system: lockServer, file: queueFile,
		from: "others.add(q.holders.get(txn.name), -1)",
		to:   "if q.holders.get(txn.name) != 0 { others = tally{} }",
	},
	{
		name: "cancel-wakes-nobody", system: lockServer, file: "ref/lock/table.go",
		from: "s.wake(cancelled)",
		to:   "_ = cancelled",
	},
	{
		name: "release-wakes-nobody", system: lockServer, file: "ref/lock/table.go",
		from: "s.wake(q)",
	},
	{
		name: "yes-releases-locks", system: bank, file: participantFile,
		from: "p.voteYes(&prepared, out)",
		to:   "p.voteYes(&prepared, out); p.resource.Abort(m.Txn)",
	},
	{
		name: "release-overtakes-request", system: validatedProbes, file: "ref/locking/site.go",
		from: "if s.ended[txn] {",
		to:   "if false {",
	},
	{
		name: "readers-pass-writer", system: lockServer, file: queueFile,
		from: "blockedByWaiter := ahead.block(mode)",
		to:   "blockedByWaiter := mode != spec.S && ahead.block(mode)",
	},
	{
		name: "one-victim-only", system: lockServer, file: "ref/lock/detect.go",
		from: "s.cancel(victim)",
		to:   "s.cancel(victim); return",
	},
}
