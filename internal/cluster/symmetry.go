package cluster

import (
	"slices"

	"github.com/lockstep/lockstep/spec"
)

// Symmetry says which nodes are interchangeable. That is sound if a node, given
// renamed inputs, does the renamed thing, and no property tells the nodes apart.
type Symmetry[M any, T comparable] struct {
	// Groups are the sets of interchangeable nodes.
	Groups [][]spec.Node
	// Message renames a message. It sorts again what the protocol keeps sorted.
	Message func(message M, renaming Renaming) M
	// Timer and Ghost may be nil, if those name no node.
	Timer func(timer T, renaming Renaming) T
	Ghost func(ghost Ghost, renaming Renaming) Ghost
}

// Renaming is a permutation of a cluster's nodes.
type Renaming struct {
	names []spec.Node
	// to and from are the permutation and its inverse.
	to, from [MaxNodes]uint8
}

// Index renames a node by its index.
func (r Renaming) Index(node int) int { return int(r.to[node]) }

// Node renames a node. A name from outside the cluster stays.
func (r Renaming) Node(name spec.Node) spec.Node {
	if node := slices.Index(r.names, name); node >= 0 {
		return r.names[r.to[node]]
	}
	return name
}

// renamings lists all permutations within the groups but the identity.
func renamings(names []spec.Node, groups [][]spec.Node) []Renaming {
	all := []Renaming{{names: names, to: [MaxNodes]uint8{0, 1, 2, 3, 4, 5, 6, 7}}}
	for _, group := range groups {
		for i, name := range group {
			for _, r := range all {
				for _, earlier := range group[:i] {
					swapped, a, b := r, slices.Index(names, name), slices.Index(names, earlier)
					swapped.to[a], swapped.to[b] = r.to[b], r.to[a]
					all = append(all, swapped)
				}
			}
		}
	}
	for i := range all {
		for node, image := range all[i].to {
			all[i].from[image] = uint8(node)
		}
	}
	return all[1:]
}

// canonical picks the renaming of a state that has the lowest numbers.
func (c *Cluster[M, R, T, V]) canonical(state State) State {
	var images [MaxNodes][]endpointID
	size := len(c.config.Nodes)
	for node := range size {
		images[node] = c.placeImages(c.endpoint(state.endpoints[node]))
	}
	least, renameGhost := state, c.config.Symmetry.Ghost
	for r := range c.renamings {
		from, node := &c.renamings[r].from, 0
		for node < size && images[from[node]][r] == least.endpoints[node] {
			node++
		}
		tied := node == size
		if !tied && images[from[node]][r] > least.endpoints[node] {
			continue
		}
		for ; node < size; node++ {
			least.endpoints[node] = images[from[node]][r]
		}
		if renameGhost != nil {
			if ghost := renameGhost(state.Ghost, c.renamings[r]); !tied || ghost < least.Ghost {
				least.Ghost = ghost
			}
		}
	}
	return least
}

func (c *Cluster[M, R, T, V]) placeImages(p *endpoint[M, T, V]) []endpointID {
	if known := p.images.Load(); known != nil {
		return *known
	}
	c.mutex.Lock()
	defer c.mutex.Unlock()
	images := make([]endpointID, len(c.renamings))
	for r, renamed := range c.nodeStateImages(p.nodeState) {
		var inbox []*numberedMessage[M]
		for _, waiting := range p.inbox {
			inbox = c.insert(inbox, c.letterImages(waiting)[r])
		}
		images[r] = c.internEndpoint(renamed, inbox)
	}
	p.images.Store(&images)
	return images
}

// nodeStateImages renames a node's state by running the node that it is renamed to on renamed inputs, so
// that a model need not know the node's fields.
func (c *Cluster[M, R, T, V]) nodeStateImages(l *nodeState[M, T, V]) []*nodeState[M, T, V] {
	if l.images != nil {
		return l.images
	}
	l.images = make([]*nodeState[M, T, V], len(c.renamings))
	for r, renaming := range c.renamings {
		if l.origin == nil {
			l.images[r] = c.unstarted[renaming.Index(l.node)]
			continue
		}
		input, symmetry := l.origin.Input, c.config.Symmetry
		switch {
		case input.Kind == Deliver || input.Kind == Prompt:
			input.From, input.Message = renaming.Node(input.From), symmetry.Message(input.Message, renaming)
		case input.Kind == Timeout && symmetry.Timer != nil:
			input.Timer = symmetry.Timer(input.Timer, renaming)
		}
		l.images[r] = c.transition(c.nodeStateImages(l.origin.before)[r], input).after
	}
	return l.images
}

func (c *Cluster[M, R, T, V]) letterImages(l *numberedMessage[M]) []*numberedMessage[M] {
	if l.images == nil {
		for _, renaming := range c.renamings {
			l.images = append(l.images, c.internMessage(Envelope[M]{
				From: renaming.Node(l.From), To: renaming.Node(l.To), Message: c.config.Symmetry.Message(l.Message, renaming),
			}))
		}
	}
	return l.images
}
