package pglog

import (
	"bytes"
	"regexp"
)

// severities start a record of a plain log, and fieldLabels add to one.
var (
	severities = map[string]bool{
		"DEBUG": true, "LOG": true, "INFO": true, "NOTICE": true, "WARNING": true, "ERROR": true, "FATAL": true, "PANIC": true,
	}
	fieldLabels = map[string]bool{
		"DETAIL": true, "HINT": true, "QUERY": true, "CONTEXT": true, "LOCATION": true, "STATEMENT": true, "BACKTRACE": true,
	}
)

// cutLabel splits a line around its first label, such as "ERROR:  ". The label is
// empty if the line has none, or continues the line before.
func cutLabel(line []byte) (prefix, label, text []byte) {
	const separator = ":  "
	if bytes.HasPrefix(line, []byte("\t")) {
		return nil, nil, nil
	}
	for from := 0; ; {
		at := bytes.Index(line[from:], []byte(separator))
		if at < 0 {
			return nil, nil, nil
		}
		end := from + at
		from = end + len(separator)
		// A prefix need not end in a space, so try each length of label.
		for start := end - len("LOG"); start >= max(0, end-len("STATEMENT")); start-- {
			if label = line[start:end]; severities[string(label)] || fieldLabels[string(label)] {
				return line[:start], label, line[from:]
			}
		}
	}
}

// readPlain reads the rest of a record. The server writes a record in one piece,
// with a tab after each line break inside a field.
func (r *Reader) readPlain(prefix, severity string, message []byte) error {
	record := &r.record
	record.prefix, record.Severity, record.Process = prefix, severity, r.processes.find(prefix)
	field := &record.Message
	r.text.Reset()
	r.text.Write(message)
	for {
		line, err := r.nextLine()
		if err == nil && bytes.HasPrefix(line.Text, []byte("\t")) {
			r.extend(line.Text[1:])
			record.Lines, record.Cut = record.Lines+1, line.Cut
			continue
		}
		if field == &record.Message {
			record.Code, record.Message = cutCode(r.text.String())
		} else if field != nil {
			*field = r.text.String()
		}
		if err != nil {
			return err
		}
		_, label, text := cutLabel(line.Text)
		if !fieldLabels[string(label)] {
			r.ahead = line
			return nil
		}
		record.Lines, record.Cut = record.Lines+1, line.Cut
		field = record.field(string(label))
		r.text.Reset()
		r.text.Write(text)
	}
}

// field returns nil for a label whose text a Record does not keep.
func (r *Record) field(label string) *string {
	switch label {
	case "DETAIL":
		return &r.Detail
	case "HINT":
		return &r.Hint
	case "CONTEXT":
		return &r.Context
	case "STATEMENT":
		return &r.Statement
	default:
		return nil
	}
}

// timeInPrefix matches %m, %t and %n of log_line_prefix.
var timeInPrefix = regexp.MustCompile(`\d{4}-\d\d-\d\d \d\d:\d\d:\d\d(\.\d+)?( [A-Z]{1,5}| [+-]\d\d(:?\d\d)?)?|\b\d{10}\.\d{3}\b`)
