package eventtest

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/spec"
)

// Variant is a commit protocol as some transaction manager runs it.
type Variant struct {
	Name string
	// LastResource makes one participant decide by committing. With OnePhase it is the only one.
	LastResource, OnePhase                          bool
	PresumedCommit, Tree, ReadOnly, Reuse, Unlisted bool
	// NoCrashes leaves out the crashes of a correct run.
	NoCrashes bool
}

// Variants lists each variant alone, and some together.
func Variants() []Variant {
	return []Variant{
		{Name: "presumed abort"},
		{Name: "presumed commit", PresumedCommit: true},
		{Name: "one phase", LastResource: true, OnePhase: true},
		{Name: "last resource", LastResource: true},
		{Name: "read-only voters", ReadOnly: true},
		{Name: "unlisted participant", Unlisted: true},
		{Name: "tree", Tree: true},
		{Name: "reused name", Reuse: true},
		{Name: "tree, presumed commit, read-only subtree", Tree: true, PresumedCommit: true, ReadOnly: true},
		{Name: "tree with a last resource", Tree: true, LastResource: true},
		{Name: "reused name in a tree", Reuse: true, Tree: true, ReadOnly: true},
		{Name: "reused name, presumed commit", Reuse: true, PresumedCommit: true},
		{Name: "reused name, one phase", Reuse: true, LastResource: true, OnePhase: true},
		{Name: "reused name, last resource", Reuse: true, LastResource: true},
	}
}

// Fault is a mistake that can be planted in the last transaction of a run.
type Fault string

// The faults. Each affects a participant that writes and votes.
const (
	NoFault       Fault = ""
	VoteMissing   Fault = "commits without a vote"
	SplitOutcome  Fault = "a branch takes the other outcome"
	WrongReply    Fault = "the client is told the other outcome"
	ForgetsEarly  Fault = "the outcome is forgotten early"
	NeverFinishes Fault = "a branch stays in doubt"
	BranchLost    Fault = "a restart loses a branch before the decision"
	BranchGone    Fault = "a restart loses a branch after the decision"
	ReleasesEarly Fault = "a lock is released before the decision"
	LockLost      Fault = "a lock is lost in a crash before the vote"
	LostWakeUp    Fault = "a waiter is never woken"
	VotesEarly    Fault = "a subordinate votes before its participant"
)

// Faults lists those that can be planted in the variant.
func (v Variant) Faults() []Fault {
	if v.OnePhase {
		return []Fault{WrongReply, LockLost, LostWakeUp}
	}
	faults := []Fault{VoteMissing, SplitOutcome, WrongReply, ForgetsEarly, NeverFinishes, BranchLost, BranchGone, ReleasesEarly, LockLost, LostWakeUp}
	if v.Tree {
		faults = append(faults, VotesEarly)
	}
	return faults
}

// Run returns a run of some transactions, one after another, with crashes and an
// end. It is correct unless a fault is given.
func (v Variant) Run(r *rand.Rand, txns int, fault Fault) []spec.Event {
	w := &runWriter{Variant: v, r: r, detector: Pick(r, "", "detector")}
	for i := range txns {
		if w.txn = fmt.Sprint("t", i); v.Reuse {
			w.txn = fmt.Sprint("t", i%2)
		}
		if i == txns-1 {
			w.fault = fault
		}
		w.transaction()
	}
	return append(w.events, spec.Event{Kind: spec.EventEnd})
}

// member is a participant of the transaction being written.
type member struct {
	name     string
	children []*member
	readOnly bool
	// target marks the one that a fault affects.
	target, inDoubt bool
}

type runWriter struct {
	Variant
	r      *rand.Rand
	events []spec.Event
	txn    string
	fault  Fault
	// detector logs the victims, unless it is empty and their own node does.
	detector string
	// outcome is that of the transaction being written.
	outcome string
}

// log adds shorthand in which N is the node, T the transaction and O its outcome.
func (w *runWriter) log(node, text string) {
	w.events = append(w.events, History(strings.NewReplacer("N ", node+" ", "T", w.txn, "O", w.outcome).Replace(text))...)
}

// logOneOf adds one of the texts, at random.
func (w *runWriter) logOneOf(node string, texts ...string) {
	if w.NoCrashes {
		texts = slices.DeleteFunc(texts, func(text string) bool { return strings.Contains(text, "crash") })
	}
	w.log(node, Pick(w.r, texts...))
}

func (w *runWriter) crashesOneIn(n int) bool { return !w.NoCrashes && w.oneIn(n) }

func (w *runWriter) oneIn(n int) bool { return w.r.IntN(n) == 0 }

func (w *runWriter) shuffled(members []*member) []*member {
	members = slices.Clone(members)
	w.r.Shuffle(len(members), func(i, j int) { members[i], members[j] = members[j], members[i] })
	return members
}

func (w *runWriter) transaction() {
	w.outcome = Pick(w.r, "commit", "commit", "abort")
	if w.fault != NoFault {
		w.outcome = "commit"
	}
	if w.fault == ForgetsEarly && w.PresumedCommit {
		w.outcome = "abort"
	}
	root := w.members()
	for w.Reuse && w.oneIn(4) {
		w.deadlock()
	}
	w.work(root)
	if w.LastResource {
		w.work(&member{name: "l", target: w.OnePhase})
	}
	w.begin(root)
	for _, m := range w.shuffled(root.children) {
		w.prepare(m)
	}
	if w.LastResource {
		w.logOneOf("l", "N finish T O; N release T", "N crash; N finish T O; N recover []")
	}
	w.log("tc", "N decide T O")
	if w.crashesOneIn(4) {
		w.log("tc", "N crash; N recover; N decide T O")
	}
	if w.fault == WrongReply {
		w.log("tc", "N reply T abort")
	} else {
		w.log("tc", "N reply T O")
	}
	w.complete(root)
	if w.fault == LostWakeUp {
		w.log("a", "N wait sleeper x X")
	}
}

