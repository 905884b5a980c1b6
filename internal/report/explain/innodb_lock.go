package explain

import (
	"encoding/hex"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

var (
	lockPattern = regexp.MustCompile(`^(?:RECORD LOCKS space id (\d+ page no \d+) n bits \d+ index (.+) of|TABLE LOCK) table (.+) ` +
		`trx id ([0-9A-F]+(?: \d+)?) lock[ _]mode (AUTO-INC|I?[SX])\b(.*)`)
	fieldPattern = regexp.MustCompile(`\b\d+: (?:len \d+; hex ([0-9a-f]*)|SQL NULL)`)
	unquoter     = strings.NewReplacer("`", "", `"`, "")
)

const (
	// maxWrappedLines is how many lines a mail program may have made of a lock's one.
	maxWrappedLines = 4
	maxKeyFields    = 18
)

// lockReader reads the lines that describe one lock after another.
type lockReader struct {
	lock *Lock
	// text is the lock's first line, and wrapped how many more may belong to it.
	text    string
	wrapped int
	fields  []string
}

// read reports whether a line is part of a lock, and returns the lock once, as
// soon as it is known. Later lines fill it in.
func (r *lockReader) read(line string) (found *Lock, ours bool) {
	if at := max(strings.Index(line, "RECORD LOCKS space id"), strings.Index(line, "TABLE LOCK table")); at >= 0 {
		*r = lockReader{text: line[at:], wrapped: maxWrappedLines}
		return r.parse(), true
	}
	if _, rest, isRecord := strings.Cut(line, "Record lock, heap no "); isRecord && r.lock != nil {
		heapNo, _, _ := strings.Cut(rest, " ")
		r.lock.records, r.wrapped = append(r.lock.records, heapNo), 0
		return nil, true
	}
	if r.lock != nil && (strings.Contains(line, "; hex ") || strings.Contains(line, ": SQL NULL")) {
		if len(r.lock.records) == 1 && len(r.fields) < maxKeyFields {
			for _, m := range fieldPattern.FindAllStringSubmatch(line, maxKeyFields) {
				r.fields = append(r.fields, m[1])
			}
			r.lock.Key = keyOf(r.fields)
		}
		return nil, true
	}
	if rest := strings.TrimLeft(line, "> \t"); r.wrapped > 0 && (r.lock == nil || continuesMode(rest)) {
		r.text += " " + rest
		r.wrapped--
		return r.parse(), true
	}
	return nil, false
}

func continuesMode(line string) bool {
	first, _, _ := strings.Cut(line, " ")
	return slices.Contains([]string{"locks", "rec", "but", "not", "gap", "before", "insert", "intention", "waiting"}, first)
}

func (r *lockReader) parse() (found *Lock) {
	m := lockPattern.FindStringSubmatch(strings.Join(strings.Fields(r.text), " "))
	if m == nil {
		return nil
	}
	if r.lock == nil {
		r.lock = new(Lock)
		found = r.lock
	}
	*r.lock = Lock{
		page: m[1], Index: unquoter.Replace(m[2]), Table: unquoter.Replace(m[3]), owner: m[4], Mode: m[5],
		Kind: NextKey, Queued: strings.Contains(m[6], "waiting"),
	}
	switch {
	case m[1] == "":
		r.lock.Kind = Table
	case strings.Contains(m[6], "insert intention"):
		r.lock.Kind = InsertIntention
	case strings.Contains(m[6], "gap before rec"):
		r.lock.Kind = Gap
	case strings.Contains(m[6], "but not gap"):
		r.lock.Kind = Row
	}
	return found
}

// keyOf spells a record's key, given its fields in hexadecimal. In a clustered
// index the key ends where the 6-byte transaction id and 7-byte undo pointer start.
func keyOf(fields []string) string {
	var values []string
	for i, field := range fields {
		if i > 0 && i+1 < len(fields) && len(field) == 2*6 && len(fields[i+1]) == 2*7 {
			break
		}
		values = append(values, valueOf(field))
	}
	if key := strings.Join(values, ", "); key != strconv.Quote(supremum) {
		return key
	}
	return supremum
}

// valueOf guesses, since a report has no column types. InnoDB stores integers
// big-endian, and signed ones with the top bit flipped.
func valueOf(field string) string {
	raw, _ := hex.DecodeString(field)
	size := len(raw)
	switch {
	case size == 0:
		return "NULL"
	case (size <= 4 || size == 8) && (raw[0] == 0x80 || raw[0] == 0):
		n, _ := strconv.ParseUint("0"+field[2:], 16, 64)
		return strconv.FormatUint(n, 10)
	case !slices.ContainsFunc(raw, func(c byte) bool { return c < ' ' || c > '~' }):
		return strconv.Quote(strings.TrimRight(string(raw), " "))
	default:
		return "0x" + field
	}
}
