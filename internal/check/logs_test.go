package check

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/lockstep/lockstep/spec"
)

var simulatedSeeds = flag.Uint("server-seeds", 21, "how many runs of simulated servers to check")

// simulatedServer logs as PostgreSQL does with log_statement = all.
type simulatedServer struct {
	log      strings.Builder
	prepared map[string]bool
}

// simulation runs a coordinator that is correct, but for any fault that it is told to plant.
type simulation struct {
	*rand.Rand
	servers []*simulatedServer
	now     time.Time
	process int
}

func (s *simulation) write(server *simulatedServer, process int, text string) {
	s.now = s.now.Add(time.Duration(s.IntN(3000)) * time.Microsecond)
	fmt.Fprintf(&server.log, "%s [%d] %s\n", s.now.Format("2006-01-02 15:04:05.000 MST"), process, text)
}

// send logs a statement and runs it. Unless it is reliable, the server may crash just before or after it runs.
func (s *simulation) send(server *simulatedServer, statement string, reliable bool, run func() (failure string)) (answered bool) {
	s.process++
	s.write(server, s.process, "LOG:  statement: "+statement)
	crashes := !reliable && s.IntN(8) == 0
	if !crashes || s.IntN(2) == 0 {
		if failure := run(); failure != "" && !crashes {
			s.write(server, s.process, "ERROR:  "+failure)
			s.write(server, s.process, "STATEMENT:  "+statement)
		}
	}
	if crashes {
		s.write(server, 1, "LOG:  database system was interrupted; last known up at some time")
		for range len(server.prepared) {
			s.write(server, 1, "LOG:  recovering prepared transaction 7 from shared memory")
		}
		s.write(server, 1, "LOG:  database system is ready to accept connections")
	}
	return !crashes
}

func (s *simulation) prepare(server *simulatedServer, name string, refuses, reliable bool) (yes bool) {
	return s.send(server, "PREPARE TRANSACTION '"+name+"'", reliable, func() string {
		if refuses {
			return "could not serialize access"
		}
		server.prepared[name] = true
		return ""
	}) && !refuses
}

// finish repeats the outcome until the server answers, or has no such branch after a restart.
func (s *simulation) finish(server *simulatedServer, name, verb string) {
	for done := false; !done; {
		done = s.send(server, verb+" PREPARED '"+name+"'", false, func() string {
			if !server.prepared[name] {
				return `prepared transaction with identifier "` + name + `" does not exist`
			}
			delete(server.prepared, name)
			return ""
		}) || !server.prepared[name] && s.IntN(2) == 0
	}
}

var plantedFaults = []string{"split outcome", "commit after a no", "commit before a vote"}

func (s *simulation) transaction(name, fault string) {
	servers := slices.Clone(s.servers)
	s.Shuffle(len(servers), func(i, j int) { servers[i], servers[j] = servers[j], servers[i] })
	servers = servers[:2+s.IntN(len(servers)-1)]
	verb := "COMMIT"
	for i, server := range servers {
		if fault == "commit before a vote" && i == 1 {
			s.finish(servers[0], name, "COMMIT")
			s.now = s.now.Add(10 * time.Millisecond)
		}
		refuses := fault == "" && s.IntN(8) == 0 || fault == "commit after a no" && i == 1
		if !s.prepare(server, name, refuses, fault != "") && fault == "" {
			verb = "ROLLBACK"
		}
	}
	for i, server := range servers {
		if fault == "split outcome" && i == 1 {
			verb = "ROLLBACK"
		}
		s.finish(server, name, verb)
	}
}

// checkSimulated plants the fault in one of 12 transactions, which take turns with so many names.
func checkSimulated(t *testing.T, seed uint64, names int, fault string) *Result {
	s := simulation{Rand: rand.New(rand.NewPCG(seed, 0)), now: time.Date(2026, 1, 2, 3, 4, 5, 0, time.UTC), process: 1}
	for range 2 + s.IntN(2) {
		s.servers = append(s.servers, &simulatedServer{prepared: map[string]bool{}})
	}
	faults := make([]string, 12)
	faults[s.IntN(len(faults))] = fault
	for n, fault := range faults {
		s.transaction(fmt.Sprint("t", n%names), fault)
	}
	var paths []string
	folder := t.TempDir()
	for i, server := range s.servers {
		paths = append(paths, filepath.Join(folder, fmt.Sprint("db", i, ".log")))
		if err := os.WriteFile(paths[i], []byte(server.log.String()), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	run := Run{Ended: true}
	return run.Merge(t.Context(), paths)
}

func TestSimulatedServerLogs(t *testing.T) {
	for seed := range uint64(*simulatedSeeds) {
		for _, names := range []int{12, 3, 1} {
			// Only a name that is used again may leave the verdict undecided.
			expect := func(want spec.Verdict, fault string) {
				if got := checkSimulated(t, seed, names, fault); got.Verdict != want && (names == 12 || got.Verdict != spec.Undecided) || got.Error != "" {
					t.Errorf("seed %d, %d names, fault %q: got %v %s%s %v", seed, names, fault, got.Verdict, got.Reason, got.Error, got.Violations)
				}
			}
			expect(spec.Valid, "")
			expect(spec.Invalid, plantedFaults[int(seed)%len(plantedFaults)])
		}
	}
}
