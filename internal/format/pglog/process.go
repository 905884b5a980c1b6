package pglog

import (
	"regexp"
	"slices"
	"strings"
)

// processFinder finds the process in the prefixes of one plain log, whose log_line_prefix is unknown.
type processFinder struct {
	// byShape saves searching again in a prefix that differs from an earlier one only in its digits.
	byShape map[string][]candidate
	shape   []byte
	// zeroWords holds the words that have been zero, which no process is. Those of %e and %x mostly are.
	zeroWords []int
}

// candidate is a part of a prefix that looks like a process.
type candidate struct {
	start, end int
	// word counts the words before it.
	word int
}

// find returns nothing if the prefix shows no process.
func (f *processFinder) find(prefix string) string {
	for _, c := range f.candidates(prefix) {
		switch text := prefix[c.start:c.end]; {
		case slices.Contains(f.zeroWords, c.word):
		case strings.Trim(text, "0") == "":
			f.zeroWords = append(f.zeroWords, c.word)
		default:
			return text
		}
	}
	return ""
}

func (f *processFinder) candidates(prefix string) []candidate {
	const maxShapes = 4096
	f.shape = append(f.shape[:0], prefix...)
	for i, c := range f.shape {
		if '0' <= c && c <= '9' {
			f.shape[i] = '0'
		}
	}
	found, known := f.byShape[string(f.shape)]
	if !known {
		if f.byShape == nil || len(f.byShape) == maxShapes {
			f.byShape = map[string][]candidate{}
		}
		found = candidatesIn(prefix)
		f.byShape[string(f.shape)] = found
	}
	return found
}

// processPatterns match what tells processes apart, the surest first: [%p],
// pid=%p, %c, [%p-%l], and %p standing alone.
var processPatterns = []*regexp.Regexp{
	regexp.MustCompile(`\[ *(\d+) *\]`),
	regexp.MustCompile(`(?i)\b(?:pid|proc|process|p)[=: ] *"?(\d+)`),
	regexp.MustCompile(`\b([[:xdigit:]]{8}\.[[:xdigit:]]{1,8})\b`),
	regexp.MustCompile(`\[(\d+)[-:,]\d+\]`),
	regexp.MustCompile(`(?:^|[ |,(<])(\d+)(?:[ |,)>]|: ?$|$)`),
}

var word = regexp.MustCompile(`\w+`)

// candidatesIn returns the surest first.
func candidatesIn(prefix string) (found []candidate) {
	const maxCandidates = 4
	for _, pattern := range processPatterns {
		for at := pattern.FindStringSubmatchIndex(prefix); at != nil && len(found) < maxCandidates; at = pattern.FindStringSubmatchIndex(prefix) {
			start, end := at[2], at[3]
			found = append(found, candidate{start, end, len(word.FindAllStringIndex(prefix[:start], -1))})
			prefix = prefix[:start] + strings.Repeat("x", end-start) + prefix[end:]
		}
	}
	return found
}
