package server

import (
	"fmt"
	"strings"
	"testing"
)

func TestAddressNeverShowsItsPassword(t *testing.T) {
	for dsn, want := range map[string]string{
		"postgres://me:hush@pg.example:5433/bank":            "postgres://pg.example:5433/bank",
		"postgresql://me@/bank?host=/sockets&password=hush":  "postgresql:///sockets/bank",
		"mysql://me:hush%2F@my.example/bank?tls=skip-verify": "mysql://my.example/bank",
		"mariadb://me:hush@/bank?socket=/sockets/my":         "mariadb:///sockets/my/bank",
		"postgres://me:12/hush@pg.example/bank":              "percent-encoded",
		"postgres://me:12?hush@pg.example/bank":              "percent-encoded",
		"postgres://me:12#hush@pg.example/bank":              "percent-encoded",
		"postgres://me:hush%zz@pg.example/bank":              "percent-encoded",
		"postgres://pg.example/bank&password=hush":           "expected postgres://",
		"mysql://my.example/bank;Password=hush":              "expected postgres://",
		"postgres://pg.example/bank?user=me?password=hush":   "expected postgres://",
		"me:hush@tcp(my.example)/bank":                       "expected postgres://",
		"host=pg.example password=hush":                      "expected postgres://",
		"postgres://me:hush@/bank":                           "names no host",
		"postgres://me:hush@pg.example/bank?sslmode=hush":    "parameters",
		"mysql://me:hush@my.example":                         "names no database",
		"mysql://me@my.example/bank?password=hush":           "only the parameters",
	} {
		address, err := ParseAddress(dsn)
		if got := fmt.Sprintf("%v %+v %v", address, address, err); strings.Contains(got, "hush") || !strings.Contains(got, want) {
			t.Errorf("%s: got %s, want %s", dsn, got, want)
		}
	}
}
