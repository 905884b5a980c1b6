package tlaps

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// output is what TLAPS printed for one module, with --summary and then with --toolbox.
type output struct {
	summarized bool
	// summed is the summary's count of obligations. It leaves out those of a USE outside any proof.
	summed int
	// seen has the id of each obligation that a message was about.
	seen map[int]bool
	// unproved has the line of each step that has no proof.
	unproved []int
	proved   map[int]bool
	// failed holds the obligations that no prover has closed, by id.
	failed map[int]failure
	// loose is what stood outside any message, such as the parser's complaints.
	loose []string
	// onProved, if set, is called once for each obligation that is proved.
	onProved func()
}

type failure struct {
	line int
	// goal is the obligation as TLAPS shows it.
	goal string
	// tried says that some prover has run on it, and missing names one that TLAPS could not find.
	tried   bool
	missing string
}

func newOutput(onProved func()) output {
	return output{seen: map[int]bool{}, proved: map[int]bool{}, failed: map[int]failure{}, onProved: onProved}
}

// maxLine bounds a line of a printed obligation.
const maxLine = 16 << 20

// read takes in a summary, or messages of the form that TLAPS sends to the TLA+ Toolbox:
//
//	@!!BEGIN
//	@!!type:obligation
//	@!!status:proved
//	@!!END
func (o *output) read(r io.Reader, module string) {
	lines := bufio.NewScanner(r)
	lines.Buffer(nil, maxLine)
	var message map[string]string
	var field string
	var inSummary bool
	for lines.Scan() {
		line := lines.Text()
		tagged, isTagged := strings.CutPrefix(line, "@!!")
		switch {
		case line == "@!!BEGIN":
			message = map[string]string{}
		case line == "@!!END":
			o.note(message)
			message = nil
		case message != nil && isTagged:
			var text string
			field, text, _ = strings.Cut(tagged, ":")
			message[field] = text
		case message != nil:
			message[field] += "\n" + line
		case strings.HasPrefix(line, "---- summary of module"):
			inSummary = strings.Contains(line, strconv.Quote(module))
			o.summarized = o.summarized || inSummary
		case inSummary:
			o.noteSummary(strings.TrimSpace(line))
		case line != "":
			o.loose = append(o.loose, line)
		}
	}
	// A line past the limit ends the scan. Obligations are then missing, which is no pass.
	_, _ = io.Copy(io.Discard, r)
}

func (o *output) noteSummary(line string) {
	if count, ok := strings.CutPrefix(line, "obligations_count = "); ok {
		o.summed, _ = strconv.Atoi(count)
	}
	if strings.HasPrefix(line, "missing_proof_") || strings.HasPrefix(line, "omitted_proof_") {
		_, place, _ := strings.Cut(line, " at line ")
		o.unproved = append(o.unproved, leadingNumber(place))
	}
}

func leadingNumber(text string) int {
	digits := strings.TrimSuffix(text, strings.TrimLeft(text, "0123456789"))
	number, _ := strconv.Atoi(digits)
	return number
}

func (o *output) note(message map[string]string) {
	id := leadingNumber(message["id"])
	if message["status"] != "" {
		o.seen[id] = true
	}
	switch message["status"] {
	case "proved", "trivial":
		// One prover may succeed after another has failed.
		if !o.proved[id] && o.onProved != nil {
			o.onProved()
		}
		o.proved[id] = true
		delete(o.failed, id)
	case "failed":
		if !o.proved[id] {
			o.failed[id] = o.failed[id].with(message)
		}
	}
	if message["type"] == "error" {
		o.loose = append(o.loose, message["msg"])
	}
}

var notFound = regexp.MustCompile(`^Executable "(.*)" not found`)

// with adds one prover's failure to those of the others.
func (f failure) with(message map[string]string) failure {
	f.line, f.goal = leadingNumber(message["loc"]), strings.TrimSpace(message["obl"])
	if program := notFound.FindStringSubmatch(message["reason"]); program != nil {
		f.missing = cmp.Or(f.missing, program[1])
	} else {
		f.tried = true
	}
	return f
}

// missingProver is an error if no prover could be run on some obligation. That says
// nothing about the proof.
func (o *output) missingProver(module string) error {
	for _, id := range slices.Sorted(maps.Keys(o.failed)) {
		if f := o.failed[id]; !f.tried {
			return fmt.Errorf("%s.tla:%d: this step needs the prover %s, which TLAPS did not find on the PATH", module, f.line, f.missing)
		}
	}
	return nil
}

func (o *output) obligations() int { return max(o.summed, len(o.seen)) }

// problem is empty only if TLAPS itself has called every obligation proved.
func (o *output) problem(module string) string {
	switch {
	case len(o.unproved) > 0:
		return fmt.Sprintf("%s.tla:%d: this step has no proof", module, o.unproved[0])
	case o.obligations() == 0:
		return "the module proves nothing"
	case len(o.proved) != o.obligations():
		return fmt.Sprintf("%d of %d obligations were not proved", o.obligations()-len(o.proved), o.obligations())
	}
	return ""
}

// detail gives the place of each failed obligation, and the start of its goal.
func (o *output) detail(module string) string {
	var text strings.Builder
	for _, id := range slices.Sorted(maps.Keys(o.failed)) {
		f := o.failed[id]
		goal, _, _ := strings.Cut(f.goal[max(strings.LastIndex(f.goal, "PROVE"), 0):], "\n")
		fmt.Fprintf(&text, "%s.tla:%d: %s\n", module, f.line, goal)
	}
	return text.String()
}
