// Package grpclocks is a lock service over gRPC. Each site keeps some of the locks,
// and a central detector breaks the deadlocks between them.
package grpclocks

//go:generate protoc --go_out=. --go_opt=paths=source_relative --go-grpc_out=. --go-grpc_opt=paths=source_relative lockpb/locks.proto

import (
	"context"
	"fmt"
	"log/slog"
	"maps"
	"net"
	"slices"
	"sync"

	"github.com/spf13/afero"
	"google.golang.org/grpc"

	"example.com/services/grpclocks/lockpb"
	"example.com/services/wal"
)

type record struct {
	Epoch int `json:"epoch,omitempty"`
	// Txn is granted Lock, or if that is empty, has ended.
	Txn  string `json:"txn,omitempty"`
	Lock string `json:"lock,omitempty"`
}

type wait struct {
	id, txn, lock string
	// over is closed when the wait ends, either way.
	over chan struct{}
}

// site logs its grants, so that a client's locks outlive a crash. Waits don't: clients ask again.
type site struct {
	lockpb.UnimplementedSiteServer
	logger *slog.Logger

	mu      sync.Mutex
	log     *wal.Log[record]
	holders map[string]string
	// ended turns away requests that arrive after their transaction's release.
	ended map[string]bool
	// queue has the waits for all locks, oldest first.
	queue []*wait
	// epoch counts the site's starts, and waits its waits since the latest.
	epoch, waits int
}

// ServeSite recovers a site from dir, and serves it until ctx ends or the disk fails.
func ServeSite(ctx context.Context, listener net.Listener, dir afero.Fs, logger *slog.Logger) (err error) {
	s := &site{logger: logger, holders: map[string]string{}, ended: map[string]bool{}}
	if s.log, err = wal.Open(dir, s.apply, s.snapshot); err != nil {
		return err
	}
	if err := s.write(record{Epoch: s.epoch + 1}); err != nil {
		return err
	}
	logger.Info("site started", "epoch", s.epoch)
	for _, lock := range slices.Sorted(maps.Keys(s.holders)) {
		logger.Info("granted", "txn", s.holders[lock], "lock", lock)
	}
	server := grpc.NewServer(grpc.StaticStreamWindowSize(window), grpc.ReadBufferSize(buffer), grpc.WriteBufferSize(buffer))
	defer server.Stop()
	lockpb.RegisterSiteServer(server, s)
	served := make(chan error, 1)
	go func() { served <- server.Serve(listener) }()
	select {
	case err = <-served:
	case err = <-s.log.Failed():
	case <-ctx.Done():
	}
	return err
}

func (s *site) apply(r record) {
	switch {
	case r.Epoch != 0:
		s.epoch = r.Epoch
	case r.Lock != "":
		s.holders[r.Lock] = r.Txn
	case r.Txn != "":
		s.ended[r.Txn] = true
		maps.DeleteFunc(s.holders, func(_, holder string) bool { return holder == r.Txn })
	}
}

func (s *site) snapshot() []record {
	records := []record{{Epoch: s.epoch}}
	for _, txn := range slices.Sorted(maps.Keys(s.ended)) {
		records = append(records, record{Txn: txn})
	}
	for _, lock := range slices.Sorted(maps.Keys(s.holders)) {
		records = append(records, record{Txn: s.holders[lock], Lock: lock})
	}
	return records
}

func (s *site) write(r record) error {
	err := s.log.Append(r)
	if err == nil {
		s.apply(r)
	}
	return err
}

func (s *site) Acquire(ctx context.Context, req *lockpb.AcquireRequest) (*lockpb.AcquireReply, error) {
	w, err := s.request(req.Txn, req.Lock)
	if err != nil {
		return nil, err
	}
	if w != nil {
		select {
		case <-w.over:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	return &lockpb.AcquireReply{Granted: s.holders[req.Lock] == req.Txn}, nil
}

// request returns nil if there is nothing to wait for.
func (s *site) request(txn, lock string) (*wait, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.ended[txn] || s.holders[lock] == txn {
		return nil, nil
	}
	if i := slices.IndexFunc(s.queue, func(w *wait) bool { return w.txn == txn && w.lock == lock }); i >= 0 {
		return s.queue[i], nil
	}
	if s.holders[lock] == "" {
		return nil, s.grant(txn, lock)
	}
	s.waits++
	w := &wait{id: fmt.Sprintf("%d.%d", s.epoch, s.waits), txn: txn, lock: lock, over: make(chan struct{})}
	s.queue = append(s.queue, w)
	s.logger.Info("waiting", "txn", txn, "lock", lock)
	return w, nil
}

func (s *site) grant(txn, lock string) error {
	err := s.write(record{Txn: txn, Lock: lock})
	if err == nil {
		s.logger.Info("granted", "txn", txn, "lock", lock)
	}
	return err
}

func (s *site) Release(_ context.Context, req *lockpb.ReleaseRequest) (*lockpb.Empty, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.ended[req.Txn] {
		return &lockpb.Empty{}, nil
	}
	if err := s.write(record{Txn: req.Txn}); err != nil {
		return nil, err
	}
	s.logger.Info("released", "txn", req.Txn)
	return &lockpb.Empty{}, s.wake()
}

func (s *site) Abort(_ context.Context, victim *lockpb.Wait) (*lockpb.Empty, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !slices.ContainsFunc(s.queue, func(w *wait) bool { return w.id == victim.Id }) {
		return &lockpb.Empty{}, nil
	}
	if err := s.write(record{Txn: victim.Txn}); err != nil {
		return nil, err
	}
	s.logger.Info("deadlock victim", "txn", victim.Txn)
	s.logger.Info("released", "txn", victim.Txn)
	return &lockpb.Empty{}, s.wake()
}

// wake ends the waits of transactions that have ended, and hands each free lock to its oldest waiter.
func (s *site) wake() (err error) {
	s.queue = slices.DeleteFunc(s.queue, func(w *wait) bool {
		if !s.ended[w.txn] {
			if s.holders[w.lock] != "" {
				return false
			}
			if err = s.grant(w.txn, w.lock); err != nil {
				return false
			}
		}
		close(w.over)
		return true
	})
	return err
}

func (s *site) Waits(context.Context, *lockpb.Empty) (*lockpb.WaitList, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	list := &lockpb.WaitList{}
	for _, w := range s.queue {
		list.Waits = append(list.Waits, &lockpb.Wait{Id: w.id, Txn: w.txn, Holder: s.holders[w.lock]})
	}
	return list, nil
}
