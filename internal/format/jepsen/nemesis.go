package jepsen

import (
	"bytes"
	"regexp"
)

// A nemesis logs whatever its code returns, and Clojure prints many things that no reader
// takes back. Its entries are no operations, so they are skipped without being understood.

var (
	processField   = regexp.MustCompile(`(?i)[:"]process"?[\s:]+"?:?([\w-]*)`)
	nemesisColumns = regexp.MustCompile(`(?i)(?:^nemesis\s+|(?:^|\s):nemesis\s+:)(?:info|invoke|ok|fail)\s`)
)

// isNemesisLine reports whether a log's line has the nemesis as its process. Start is
// where a client's operation seems to begin, which may be inside the nemesis's value.
func isNemesisLine(line []byte, start int) bool {
	const typeWidth = len("nemesis    :invoke ")
	head := line[:min(len(line), start+typeWidth)]
	if !bytes.Contains(head, []byte("emesis")) && !bytes.Contains(head, []byte("EMESIS")) {
		return false
	}
	match := nemesisColumns.FindIndex(line)
	return match != nil && match[0] <= start
}

// nemesisMapLength returns the length of the map that starts text, if that is the nemesis's
// entry and holds no client's. Otherwise it returns 0.
func nemesisMapLength(text []byte) int {
	if end := bytes.IndexAny(text, "\r\n"); end >= 0 {
		if line := bytes.TrimSpace(text[:end]); bytes.HasSuffix(line, []byte("}")) && namesOnlyNemesis(line) {
			return len(line)
		}
	}
	if length := balancedLength(text); namesOnlyNemesis(text[:length]) {
		return length
	}
	return 0
}

func namesOnlyNemesis(text []byte) bool {
	processes := processField.FindAllSubmatch(text, -1)
	for _, match := range processes {
		if !bytes.EqualFold(match[1], []byte("nemesis")) {
			return false
		}
	}
	return len(processes) > 0
}

// balancedLength returns where the brace that starts text is closed, or 0.
func balancedLength(text []byte) int {
	depth, inString := 0, false
	for i := 0; i < len(text); i++ {
		switch b := text[i]; {
		case b == '\\':
			i++
		case b == '"':
			inString = !inString
		case !inString:
			if depth += nesting[b]; depth == 0 {
				return i + 1
			}
		}
	}
	return 0
}
