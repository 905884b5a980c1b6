package main

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

const module = "github.com/lockstep/lockstep/"

// mayImport is the table of docs/architecture.md.
var mayImport = map[string][]string{
	"spec":      {},
	"ref":       {"spec"},
	"model":     {"spec", "ref", "internal/base"},
	"linearize": {"spec", "internal/base", "internal/format"},
	"fuzz":      {"spec", "ref", "model", "linearize", "isolation", "internal/base", "internal/format"},
	"isolation": {"spec", "internal/base", "internal/format"},
	"tla":       {},
}

// impure is what a state machine must do without. It may name a time.Duration.
var impure = []string{"os", "net", "io", "sync", "math/rand", "crypto/rand", "context", "syscall"}

var drivers = []string{"database/sql", "github.com/jackc", "github.com/go-sql-driver"}

func within(path string, roots ...string) bool {
	return slices.ContainsFunc(roots, func(root string) bool { return strings.HasPrefix(path+"/", root+"/") })
}

func forbidden(importer, imported string) bool {
	layer, _, _ := strings.Cut(strings.TrimPrefix(importer, module), "/")
	allowed, isLibrary := mayImport[layer]
	if ours, ok := strings.CutPrefix(imported, module); ok {
		return isLibrary && !within(ours, layer) && !within(ours, allowed...)
	}
	return isLibrary && within(imported, drivers...) || layer == "ref" && within(imported, impure...)
}

func TestImportsFollowTheLayers(t *testing.T) {
	listing, err := exec.CommandContext(t.Context(), "go", "list", "-f", `{{.ImportPath}} {{join .Imports " "}}`, module+"...").Output()
	if err != nil || !strings.Contains(string(listing), module+"ref/twopc ") {
		t.Fatalf("go list: %v\n%s", err, listing)
	}
	for line := range strings.Lines(string(listing)) {
		paths := strings.Fields(line)
		for _, imported := range paths[1:] {
			if forbidden(paths[0], imported) {
				t.Errorf("%s may not import %s", paths[0], imported)
			}
		}
	}
}

func TestTheLayersForbidSomething(t *testing.T) {
	for importer, imported := range map[string]string{
		"spec": module + "ref", "ref/lock": "math/rand/v2", "model/story": module + "fuzz", "fuzz": "github.com/jackc/pgx/v5",
	} {
		if !forbidden(module+importer, imported) {
			t.Errorf("%s may import %s", importer, imported)
		}
	}
}
