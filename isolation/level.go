package isolation

import (
	"fmt"
	"strings"

	"github.com/lockstep/lockstep/isolation/internal/history"
)

// Level is an isolation level, by Elle's name and definition.
type Level uint8

// The levels. None implies one that is listed before it, except that
// RepeatableRead and Serializable are the same where reads are by key.
const (
	StrictSerializable Level = iota
	StrongSessionSerializable
	StrongSnapshotIsolation
	StrongSessionSnapshotIsolation
	Serializable
	RepeatableRead
	SnapshotIsolation
	ReadAtomic
	ReadCommitted
	ReadUncommitted
)

var levels = [...]struct {
	name       string
	visibility history.Visibility
	precedence history.Precedence
}{
	StrictSerializable:             {"strict-serializable", history.Serial, history.Realtime},
	StrongSessionSerializable:      {"strong-session-serializable", history.Serial, history.Session},
	StrongSnapshotIsolation:        {"strong-snapshot-isolation", history.Snapshot, history.Realtime},
	StrongSessionSnapshotIsolation: {"strong-session-snapshot-isolation", history.Snapshot, history.Session},
	Serializable:                   {"serializable", history.Serial, history.Unordered},
	RepeatableRead:                 {"repeatable-read", history.Serial, history.Unordered},
	SnapshotIsolation:              {"snapshot-isolation", history.Snapshot, history.Unordered},
	ReadAtomic:                     {"read-atomic", history.Atomic, history.Unordered},
	ReadCommitted:                  {"read-committed", history.Committed, history.Unordered},
	ReadUncommitted:                {"read-uncommitted", history.Uncommitted, history.Unordered},
}

// Levels returns all the levels, from the strongest.
func Levels() []Level {
	all := make([]Level, len(levels))
	for i := range all {
		all[i] = Level(i)
	}
	return all
}

// LevelNames returns the names of all the levels, from the strongest.
func LevelNames() []string {
	names := make([]string, len(levels))
	for i := range names {
		names[i] = levels[i].name
	}
	return names
}

// ParseLevel returns the level with a name, in which case does not matter, and
// a space or an underscore may stand for a hyphen.
func ParseLevel(name string) (Level, error) {
	plain := strings.Join(strings.FieldsFunc(strings.ToLower(name), func(r rune) bool { return strings.ContainsRune(" _-:", r) }), "-")
	if plain == "strong-serializable" { // Elle's other name for it
		return StrictSerializable, nil
	}
	for _, level := range Levels() {
		if level.String() == plain {
			return level, nil
		}
	}
	return 0, fmt.Errorf("unknown isolation level %q: want one of %s", name, strings.Join(LevelNames(), ", "))
}

func (l Level) String() string {
	if int(l) >= len(levels) {
		return fmt.Sprintf("Level(%d)", uint8(l))
	}
	return levels[l].name
}

// MarshalText returns the level's name.
func (l Level) MarshalText() ([]byte, error) { return []byte(l.String()), nil }

// UnmarshalText is ParseLevel.
func (l *Level) UnmarshalText(name []byte) (err error) {
	*l, err = ParseLevel(string(name))
	return err
}

// Implies reports whether every history that satisfies l satisfies other.
func (l Level) Implies(other Level) bool { return l.definition().Implies(other.definition()) }

func (l Level) definition() history.Level {
	return history.Level{Visibility: levels[l].visibility, Precedence: levels[l].precedence}
}
