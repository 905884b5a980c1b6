// Package tlc reads TLC's configurations and recorded results, and runs TLC.
package tlc

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/lockstep/lockstep/internal/tla/specs"
)

// Comparison says how much of TLC's result a Go model has to match.
type Comparison string

// The comparisons. Each includes the verdict and the violated property.
const (
	// Graph is the same first states, states and action-labelled edges.
	Graph Comparison = "graph"
	// Counts is the same number of distinct states, and the same depth.
	Counts Comparison = "counts"
	// Verdict is nothing more.
	Verdict Comparison = "verdict"
	// Runs has TLC check simulated runs of the Go code against the spec, in place
	// of a search. It is for sizes that no search could finish.
	Runs Comparison = "runs"
	// None is for a spec that has no Go model.
	None Comparison = "none"
)

// Config is a TLC configuration. Comments at its top declare what it is for:
//
//	\* module: TwoPhase
//	\* shows: Three resource managers never disagree.
//	\* expect: holds
//	\* compare: graph
//
// The other expectation is "violates PROPERTY", and compare may be left out.
type Config struct {
	specs.Job
	Module, Shows string
	// Violates is the property that must fail, or empty if all must hold.
	Violates string
	Compare  Comparison
	// Invariants and Properties are the names that TLC is to check.
	Invariants, Properties []string
	Symmetry               bool

	// Runs is how many simulated runs are checked, if Compare is Runs.
	Runs int
}

// Names lists a suite's configurations, in order.
func Names(suite specs.Suite) ([]string, error) {
	folders, err := suite.Folders(".cfg")
	return slices.Sorted(maps.Keys(folders)), err
}

// ReadConfig reads a configuration and its modules.
func ReadConfig(suite specs.Suite, name string) (Config, error) {
	folders, err := suite.Folders(".cfg")
	if err != nil {
		return Config{}, err
	}
	folder, ok := folders[name]
	if !ok {
		return Config{}, fmt.Errorf("no configuration is called %q; `lockstep tlc --list` names them", name)
	}
	c, file := Config{Job: suite.NewJob(folder, name)}, name+".cfg"
	if err := c.AddFile(file); err != nil {
		return Config{}, err
	}
	text, path := c.Sources[file], c.Path(file)
	for i, line := range strings.Split(text, "\n") {
		if match := declaration.FindStringSubmatch(line); match != nil {
			if err := c.declare(strings.ToLower(match[1]), strings.Fields(match[2])); err != nil {
				return Config{}, fmt.Errorf("%s:%d: %w", path, i+1, err)
			}
		}
	}
	if err := c.readSections(text); err != nil {
		return Config{}, fmt.Errorf("%s: %w", path, err)
	}
	if err := c.AddModule(c.Module); err != nil {
		return Config{}, fmt.Errorf("%s: %w", path, err)
	}
	return c, nil
}

var (
	word        = regexp.MustCompile(`\w+`)
	declaration = regexp.MustCompile(`(?i)^\s*\\\*\s*(module|shows|expect|compare|runs)\s*:(.*)`)
	expectation = regexp.MustCompile(`^(?:holds|violates (\w+))$`)
)

func (c *Config) declare(key string, words []string) error {
	text := strings.Join(words, " ")
	switch key {
	case "module":
		c.Module = strings.TrimSuffix(text, ".tla")
		if word.FindString(c.Module) != c.Module {
			return fmt.Errorf("%q is not the name of a module", text)
		}
	case "shows":
		c.Shows = strings.TrimSpace(c.Shows + " " + text)
	case "runs":
		var err error
		if c.Runs, err = strconv.Atoi(text); err != nil || c.Runs < 1 {
			return fmt.Errorf("runs is %q: write how many simulated runs to check", text)
		}
	case "expect":
		match := expectation.FindStringSubmatch(text)
		if match == nil {
			return fmt.Errorf(`expect is %q: write "holds" or "violates PROPERTY"`, text)
		}
		c.Violates = match[1]
	case "compare":
		c.Compare = Comparison(text)
		if !slices.Contains([]Comparison{Graph, Counts, Verdict, Runs, None}, c.Compare) {
			return fmt.Errorf("compare is %q: write graph, counts, verdict, runs or none", text)
		}
	}
	return nil
}