func (w *runWriter) members() *member {
	root := &member{name: "tc"}
	if w.OnePhase {
		return root
	}
	a := &member{name: "a", target: true}
	root.children = []*member{a, {name: "b", readOnly: w.ReadOnly && w.oneIn(2)}}
	if w.Tree {
		root.children[0] = &member{name: "s", children: []*member{a, {name: "c"}}}
	}
	if w.Tree && w.ReadOnly {
		root.children = append(root.children, &member{name: "r", readOnly: true, children: []*member{{name: "d", readOnly: true}}})
	}
	return root
}

// deadlock is an attempt that is a victim before its begin.
func (w *runWriter) deadlock() {
	rival := fmt.Sprint("u", len(w.events))
	a, b := "a", "b"
	if w.OnePhase {
		a, b = "l", "l"
	}
	names := strings.NewReplacer("U", rival, "A", a, "B", b, "D", cmp.Or(w.detector, b))
	w.log("", names.Replace("A grant T x X; B grant U y X; B wait T y X; A wait U x X; D victim T; "+
		"B release T; A release T; A grant U x X; A release U; B release U"))
}

func (w *runWriter) work(m *member) {
	switch {
	case m.name == "tc":
	case m.readOnly:
		w.log(m.name, "N grant T x S")
	case m.target && w.fault == LockLost:
		w.log(m.name, "N grant T x X; N crash; N recover []; N grant rival x X; N release rival")
	case w.crashesOneIn(8):
		w.log(m.name, "N grant T x X; N crash; N recover []; N grant T x X")
	default:
		w.log(m.name, "N grant T x X")
	}
	for _, child := range m.children {
		w.work(child)
	}
}

func (w *runWriter) begin(m *member) {
	words := []string{"N begin T"}
	for _, child := range m.children {
		if !w.Unlisted || child.name != "b" {
			words = append(words, child.name)
		}
	}
	if w.LastResource && m.name == "tc" {
		words = append(words, "l")
	}
	if w.PresumedCommit {
		words = append(words, "presume-commit")
	}
	w.log(m.name, strings.Join(words, " "))
}

func (w *runWriter) prepare(m *member) {
	if m.children != nil {
		if w.begin(m); w.fault == VotesEarly && !m.readOnly {
			w.log(m.name, "N vote T yes")
		}
		for _, child := range w.shuffled(m.children) {
			w.prepare(child)
		}
	}
	switch {
	case m.readOnly:
		w.log(m.name, Pick(w.r, "N vote T read-only", "N vote T read-only; N finish T abort", "N vote T read-only; N finish T commit",
			"N finish T abort; N vote T read-only", "N finish T commit; N vote T read-only")+"; N release T")
		return
	case m.name == "b" && w.outcome == "abort" && w.oneIn(2):
		w.log(m.name, "N vote T no; N release T")
		return
	case !m.target:
	case w.fault == VoteMissing:
		m.inDoubt = true
		return
	case w.fault == BranchLost:
		w.log(m.name, "N vote T yes; N crash; N recover []")
		return
	case w.fault == ReleasesEarly:
		w.log(m.name, "N vote T yes; N release T; N grant rival x S; N release rival")
	}
	m.inDoubt = true
	w.logOneOf(m.name, "N vote T yes", "N vote T yes", "N vote T yes; N vote T yes",
		"N vote T yes; N crash; N grant T x X; N recover [T]; N vote T yes", "N crash; N recover [T]; N vote T yes")
}

// complete takes the outcome from a coordinator to all below it.
func (w *runWriter) complete(m *member) {
	presumed := (w.outcome == "commit") == w.PresumedCommit
	answersForTarget := slices.ContainsFunc(m.children, func(child *member) bool { return child.target })
	early := presumed && w.oneIn(2) || w.fault == ForgetsEarly && answersForTarget
	if early {
		w.log(m.name, "N forget T")
	}
	for _, child := range w.shuffled(m.children) {
		if child.inDoubt {
			w.finish(child, presumed)
		}
	}
	if !early {
		w.log(m.name, "N forget T")
	}
	for _, child := range m.children {
		if child.children != nil && !child.readOnly {
			w.log(child.name, "N decide T O")
			w.complete(child)
		}
	}
}

func (w *runWriter) finish(m *member, presumed bool) {
	switch {
	case m.target && w.fault == NeverFinishes:
	case m.target && w.fault == SplitOutcome:
		w.log(m.name, "N finish T abort; N release T")
	case m.target && w.fault == BranchGone:
		w.log(m.name, "N crash; N recover []")
	case presumed && w.crashesOneIn(5):
		// The record of the presumed outcome is not forced.
		w.log(m.name, "N finish T O; N release T; N crash; N grant T x X; N recover [T]; N finish T O; N release T")
	default:
		w.logOneOf(m.name, "N finish T O; N release T", "N release T; N finish T O", "N finish T O; N finish T O; N release T",
			"N crash; N finish T O; N recover []", "N crash; N grant other x X; N recover []; N finish T O; N release other")
	}
}
