package main

import (
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

var docs = flag.Bool("docs", false, "run the commands that the docs show")

const repository = "../.."

var (
	consoleBlock = regexp.MustCompile("(?ms)^```console\n(.*?)^```$")
	prompt       = regexp.MustCompile(`(?m)^\$ `)
	pageLink     = regexp.MustCompile(`\]\(([^):#]+)(?:#[^)]*)?\)`)
)

func pages(t *testing.T) map[string]string {
	t.Helper()
	paths, err := filepath.Glob(repository + "/docs/*.md")
	if err != nil || len(paths) == 0 {
		t.Fatalf("no docs: %v", err)
	}
	texts := map[string]string{}
	for _, path := range append(paths, repository+"/README.md") {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		texts[path] = strings.ReplaceAll(string(text), "\r\n", "\n")
	}
	return texts
}

// Each page runs in a folder of its own, with links to what the repository has.
func TestDocsShowWhatCommandsPrint(t *testing.T) {
	if !*docs {
		t.Skip("make test-docs runs this")
	}
	for path, page := range pages(t) {
		t.Run(filepath.Base(path), func(t *testing.T) {
			dir := linkedCopy(t)
			for _, block := range consoleBlock.FindAllStringSubmatch(page, -1) {
				for _, example := range prompt.Split(block[1], -1)[1:] {
					line, shown, _ := strings.Cut(example, "\n")
					cmd := exec.CommandContext(t.Context(), "sh", "-c", line)
					cmd.Dir = dir
					printed, err := cmd.CombinedOutput()
					if !agrees(shown, string(printed)) || shown == "" && err != nil {
						t.Errorf("$ %s\nprints:\n%s%v\nbut the page shows:\n%s", line, printed, err, shown)
					}
				}
			}
		})
	}
}

func linkedCopy(t *testing.T) string {
	t.Helper()
	dir := t.TempDir()
	root, _ := filepath.Abs(repository)
	entries, err := os.ReadDir(root)
	if err != nil {
		t.Fatal(err)
	}
	for _, entry := range entries {
		if err := os.Symlink(filepath.Join(root, entry.Name()), filepath.Join(dir, entry.Name())); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

// agrees lets a line of three dots stand for any number of lines.
func agrees(shown, printed string) bool {
	var pattern strings.Builder
	for line := range strings.Lines(strings.TrimRight(shown, "\n")) {
		if strings.TrimSpace(line) == "..." {
			pattern.WriteString(`(?:.*\n)*`)
		} else {
			pattern.WriteString(regexp.QuoteMeta(strings.TrimRight(line, " \n")) + ` *\n`)
		}
	}
	return regexp.MustCompile(`\A` + pattern.String() + `\n*\z`).MatchString(printed)
}

func TestShownOutputMustBeWhatIsPrinted(t *testing.T) {
	for shown, want := range map[string]bool{
		"a\nb\nc\n": true, "a\n...\nc\n": true, "...\nb\n...\n": true,
		"a\nc\n": false, "a\nb\n": false, "...\nb\n": false, "": false,
	} {
		if agrees(shown, "a\nb\nc\n") != want {
			t.Errorf("%q: want %v", shown, want)
		}
	}
}

func TestDocsLinkToWhatExists(t *testing.T) {
	for path, page := range pages(t) {
		for _, link := range pageLink.FindAllStringSubmatch(page, -1) {
			if _, err := os.Stat(filepath.Join(filepath.Dir(path), link[1])); err != nil {
				t.Errorf("%s: %v", path, err)
			}
		}
	}
}

func TestEveryCommandHasAnExample(t *testing.T) {
	for pending := newRootCommand().Commands(); len(pending) > 0; pending = append(pending[1:], pending[0].Commands()...) {
		if cmd := pending[0]; !strings.Contains(cmd.Example, cmd.CommandPath()) {
			t.Errorf("the help of %s has no example", cmd.CommandPath())
		}
	}
}
