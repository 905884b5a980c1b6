package model

import (
	"context"
	"slices"
)

// lasso builds a shortest path into a fair component, and a fair cycle within it. Every
// choice follows the order of Init and Next, never that of the ids, so the lasso
// is the same in every run.
func (l *liveness[S]) lasso(ctx context.Context) (*path[S], error) {
	r, err := newRouter(l)
	if err != nil {
		return nil, err
	}
	p, err := r.stem(ctx)
	if err != nil {
		return nil, err
	}
	p.loop = new(len(p.steps))
	entry := l.idOf(new(p.last()))
	for err == nil {
		if f := l.model.brokenFairness(*p); f != nil {
			err = r.satisfy(ctx, p, f)
		} else if p.last() != p.states[*p.loop] {
			err = r.continueTo(ctx, p, func(at place, _ []edge[S], _ []stateID) bool { return at.state == entry })
		} else {
			return p, nil
		}
	}
	return nil, err
}

// place is a state, and whether the behaviour that reached it is waiting: it has passed a
// Whenever state, and no Eventually state since.
type place struct {
	state   stateID
	waiting bool
}

// router finds shortest paths between places.
type router[S comparable] struct {
	*liveness[S]
	// cameFrom is indexed by waiting and then by state. A path's first place comes
	// from itself.
	cameFrom [2][]place
}

// goal is given a place with the steps from it and their targets.
type goal[S comparable] func(at place, changes []edge[S], targets []stateID) bool

func newRouter[S comparable](l *liveness[S]) (*router[S], error) {
	const placeSize = 8
	ids := len(l.marks)
	if err := l.seen.checkMemory(2 * placeSize * int64(ids)); err != nil {
		return nil, err
	}
	return &router[S]{l, [2][]place{make([]place, ids), make([]place, ids)}}, nil
}

func (r *router[S]) origin(p place) *place {
	if p.waiting {
		return &r.cameFrom[1][p.state]
	}
	return &r.cameFrom[0][p.state]
}

func (r *router[S]) arrive(id stateID, wasWaiting bool) place {
	state := r.seen.states.items[id]
	return place{id, (wasWaiting || r.property.triggeredBy(state)) && !r.property.Eventually(state)}
}

// route returns a shortest path from one of the starts to a goal, which must
// exist. A fair component other than 0 confines the path.
func (r *router[S]) route(ctx context.Context, starts []place, component stateID, reached goal[S]) ([]place, error) {
	queue := slices.Clone(starts)
	for _, start := range starts {
		*r.origin(start) = start
	}
	defer func() {
		for _, p := range queue {
			*r.origin(p) = place{}
		}
	}()
	for i := 0; ; i++ {
		at := queue[i]
		changes, targets, err := r.successors(ctx, at.state)
		if err != nil {
			return nil, err
		}
		if reached(at, changes, targets) {
			places := []place{at}
			for ; *r.origin(at) != at; at = *r.origin(at) {
				places = append(places, *r.origin(at))
			}
			slices.Reverse(places)
			return places, nil
		}
		for _, target := range targets {
			if component != 0 && r.fairComponents[target] != component {
				continue
			}
			if next := r.arrive(target, at.waiting); r.origin(next).state == 0 {
				*r.origin(next) = at
				queue = append(queue, next)
			}
		}
	}
}

func (r *router[S]) stem(ctx context.Context) (*path[S], error) {
	var starts []place
	for i := range r.model.Init {
		starts = append(starts, r.arrive(r.idOf(&r.model.Init[i]), false))
	}
	places, err := r.route(ctx, starts, 0, func(at place, _ []edge[S], _ []stateID) bool {
		return at.waiting && r.fairComponents[at.state] != 0
	})
	if err != nil {
		return nil, err
	}
	p := &path[S]{states: []S{r.seen.states.items[places[0].state]}}
	r.travel(p, places[1:])
	return p, nil
}

func (r *router[S]) travel(p *path[S], places []place) {
	for _, next := range places {
		r.model.follow(p, func(e edge[S]) bool { return e.to == r.seen.states.items[next.state] })
	}
}

// continueTo extends a path that has entered a fair component to a goal in the same fair component.
func (r *router[S]) continueTo(ctx context.Context, p *path[S], reached goal[S]) error {
	end := r.idOf(new(p.last()))
	places, err := r.route(ctx, []place{{end, true}}, r.fairComponents[end], reached)
	if err == nil {
		r.travel(p, places[1:])
	}
	return err
}

// satisfy extends a path to the nearest state or step of its fair component that meets f.
func (r *router[S]) satisfy(ctx context.Context, p *path[S], f *Fairness) error {
	component := r.fairComponents[r.idOf(new(p.last()))]
	err := r.continueTo(ctx, p, func(_ place, changes []edge[S], targets []stateID) bool {
		return meets(f, changes, func(i int) bool { return r.fairComponents[targets[i]] == component })
	})
	from := p.last()
	// There is no such step if f was met by being disabled.
	r.model.follow(p, func(e edge[S]) bool {
		return e.to != from && f.Covers(e.step) && r.fairComponents[r.idOf(&e.to)] == component
	})
	return err
}
