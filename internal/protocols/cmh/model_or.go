package cmh

import (
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/lockstep/lockstep/internal/cluster"
	"github.com/lockstep/lockstep/model"
	"github.com/lockstep/lockstep/model/value"
	"github.com/lockstep/lockstep/ref/cmh"
	"github.com/lockstep/lockstep/ref/cmh/or"
	"github.com/lockstep/lockstep/spec"
)

// The actions of tla/deadlock/CMHOr.tla that follow initiate. The first three are bounded.
const (
	post = initiate + 1 + iota
	wait
	receiveLetter
	receiveQuery
	receiveReply
)

// OrModelOptions size the model cmh-or, as the constants of its spec do.
type OrModelOptions struct {
	ModelSize
	// Posts and Waits bound the letters sent and the waits begun after the start.
	Posts, Waits int
	// Overtaking takes away the order of the channels, which the algorithm needs.
	Overtaking bool
}

// orGhost has a byte for the uses of each bounded action, and above those the
// processes that were deadlocked when they initiated.
type orGhost cluster.Ghost

const doomedShift = 8 * receiveLetter

func (g orGhost) used(action model.Action) int { return int(uint8(g >> (8 * action))) }
func (g orGhost) doomed() set                  { return set(g >> doomedShift) }

// orView is one site, which has the one process of its own index.
type orView struct {
	process       int
	waits         set
	due, declared bool
	sentOnce      bool
	// queries has those sent, and answered those that were replied to.
	queries, answered       []or.Query
	sent                    bag
	unread, latest, engaged value.Value
}

type orSystem struct {
	siteCluster[orView]
	OrModelOptions
}

// NewOrModel returns the model cmh-or, which mirrors tla/deadlock/CMHOr.tla: every wait-for graph,
// and from there any letters and further waits that the options allow.
func NewOrModel(options OrModelOptions) (*model.Model[cluster.State], error) {
	if err := options.validate(); err != nil {
		return nil, err
	}
	if most := max(options.Initiations, options.Posts, options.Waits); most > math.MaxUint8 {
		return nil, fmt.Errorf("a bound of %d is too large: the limit is %d", most, math.MaxUint8)
	}
	s := &orSystem{OrModelOptions: options}
	return s.model(s.config())
}

func (s *orSystem) config() clusterConfig[orView] {
	config := clusterConfig[orView]{
		Nodes: siteNames[:s.Processes], Network: cluster.Ordered, Starts: oneToASite.starts(s.Processes),
		NewNode: func(spec.Node) node { return newCountingSite(or.NewSite(0)) },
		View:    s.newView, Label: s.label, Prompts: s.prompts, Observe: s.observe,
	}
	if s.Overtaking {
		config.Network = cluster.Once
	}
	return config
}

func (s *orSystem) model(config clusterConfig[orView]) (*model.Model[state], error) {
	sites := cluster.New(config)
	s.siteCluster = siteCluster[orView]{sites, s.Processes}
	m, err := sites.Model("cmh-or", []string{"Initiate", "Post", "Wait", "ReceiveLetter", "ReceiveQuery", "ReceiveReply"})
	if err != nil {
		return nil, err
	}
	m.Variables = s.variables
	m.Invariants = []model.Predicate[state]{
		{Name: "NoFalseDeadlock", Holds: s.noFalseDeadlock},
		{Name: "NoMissedDeadlock", Holds: func(at state) bool { return !s.quiet(at) || orGhost(at.Ghost).doomed()&^s.declared(at) == 0 }},
		{Name: "TwoMessagesAnEdge", Holds: s.twoMessagesAnEdge},
	}
	m.Sometimes = []model.Predicate[state]{{Name: "Declares", Holds: func(at state) bool { return s.declared(at) != 0 }}}
	addTermination(m, s.quiet, receiveLetter, receiveQuery, receiveReply)
	return m, nil
}

func (s *orSystem) label(_, _ *orView, in input) (model.Action, bool) {
	switch in.Message.(type) {
	case or.Post:
		return post, s.Posts > 0
	case cmh.Wait:
		return wait, s.Waits > 0
	case or.Letter:
		return receiveLetter, true
	case or.Query:
		return receiveQuery, true
	case or.Reply:
		return receiveReply, true
	default:
		return initiate, s.mayInitiate(in.Timer)
	}
}

// prompts lists what a process may ask of its site. It offers them to a blocked process
// too, which must ignore them.
func (s *orSystem) prompts(v *orView) (prompts []message) {
	for _, others := range subsetsWithout(v.process, s.Processes) {
		prompts = append(prompts, oneToASite.wait(v.process, others))
	}
	for q := range s.Processes {
		if q != v.process {
			prompts = append(prompts, or.Post{From: oneToASite.process(v.process), To: oneToASite.process(q)})
		}
	}
	return prompts
}

