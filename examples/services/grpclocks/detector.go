package grpclocks

import (
	"context"
	"log/slog"
	"maps"
	"slices"
	"time"

	"example.com/services/grpclocks/lockpb"
)

const detectEvery = time.Second

// edge is a wait, and the site where it goes on.
type edge struct {
	site            int
	id, txn, holder string
}

// DetectDeadlocks polls the sites until ctx ends, and aborts one transaction of each cycle.
func (c *Client) DetectDeadlocks(ctx context.Context, logger *slog.Logger) {
	for {
		select {
		case <-time.After(detectEvery):
		case <-ctx.Done():
			return
		}
		if err := c.breakDeadlock(ctx); err != nil {
			logger.Warn("a site has not answered", "err", err)
		}
	}
}

func (c *Client) breakDeadlock(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	graph, err := c.collect(ctx)
	cycle := findCycle(graph)
	if err != nil || cycle == nil {
		return err
	}
	// The sites answer at different moments, so the cycle may never have existed. Waits
	// that are there both before and after some moment were all there at that moment.
	again, err := c.collect(ctx)
	if err != nil || slices.ContainsFunc(cycle, func(e edge) bool { return again[e.txn] != e }) {
		return err
	}
	victim := cycle[len(cycle)-1]
	_, err = c.sites[victim.site].Abort(ctx, &lockpb.Wait{Id: victim.id, Txn: victim.txn})
	return err
}

// collect returns the wait of each transaction that has one.
func (c *Client) collect(ctx context.Context) (map[string]edge, error) {
	graph := map[string]edge{}
	for i, site := range c.sites {
		list, err := site.Waits(ctx, &lockpb.Empty{})
		if err != nil {
			return nil, err
		}
		for _, w := range list.Waits {
			graph[w.Txn] = edge{i, w.Id, w.Txn, w.Holder}
		}
	}
	return graph, nil
}

func findCycle(graph map[string]edge) []edge {
	for _, start := range slices.Sorted(maps.Keys(graph)) {
		var path []edge
		for e, waits := graph[start]; waits && len(path) < len(graph); e, waits = graph[e.holder] {
			if path = append(path, e); e.holder == start {
				return path
			}
		}
	}
	return nil
}
