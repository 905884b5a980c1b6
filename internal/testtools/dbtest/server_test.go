//go:build servers

package dbtest

import (
	"os"
	"slices"
	"testing"
)

func TestServersOutliveKillButNotTheirTest(t *testing.T) {
	for _, product := range slices.Repeat(append(InnoDBs(), Postgres), 2) { // The second of each gets a copy of the empty data.
		var server *Server
		t.Run(string(product), func(t *testing.T) {
			server = Start(t, product)
			db := server.Open()
			if _, err := db.Exec("CREATE TABLE kept AS SELECT 7 AS n"); err != nil {
				t.Fatal(err)
			}
			server.Kill()
			if db.Ping() == nil {
				t.Fatal("a killed server answers")
			}
			server.Restart()
			var n int
			if err := server.Open().QueryRow("SELECT n FROM kept").Scan(&n); err != nil || n != 7 {
				t.Fatalf("after the restart: %d, %v", n, err)
			}
		})
		if server == nil {
			continue
		}
		if _, err := os.Stat(server.dir); !os.IsNotExist(err) {
			t.Errorf("%s is still there: %v", server.dir, err)
		}
	}
	if left := childrenOf(os.Getpid()); len(left) > 0 {
		t.Errorf("processes %v are still there", left)
	}
}
