package cmh

import (
	"fmt"
	"slices"

	"github.com/lockstep/lockstep/fuzz"
	"github.com/lockstep/lockstep/ref"
	"github.com/lockstep/lockstep/ref/cmh"
	"github.com/lockstep/lockstep/ref/cmh/or"
	"github.com/lockstep/lockstep/spec"
)

const (
	maxOrSteps = 6

	countWoken       = "process woken by a letter"
	countHarmless    = "initiator on a cycle, but not deadlocked"
	countLetterSaves = "all that an initiator reaches wait, but a letter is on its way"
	countLaterRound  = "query of a later round"
)

// Or is the OR model, on ordered channels.
var Or = probeSystem{
	Name:      "cmh-or",
	Summary:   "Chandy-Misra-Haas, OR model, on ordered channels: up to 64 processes on 8 sites",
	Tolerates: fuzz.Partitions,
	Counters:  []string{countDeclared, countWoken, countHarmless, countLetterSaves, countLaterRound, countFullSize},
	Setup:     setUpOr,
}

// orWorkload runs a program of posts and waits on each process, and keeps its
// own record of who waits and of which letters are unread.
type orWorkload struct {
	*probeOracle
	processes []cmh.Process
	programs  map[cmh.Process][]fmt.Stringer
	// lastWaits keeps a wait that has ended, until the next begins.
	waits, lastWaits actualWaits
	// travelling and arrived count the letters that have not been read.
	travelling, arrived map[or.Letter]int
}

func setUpOr(c *probeCluster) {
	layout := drawProbeLayout(c)
	w := &orWorkload{
		processes: layout.processes, programs: map[cmh.Process][]fmt.Stringer{}, waits: actualWaits{}, lastWaits: actualWaits{},
		travelling: map[or.Letter]int{}, arrived: map[or.Letter]int{},
	}
	w.probeOracle = newProbeOracle(c, w.isDeadlocked)
	steps := 1 + c.Draw(maxOrSteps)
	for i, p := range layout.processes {
		for range steps {
			var step struct {
				Posts bool
				Picks probePicks
			}
			if c.Fill(&step); step.Posts {
				w.programs[p] = append(w.programs[p], or.Post{From: p, To: layout.other(i, step.Picks.Others[0])})
			} else {
				w.programs[p] = append(w.programs[p], layout.wait(i, step.Picks))
			}
		}
	}
	sites := map[spec.Node]*or.Site{}
	for _, name := range layout.sites {
		sites[name] = or.NewSite(probeDelay)
		c.AddSteady(name, orSite{sites[name], name, w})
	}
	n := len(layout.processes)
	c.Patience += 2 * n * steps * n * maxFanOut
	c.OnSend = func(_, _ spec.Node, m fmt.Stringer) { w.watch(m) }
	c.AtEnd(func() {
		for _, p := range layout.processes {
			w.observe(p, sites[p.Site].Deadlocked(p))
		}
		w.checkAtEnd()
		c.Judged()
	})
}

func (w *orWorkload) watch(message fmt.Stringer) {
	switch m := message.(type) {
	case or.Query:
		w.sends(m, slices.Contains(w.lastWaits[m.From], m.To))
		if m.Round > 1 {
			w.cluster.Count(countLaterRound)
		}
	case or.Reply:
		w.sends(m, w.sent[or.Query{Initiator: m.Initiator, Round: m.Round, From: m.To, To: m.From}] > 0)
	}
}

// canProgress reports whether any process that p reaches, p included, is running or has a letter to wake it.
func (w *orWorkload) canProgress(p cmh.Process) (oneRuns, oneWillWake bool) {
	reached := w.waits.reachableFrom(p)
	reached[p] = true
	for q := range reached {
		oneRuns = oneRuns || len(w.waits[q]) == 0
		for _, sender := range w.waits[q] {
			oneWillWake = oneWillWake || w.travelling[or.Letter{From: sender, To: q}] > 0
		}
	}
	return oneRuns, oneWillWake
}

func (w *orWorkload) isDeadlocked(p cmh.Process) bool {
	oneRuns, oneWillWake := w.canProgress(p)
	return !oneRuns && !oneWillWake
}

// proceed sends a running process's next step to its site, which may take it at any time.
func (w *orWorkload) proceed(p cmh.Process, out probeEffects) {
	if program := w.programs[p]; len(program) > 0 {
		w.programs[p] = program[1:]
		out.Send(p.Site, program[0])
	}
}

// orSite puts the workload and the oracle around a site.
type orSite struct {
	site *or.Site
	name spec.Node
	*orWorkload
}

func (s orSite) Recover(log []ref.None, out probeEffects) {
	s.site.Recover(log, out)
	for _, p := range s.processes {
		if p.Site == s.name {
			s.proceed(p, out)
		}
	}
}

func (s orSite) Receive(from spec.Node, message fmt.Stringer, out probeEffects) {
	s.site.Receive(from, message, out)
	switch m := message.(type) {
	case or.Post:
		s.travelling[or.Letter(m)]++
		s.proceed(m.From, out)
	case cmh.Wait:
		for _, sender := range m.Set() {
			if letter := (or.Letter{From: sender, To: m.Process}); s.arrived[letter] > 0 {
				s.arrived[letter]--
				s.proceed(m.Process, out)
				return
			}
		}
		s.waits[m.Process], s.lastWaits[m.Process] = m.For, m.For
	case or.Letter:
		s.travelling[m]--
		if !slices.Contains(s.waits[m.To], m.From) {
			s.arrived[m]++
			return
		}
		s.cluster.Count(countWoken)
		delete(s.waits, m.To)
		s.proceed(m.To, out)
	case or.Reply:
		s.observe(m.To, s.site.Deadlocked(m.To))
	}
}

func (s orSite) Timeout(p cmh.Process, out probeEffects) {
	if !s.initiates(p) {
		if oneRuns, _ := s.canProgress(p); !oneRuns {
			s.cluster.Count(countLetterSaves)
		} else if s.waits.reachableFrom(p)[p] {
			s.cluster.Count(countHarmless)
		}
	}
	s.site.Timeout(p, out)
}