func (c *Config) readSections(text string) error {
	named := map[string][]string{}
	for _, s := range sections(text) {
		named[s.keyword] = append(named[s.keyword], s.words...)
	}
	c.Invariants, c.Properties, c.Symmetry = named["INVARIANT"], named["PROPERTY"], named["SYMMETRY"] != nil
	c.Compare = cmp.Or(c.Compare, Graph)
	temporal := slices.Contains(c.Properties, c.Violates)
	switch {
	case c.Module == "":
		return errors.New(`it has no line "\* module: NAME"`)
	case c.Shows == "":
		return errors.New(`it has no line "\* shows: WHAT IT SHOWS"`)
	case len(c.Invariants)+len(c.Properties) == 0:
		return errors.New("it has no INVARIANT or PROPERTY, so it would show nothing")
	case c.Violates != "" && !temporal && !slices.Contains(c.Invariants, c.Violates):
		return fmt.Errorf("%s must fail, but is no INVARIANT or PROPERTY of it", c.Violates)
	case temporal && len(c.Properties) > 1:
		return fmt.Errorf("%s must be its only PROPERTY, since TLC does not say which of several failed", c.Violates)
	case c.Compare == Graph && (c.Symmetry || named["VIEW"] != nil):
		return errors.New(`with SYMMETRY or VIEW, TLC's graph has arbitrary states: add "\* compare: counts"`)
	case (c.Compare == Runs) != (c.Runs > 0):
		return errors.New(`"\* compare: runs" and "\* runs: NUMBER" go together`)
	case c.Compare == Runs && (c.Violates != "" || len(c.Properties) > 0):
		return errors.New("simulated runs are checked for invariants only, and those must hold")
	case c.Compare == Counts && c.Violates != "":
		return errors.New(`a search that stops at a violation has no counts to compare: write "\* compare: verdict"`)
	case slices.Contains(named["CHECK_DEADLOCK"], "TRUE"):
		return errors.New("a state with no next step is never an error here: state that as an invariant, not by CHECK_DEADLOCK")
	}
	return nil
}

// section is a keyword of a configuration, in the singular, and what follows it.
type section struct {
	keyword    string
	words      []string
	start, end int
}

// keyword matches those of tlc2.tool.impl.ModelConfig.
var keyword = regexp.MustCompile(`\b(?:(?:CONSTANT|(?:ACTION_|TYPE_)?CONSTRAINT|INVARIANT)S?|` +
	`PROPERTY|PROPERTIES|INIT|NEXT|VIEW|SYMMETRY|SPECIFICATION|TYPE|CHECK_DEADLOCK)\b`)

func sections(text string) []section {
	code := specs.WithoutComments(text)
	spans := keyword.FindAllStringIndex(code, -1)
	found := make([]section, len(spans))
	for i, span := range spans {
		end := len(code)
		if i+1 < len(spans) {
			end = spans[i+1][0]
		}
		name := strings.TrimSuffix(strings.Replace(code[span[0]:span[1]], "IES", "Y", 1), "S")
		found[i] = section{name, word.FindAllString(code[span[1]:end], -1), span[0], end}
	}
	return found
}

// sectionsWithout returns the configuration's text, less its comments at the top and some sections.
func (c Config) sectionsWithout(keywords ...string) string {
	text := c.Sources[c.Name+".cfg"]
	var kept strings.Builder
	for _, s := range sections(text) {
		if !slices.Contains(keywords, s.keyword) {
			kept.WriteString(text[s.start:s.end] + "\n")
		}
	}
	return kept.String()
}

// withFile returns the configuration with a file added or replaced.
func (c Config) withFile(file, text string) Config {
	c.Sources = maps.Clone(c.Sources)
	c.Sources[file] = text
	return c
}

// unchecked returns the configuration with nothing to check, so that TLC
// reaches every state.
func (c Config) unchecked() Config {
	c = c.withFile(c.Name+".cfg", c.sectionsWithout("INVARIANT", "PROPERTY"))
	c.Violates, c.Invariants, c.Properties = "", nil, nil
	return c
}
