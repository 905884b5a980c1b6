// Package catalog says what a protocol offers to the commands, and finds those
// things by name. The protocols themselves are listed in internal/protocols.
package catalog

import (
	"fmt"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/fuzz"
	"github.com/lockstep/lockstep/spec"
)

// Protocol is everything that lockstep can run for one protocol and its variants.
type Protocol struct {
	// Name is that of the protocol's folders in ref and internal/protocols.
	Name string
	// Models are for `lockstep explore`, and Mirrors tie them to TLC's configurations.
	Models  []Model
	Mirrors []Mirror
	// Systems are for `lockstep fuzz`, and Scenarios for `lockstep run`.
	Systems   []fuzz.Target
	Scenarios []fuzz.Playable
	// Rules are the protocol's own rules, which its systems check.
	Rules []SimulatedRule
	// Claims are for `lockstep verify`.
	Claims []Claim
}

// Mirror names the Go model that must have the same states as a TLC configuration.
type Mirror struct {
	Config, Model string
	Settings      Settings
	// Large marks a model that takes more than about a second to compare.
	Large bool
	// Runs stands in place of the model if the configuration says "compare: runs".
	Runs Simulator
}

// SimulatedRule is a rule that needs more than a history, so only simulated runs have it.
type SimulatedRule struct {
	Rule       spec.Rule
	BrokenWhen string
}

// Catalog is a list of protocols.
type Catalog []Protocol

// gather joins one part of every protocol.
func gather[T any](c Catalog, part func(Protocol) []T) (all []T) {
	for _, protocol := range c {
		all = append(all, part(protocol)...)
	}
	return all
}

func sortByName[T any](items []T, name func(T) string) []T {
	slices.SortFunc(items, func(a, b T) int { return strings.Compare(name(a), name(b)) })
	return items
}

func nameOf[T interface{ About() fuzz.About }](item T) string { return item.About().Name }

func find[T interface{ About() fuzz.About }](kind, name string, items []T) (T, error) {
	var names []string
	for _, item := range items {
		if nameOf(item) == name {
			return item, nil
		}
		names = append(names, nameOf(item))
	}
	var none T
	return none, fmt.Errorf("unknown %s %q: choose from %s", kind, name, strings.Join(names, ", "))
}

// Models lists the models, in order of name.
func (c Catalog) Models() []Model {
	return sortByName(gather(c, func(p Protocol) []Model { return p.Models }), func(m Model) string { return m.Name })
}

// Mirrors lists the mirrors.
func (c Catalog) Mirrors() []Mirror { return gather(c, func(p Protocol) []Mirror { return p.Mirrors }) }

// Systems lists what can be fuzzed, in order of name.
func (c Catalog) Systems() []fuzz.Target {
	return sortByName(gather(c, func(p Protocol) []fuzz.Target { return p.Systems }), nameOf)
}

// System finds a system by name.
func (c Catalog) System(name string) (fuzz.Target, error) { return find("system", name, c.Systems()) }

// Scenarios lists the stories, in order of name.
func (c Catalog) Scenarios() []fuzz.Playable {
	return sortByName(gather(c, func(p Protocol) []fuzz.Playable { return p.Scenarios }), nameOf)
}

// Scenario finds a story by name.
func (c Catalog) Scenario(name string) (fuzz.Playable, error) {
	return find("scenario", name, c.Scenarios())
}

// Claims lists the claims, protocol by protocol.
func (c Catalog) Claims() []Claim { return gather(c, func(p Protocol) []Claim { return p.Claims }) }

// simulatorRules are checked in every simulated run.
var simulatorRules = []SimulatedRule{
	{fuzz.Settling, "the system is still busy, or a client still waits, long after all was healed"},
	{fuzz.Panic, "a node panics"},
	{fuzz.Hang, "a handler never returns"},
}

// SimulatedRules lists what a run can break besides the rules of package spec.
func (c Catalog) SimulatedRules() []SimulatedRule {
	return slices.Concat(simulatorRules, gather(c, func(p Protocol) []SimulatedRule { return p.Rules }))
}
