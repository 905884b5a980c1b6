package inspect

import "strings"

// conflictTable says which modes of one of a server's lock managers make a request wait.
// InnoDB's row locks need none, since the server lists their waits itself.
type conflictTable map[modePair]bool

type modePair struct{ requested, other string }

// newConflictTable reads rows of a requested mode and a mark for each mode, in the
// order of the rows. An X marks a conflict.
func newConflictTable(rows ...string) conflictTable {
	table := conflictTable{}
	for _, row := range rows {
		requested, marks := strings.Fields(row)[0], strings.Fields(row)[1]
		for i, mark := range marks {
			table[modePair{requested, strings.Fields(rows[i])[0]}] = mark == 'X'
		}
	}
	return table
}

func (t conflictTable) blocks(other, requested string) bool { return t[modePair{requested, other}] }
