package explain

import (
	"slices"
	"strconv"
	"strings"
)

const (
	// maxWrappedLines is how many lines a mail program may have made of a lock's one.
	maxWrappedLines = 4
	// maxKeyFields is the most columns that an index has, plus the two hidden ones after them.
	maxKeyFields = 18
	// printedFieldBytes is where InnoDB cuts a field short.
	printedFieldBytes = 30
)

// lockReader reads the lines that describe one lock after another.
type lockReader struct {
	lock *Lock
	// text is the lock's first line, and wrapped how many more may belong to it.
	text    string
	wrapped int
}

// read reports whether a line is part of a lock, and returns the lock once, as
// soon as it is known. Later lines fill it in.
func (r *lockReader) read(line string) (found *Lock, isPartOfLock bool) {
	if at := max(strings.Index(line, "RECORD LOCKS space id"), strings.Index(line, "TABLE LOCK table")); at >= 0 {
		*r = lockReader{text: line[at:], wrapped: maxWrappedLines}
		return r.parse(), true
	}
	if _, rest, isRecord := strings.Cut(line, "Record lock, heap no "); isRecord && r.lock != nil {
		r.lock.records, r.wrapped = append(r.lock.records, leadingDigits(rest)), 0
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

// parse returns the lock the first time that the text is complete enough to describe one.
func (r *lockReader) parse() (found *Lock) {
	text := r.text
	if strings.Contains(text, "  ") || strings.Contains(text, "\t") {
		text = strings.Join(strings.Fields(text), " ")
	}
	lock, isComplete := parseLock(text)
	if !isComplete {
		return nil
	}
	if r.lock == nil {
		r.lock = new(Lock)
		found = r.lock
	}
	*r.lock = lock
	return found
}

var innodbModes = []string{"X", "S", "IX", "IS", autoIncMode}

// parseLock reads one of these:
//
//	RECORD LOCKS space id 4 page no 3 n bits 72 index PRIMARY of table `db`.`t` trx id 70 lock_mode X locks rec but not gap waiting
//	TABLE LOCK table `db`.`t` trx id 70 lock mode IX
func parseLock(text string) (lock Lock, isComplete bool) {
	place, rest, _ := strings.Cut(text, " trx id ")
	owner, rest, hasMode := strings.Cut(rest, " lock")
	if !hasMode || !strings.HasPrefix(rest, "_mode ") && !strings.HasPrefix(rest, " mode ") {
		return lock, false
	}
	mode, details, _ := strings.Cut(rest[len("_mode "):], " ")
	lock = Lock{owner: owner, Mode: mode, Queued: strings.Contains(details, "waiting")}
	if table, isTable := strings.CutPrefix(place, "TABLE LOCK table "); isTable {
		lock.Kind, lock.Table = Table, unquote(table)
		return lock, slices.Contains(innodbModes, mode)
	}
	page, rest, _ := strings.Cut(strings.TrimPrefix(place, "RECORD LOCKS space id "), " n bits ")
	_, rest, _ = strings.Cut(rest, " index ")
	index, table, hasTable := strings.Cut(rest, " of table ")
	lock.page, lock.Index, lock.Table = page, unquote(index), unquote(table)
	switch {
	case strings.Contains(details, "insert intention"):
		lock.Kind = InsertIntention
	case strings.Contains(details, "gap before rec"):
		lock.Kind = Gap
	case strings.Contains(details, "but not gap"):
		lock.Kind = Row
	default:
		lock.Kind = NextKey
	}
	return lock, hasTable && slices.Contains(innodbModes, mode)
}

var unquoter = strings.NewReplacer("`", "", `"`, "")

func unquote(name string) string { return unquoter.Replace(name) }

// field is one column of an index record.
type field struct {
	hex    string
	isNull bool
	// isCut means that InnoDB printed only the first bytes.
	isCut bool
}

// readFields adds the fields on a line. Older servers put all on one line, and Aurora
// has a layout of its own:
//
//	0: len 4; hex 80000001; asc     ;;
//	0: len 30; hex 7465...; asc te...; (total 34 bytes);
//	0: len=4; bufptr=0x2ad14a50e633; hex= 62657461; asc beta;;
//	1: SQL NULL;
func (l *Lock) readFields(line string) {
	for len(l.fields) < maxKeyFields {
		_, rest, found := strings.Cut(line, strconv.Itoa(len(l.fields))+": ")
		if line = rest; !found {
			return
		}
		if strings.HasPrefix(rest, "SQL ") {
			l.fields = append(l.fields, field{isNull: true})
		}
		if !strings.HasPrefix(rest, "len") { // It may also have been the end of a syslog's prefix.
			continue
		}
		_, rest, _ = strings.Cut(rest, "; hex")
		digits, rest, _ := strings.Cut(strings.TrimLeft(rest, "= "), ";")
		// The same bytes follow as text. Then a whole field ends in ";;", and a cut one in its length.
		ending, _, _ := strings.Cut(rest, ";;")
		isCut := len(digits) >= 2*printedFieldBytes && (strings.Contains(ending, "(total ") || strings.Contains(ending, "(truncated)"))
		l.fields, line = append(l.fields, field{hex: digits, isCut: isCut}), rest
	}
}