func (s *orSystem) observe(from, _ state, move *cluster.Move[message, cmh.Process, orView]) (cluster.Ghost, bool) {
	if move.Action >= receiveLetter {
		return from.Ghost, true
	}
	bounds := [...]int{initiate: s.Initiations, post: s.Posts, wait: s.Waits}
	if orGhost(from.Ghost).used(move.Action) >= bounds[move.Action] {
		return 0, false
	}
	ghost := from.Ghost + 1<<(8*move.Action)
	if move.Action == initiate && s.deadlocked(from, 1<<move.Node) {
		ghost |= 1 << move.Node << doomedShift
	}
	return ghost, true
}

func (s *orSystem) newView(m machine) orView {
	t := m.Node.(*countingSite[*or.Site])
	self := slices.Index(siteNames[:], m.Name)
	known := t.site.State(oneToASite.process(self))
	v := orView{
		process: self, waits: setOf(known.WaitsFor...), due: len(m.Timers) > 0, declared: known.Deadlocked,
		sentOnce: true, sent: bag{},
	}
	for sent, count := range t.sent {
		v.sent[orMessageValue(sent)], v.sentOnce = count, v.sentOnce && count == 1
		switch sent := sent.(type) {
		case or.Query:
			v.queries = append(v.queries, sent)
		case or.Reply:
			v.answered = append(v.answered, or.Query{Initiator: sent.Initiator, Round: sent.Round, From: sent.To, To: sent.From})
		}
	}
	unread := bag{}
	for sender, count := range known.Unread {
		unread[number(sender)] = count
	}
	v.unread = unread.value()
	v.latest = perProcess(s.Processes, func(i int) value.Value { return value.Int(known.Latest[oneToASite.process(i)]) })
	v.engaged = perProcess(s.Processes, func(i int) value.Value {
		e := known.Engaged[oneToASite.process(i)]
		return value.Record(map[string]value.Value{"engager": number(e.Engager), "awaited": value.Int(e.Awaited)})
	})
	return v
}

func (s *orSystem) those(at state, test func(*orView) bool) (those set) {
	for p := range s.n {
		if test(s.View(at, p)) {
			those |= 1 << p
		}
	}
	return those
}

func (s *orSystem) declared(at state) set {
	return s.those(at, func(v *orView) bool { return v.declared })
}

// deadlocked reports whether all of the processes are.
func (s *orSystem) deadlocked(at state, processes set) bool {
	var waits graph
	for p := range s.n {
		waits[p] = s.View(at, p).waits
	}
	for p := range waits.Reachable(processes).All {
		wakes := func(e *envelope) bool {
			letter, ok := e.Message.(or.Letter)
			return ok && waits[p].Has(index(letter.From))
		}
		if waits[p] == 0 || slices.ContainsFunc(s.Inbox(at, p), wakes) {
			return false
		}
	}
	return true
}

func (s *orSystem) noFalseDeadlock(at state) bool { return s.deadlocked(at, s.declared(at)) }

func (s *orSystem) twoMessagesAnEdge(at state) bool {
	return s.those(at, func(v *orView) bool {
		unasked := func(q or.Query) bool { return !slices.Contains(s.View(at, index(q.From)).queries, q) }
		return !v.sentOnce || slices.ContainsFunc(v.answered, unasked)
	}) == 0
}

func orMessageValue(m message) value.Value {
	var kind string
	var q or.Query
	switch m := m.(type) {
	case or.Letter:
		kind, q = "letter", or.Query{From: m.From, To: m.To}
	case or.Query:
		kind, q = "query", m
	case or.Reply:
		kind, q = "reply", or.Query(m)
	}
	return value.Tuple(value.String(kind), number(q.Initiator), value.Int(q.Round), number(q.From), number(q.To))
}

func (s *orSystem) channel(at state, from, to int) value.Value {
	var sequence []value.Value
	for _, e := range s.Inbox(at, to) {
		if e.From == siteNames[from] {
			sequence = append(sequence, orMessageValue(e.Message))
		}
	}
	if !s.Overtaking {
		return value.Tuple(sequence...)
	}
	unordered := bag{}
	for _, m := range sequence {
		unordered[m]++
	}
	return unordered.value()
}

func (s *orSystem) variables(at state) value.State {
	each := func(of func(*orView) value.Value) value.Value {
		return perProcess(s.n, func(p int) value.Value { return of(s.View(at, p)) })
	}
	sent, ghost := bag{}, orGhost(at.Ghost)
	for p := range s.n {
		maps.Copy(sent, s.View(at, p).sent)
	}
	return value.State{
		"waits":    each(func(v *orView) value.Value { return setValue(v.waits) }),
		"unread":   each(func(v *orView) value.Value { return v.unread }),
		"latest":   each(func(v *orView) value.Value { return v.latest }),
		"engaged":  each(func(v *orView) value.Value { return v.engaged }),
		"due":      setValue(s.those(at, func(v *orView) bool { return v.due })),
		"declared": setValue(s.declared(at)),
		"channel": each(func(v *orView) value.Value {
			return perProcess(s.n, func(to int) value.Value { return s.channel(at, v.process, to) })
		}),
		"sent":   sent.value(),
		"doomed": setValue(ghost.doomed()),
		"used": value.Record(map[string]value.Value{
			"initiations": value.Int(ghost.used(initiate)), "posts": value.Int(ghost.used(post)), "waits": value.Int(ghost.used(wait)),
		}),
	}
}
