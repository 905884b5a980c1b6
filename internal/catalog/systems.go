package catalog

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/fuzz"
)

// shelf holds systems or scenarios by name.
type shelf[V interface{ About() fuzz.About }] map[string]V

var (
	systems   = shelf[fuzz.Target]{}
	scenarios = shelf[fuzz.Playable]{}
)

func registerSystem(system fuzz.Target)      { systems.add(system) }
func registerScenarios(all ...fuzz.Playable) { scenarios.add(all...) }

// Systems lists what can be fuzzed, in order of name.
func Systems() []fuzz.Target { return systems.list() }

// System finds a system by name.
func System(name string) (fuzz.Target, error) { return systems.find("system", name) }

// Scenarios lists the stories, in order of name.
func Scenarios() []fuzz.Playable { return scenarios.list() }

// Scenario finds a story by name.
func Scenario(name string) (fuzz.Playable, error) { return scenarios.find("scenario", name) }

func (s shelf[V]) add(all ...V) {
	for _, item := range all {
		name := item.About().Name
		if _, taken := s[name]; taken {
			panic("registered twice: " + name)
		}
		s[name] = item
	}
}

func (s shelf[V]) names() []string { return slices.Sorted(maps.Keys(s)) }

func (s shelf[V]) list() (all []V) {
	for _, name := range s.names() {
		all = append(all, s[name])
	}
	return all
}

func (s shelf[V]) find(kind, name string) (V, error) {
	item, ok := s[name]
	if !ok {
		return item, fmt.Errorf("unknown %s %q: choose from %s", kind, name, strings.Join(s.names(), ", "))
	}
	return item, nil
}
