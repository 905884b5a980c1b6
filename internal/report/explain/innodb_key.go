package explain

import (
	"encoding/hex"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Each page of an index starts and ends with a record that stands for no row. The last
// takes the locks on the gap after the page, and the first those of a spatial index.
const (
	infimumHeapNo  = "0"
	supremumHeapNo = "1"
	supremum       = "supremum"
)

// setKey fills in Key from the locked record's fields.
func (l *Lock) setKey(d *Deadlock) {
	switch {
	case len(l.records) == 0:
	case l.records[0] == infimumHeapNo:
		l.Kind, l.insertsIntoRegion = Predicate, l.Kind == InsertIntention
	case l.records[0] == supremumHeapNo:
		l.Key = supremum
	default:
		l.Key = l.spellKey(d)
	}
}

func (l *Lock) spellKey(d *Deadlock) string {
	var values []string
	isCut := false
	for i, f := range l.fields {
		// In a clustered index, the key is followed by a 6-byte transaction id and a 7-byte undo pointer.
		if i > 0 && i+1 < len(l.fields) && len(f.hex) == 2*6 && len(l.fields[i+1].hex) == 2*7 {
			break
		}
		value := f.spell(d)
		values, isCut = append(values, value), isCut || strings.HasSuffix(value, "...")
	}
	key := strings.Join(values, ", ")
	if isCut { // Two such keys may look alike, so the record's place tells them apart.
		_, page, _ := strings.Cut(l.page, "page no ")
		key += " cut short by InnoDB; record " + l.records[0] + " of page " + page
	}
	return key
}

// spell has to guess, since a report has no column types. A reading that one of the
// deadlock's statements spells out wins over the usual one.
func (f field) spell(d *Deadlock) string {
	raw, _ := hex.DecodeString(f.hex)
	switch {
	case f.isNull:
		return "NULL"
	case f.isCut:
		return spellPrefix(raw)
	}
	text := strings.TrimRight(string(raw), " ") // CHAR columns are padded.
	if len(raw) == 3 && d.hasLiteral("'"+spellDate(raw)+"'") {
		return spellDate(raw)
	}
	if slices.Contains([]int{1, 2, 3, 4, 8}, len(raw)) {
		if isText(text) && d.hasLiteral("'"+text+"'") {
			return strconv.Quote(text)
		}
		if number, isNumber := spellInteger(raw, d); isNumber {
			return number
		}
	}
	if isText(text) {
		return strconv.Quote(text)
	}
	return "0x" + f.hex
}

// spellInteger reads InnoDB's integers, which are big-endian. A signed one has its top bit
// flipped, so that small numbers start with 0x80 or 0x7f, and small unsigned ones with 0.
func spellInteger(raw []byte, d *Deadlock) (number string, isNumber bool) {
	var bits uint64
	for _, b := range raw {
		bits = bits<<8 | uint64(b)
	}
	unsigned, signed := strconv.FormatUint(bits, 10), strconv.FormatInt(int64(bits-1<<(8*len(raw)-1)), 10)
	switch first := raw[0]; {
	// If the statements have both readings, the longer is less likely to be chance.
	case d.hasLiteral(unsigned) && (len(unsigned) > len(signed) || !d.hasLiteral(signed)):
		return unsigned, true
	case d.hasLiteral(signed), first == 0x80, first == 0x7f:
		return signed, true
	case first == 0, len(raw) <= 2 && first < ' ':
		return unsigned, true
	default: // Three bytes with the top bit set are more often a DATE.
		return signed, first > 0x80 && len(raw) != 3 && !isText(string(raw))
	}
}

// spellDate reads a DATE: after the flipped sign bit, 14 bits of year, 4 of month and 5 of day.
func spellDate(raw []byte) string {
	bits := int(raw[0]^0x80)<<16 | int(raw[1])<<8 | int(raw[2])
	return fmt.Sprintf("%04d-%02d-%02d", bits>>9, bits>>5&15, bits&31)
}

func spellPrefix(raw []byte) string {
	// The cut may fall inside a character.
	for drop := range min(utf8.UTFMax, len(raw)) {
		if text := string(raw[:len(raw)-drop]); isText(text) && (drop == 0 || raw[len(text)] >= utf8.RuneSelf) {
			if strings.HasSuffix(text, "    ") { // Only the padding of a CHAR was cut.
				return strconv.Quote(strings.TrimRight(text, " "))
			}
			return strconv.Quote(text) + "..."
		}
	}
	return "0x" + hex.EncodeToString(raw) + "..."
}

func isText(text string) bool {
	return utf8.ValidString(text) && !strings.ContainsFunc(text, func(r rune) bool { return !unicode.IsPrint(r) })
}

func (d *Deadlock) hasLiteral(literal string) bool {
	return d.any(func(t *Transaction) bool {
		return slices.ContainsFunc(t.statements, func(s statement) bool { return slices.Contains(s.values, literal) })
	})
}
