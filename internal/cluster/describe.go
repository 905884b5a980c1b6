package cluster

import (
	"fmt"

	"github.com/lockstep/lockstep/model"
	"github.com/lockstep/lockstep/model/story"
)

// describe names a step. Inputs that print alike are numbered in the order of their
// fingerprints, which, unlike their ids, are the same in every run.
func (c *Cluster[M, R, T, V]) describe(from State, step model.Step) string {
	input := c.move(step).Input
	text, key, rank := input.String(), fingerprint(&input), 1
	for _, other := range c.edges(c.endpoint(from.endpoints[step.Actor])) {
		if other.move.Input.String() == text && fingerprint(&other.move.Input) < key {
			rank++
		}
	}
	if rank > 1 {
		text += fmt.Sprintf(" (variant %d)", rank)
	}
	return fmt.Sprint(c.name(int(step.Actor)), " ", text)
}

func (i Input[M, T]) String() string {
	var text string
	switch i.Kind {
	case Deliver:
		text = fmt.Sprintf("receives %v from %s", i.Message, i.From)
	case Timeout:
		text = fmt.Sprint("times out on ", i.Timer)
	case Prompt:
		text = fmt.Sprint("is prompted with ", i.Message)
	case Crash:
		text = "crashes"
	case Restart:
		text = "restarts"
	case Lose:
		text = fmt.Sprintf("never gets %v from %s", i.Message, i.From)
	}
	if i.Torn > 0 {
		text += fmt.Sprint(" and crashes after effect ", i.Torn)
	}
	if i.Kept > 0 {
		text += fmt.Sprintf(", keeping %d unforced", i.Kept)
	}
	return text
}

func (c *Cluster[M, R, T, V]) move(step model.Step) *transition[M, T, V] {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	return c.transitions[step.Detail]
}

func (c *Cluster[M, R, T, V]) narrate(_ State, step model.Step) []story.Line {
	t := c.move(step)
	c.mutex.Lock()
	defer c.mutex.Unlock()
	m := c.rebuild(t.before)
	m.narrating = true
	m.apply(t.Input)
	return m.lines
}
