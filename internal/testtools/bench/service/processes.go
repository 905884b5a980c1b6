package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
)

// A run of real processes does less than the simulator's mean run: it has one kill and no other fault.
const (
	clients, transfersEach = 2, 2
	opening                = 100
	runTimeout             = time.Minute
	pollEvery              = time.Millisecond
)

var (
	servers  = []string{"coordinator", "east", "west"}
	accounts = []string{"alice", "bob", "carol"}
)

func realProcesses(ctx context.Context, dir string) (func(int) error, error) {
	program := filepath.Join(dir, "httpbank")
	return func(runs int) error {
		group, ctx := errgroup.WithContext(ctx)
		group.SetLimit(*workers)
		for number := range runs {
			group.Go(func() error {
				c := cluster{program: program, dir: filepath.Join(dir, fmt.Sprint("run", number)), addresses: map[string]string{}, processes: map[string]*exec.Cmd{}}
				return c.play(ctx, uint64(number))
			})
		}
		return group.Wait()
	}, run(ctx, module, "go", "build", "-o", program, "./cmd/httpbank")
}

// cluster is the processes of one run, on loopback.
type cluster struct {
	program, dir string
	addresses    map[string]string
	processes    map[string]*exec.Cmd
}

func (c *cluster) play(ctx context.Context, seed uint64) error {
	ctx, cancel := context.WithTimeout(ctx, runTimeout)
	defer cancel()
	if err := c.configure(ctx); err != nil {
		return err
	}
	for _, name := range servers {
		defer c.kill(name)
		if err := c.start(ctx, name); err != nil {
			return err
		}
	}
	var load sync.WaitGroup
	for client := range uint64(clients) {
		random := rand.New(rand.NewPCG(seed, client))
		load.Go(func() {
			for range transfersEach {
				order := random.Perm(len(accounts))
				c.commits(ctx, "transfer", transfer{accounts[order[0]], accounts[order[1]], 1 + random.Int64N(opening/4)})
			}
		})
	}
	random := rand.New(rand.NewPCG(seed, clients))
	time.Sleep(time.Duration(random.Int64N(int64(5 * time.Millisecond))))
	victim := servers[random.IntN(len(servers))]
	c.kill(victim)
	err := c.start(ctx, victim)
	load.Wait()
	if err != nil {
		return err
	}
	return c.audit(ctx)
}

func (c *cluster) configure(ctx context.Context) error {
	urls := map[string]string{}
	for _, name := range servers {
		listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
		if err != nil {
			return err
		}
		defer listener.Close()
		c.addresses[name], urls[name] = listener.Addr().String(), "http://"+listener.Addr().String()
		if err := os.MkdirAll(filepath.Join(c.dir, name), 0o700); err != nil {
			return err
		}
	}
	type account struct {
		Bank    string
		Opening int64
	}
	text, err := json.Marshal(struct {
		URLs     map[string]string
		Accounts map[string]account
	}{urls, map[string]account{"alice": {"east", opening}, "bob": {"west", opening}, "carol": {"west", opening}}})
	return errors.Join(err, os.WriteFile(filepath.Join(c.dir, "cluster.json"), text, 0o600))
}

func (c *cluster) start(ctx context.Context, name string) error {
	cmd := exec.CommandContext(ctx, c.program, "-name", name, "-dir", filepath.Join(c.dir, name))
	cmd.Dir = c.dir
	if err := cmd.Start(); err != nil {
		return err
	}
	c.processes[name] = cmd
	return until(ctx, name+" listens", func() bool {
		conn, err := new(net.Dialer).DialContext(ctx, "tcp", c.addresses[name])
		return err == nil && conn.Close() == nil
	})
}

func (c *cluster) kill(name string) {
	if cmd := c.processes[name]; cmd != nil {
		_ = cmd.Process.Kill() // It may have ended with its context.
		_ = cmd.Wait()         // This reports the kill.
		delete(c.processes, name)
	}
}

func until(ctx context.Context, what string, done func() bool) error {
	for !done() {
		if ctx.Err() != nil {
			return fmt.Errorf("waiting until %s: %w", what, context.Cause(ctx))
		}
		time.Sleep(pollEvery)
	}
	return nil
}

type transfer struct {
	From, To string
	Amount   int64
}

// commits returns the balances that a read has seen, and whether the transaction is known to have committed.
func (c *cluster) commits(ctx context.Context, path string, t transfer) (map[string]int64, bool) {
	body, _ := json.Marshal(t) // It has only strings and a number.
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, "http://"+c.addresses["coordinator"]+"/"+path, bytes.NewReader(body))
	if err != nil {
		return nil, false
	}
	res, err := http.DefaultClient.Do(req)
	if err != nil {
		return nil, false
	}
	defer res.Body.Close()
	var answer struct {
		Outcome  string
		Balances map[string]int64
	}
	err = json.NewDecoder(res.Body).Decode(&answer)
	return answer.Balances, err == nil && answer.Outcome == "commit"
}

// audit waits until no account is locked by a transaction in doubt, and checks the total.
func (c *cluster) audit(ctx context.Context) error {
	var balances map[string]int64
	err := until(ctx, "a read commits", func() (ok bool) {
		balances, ok = c.commits(ctx, "balances", transfer{})
		return ok
	})
	var total int64
	for _, balance := range balances {
		total += balance
	}
	if err == nil && total != int64(opening*len(accounts)) {
		return fmt.Errorf("the balances end as %v", balances)
	}
	return err
}
