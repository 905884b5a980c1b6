package inspect

import (
	"regexp"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/internal/format/xid"
)

// NameSource says where the name of a session's transaction came from.
type NameSource string

// The sources, in order of preference.
const (
	ByXID       NameSource = "XID"
	ByComment   NameSource = "comment"
	ByAttribute NameSource = "attribute"
	// ByApplication is the weakest: most applications put their own name there.
	ByApplication NameSource = applicationName
)

const applicationName = "application_name"

// transactionKeys name a transaction in a comment, a connection attribute or a user variable.
var transactionKeys = []string{"txn", "txn_id", "transaction", "transaction_id", "xid", "gtrid", "gtx"}

var (
	// commentPattern finds txn=NAME, txn:NAME, and sqlcommenter's txn='NAME'.
	commentPattern = regexp.MustCompile(`(?i)(?:^|[\s,;{])"?(?:` + strings.Join(transactionKeys, "|") + `)"?\s*[=:]\s*['"]?([^\s,;'"}]+)`)
	// identifierPattern matches a whole application_name that says it names a transaction: a word
	// for one and then a number or a letter, or a bare UUID. A number alone is not enough, since
	// programs number their processes too.
	identifierPattern = regexp.MustCompile(`(?i)(^|[^a-z0-9])(g?(tx|txn|trx)|xa|xid|gtrid|transaction|transfer|order|saga)` +
		`([-_:#/ ]?([a-f]*\d[-0-9a-f]*|(?-i:[A-Z]))|[-_:#/ ][a-z])$|^[gt][-_]?\d+$|` +
		`^[0-9a-f]{8}(-?[0-9a-f]{4}){3}-?[0-9a-f]{12}$`)
)

type candidate struct {
	name   string
	source NameSource
}

// placeSessions gives each session the name of its global transaction, if it has one.
// Joining two sessions wrongly could invent a deadlock, so without a pattern it takes
// only names that are marked as a transaction's, or that read as the id of one and that no pool shares.
func placeSessions(sessions []*Session, pattern *xid.Pattern) {
	poolNames := poolNamesOf(sessions)
	// A session with two names, such as an XID and a comment, shows that they mean the same
	// transaction. An empty entry marks a name that was seen with several.
	synonyms := map[string]string{}
	for _, s := range sessions {
		names := s.namesByDefault(poolNames)
		if pattern != nil {
			names = s.namesByPattern(pattern)
		}
		if len(names) == 0 {
			continue
		}
		s.Transaction, s.NamedBy = names[0].name, names[0].source
		for _, other := range names[1:] {
			if known, seen := synonyms[other.name]; seen && known != s.Transaction {
				synonyms[other.name] = ""
			} else {
				synonyms[other.name] = s.Transaction
			}
		}
	}
	for _, s := range sessions {
		if preferred := synonyms[s.Transaction]; preferred != "" && s.NamedBy != ByXID {
			s.Transaction = preferred
		}
	}
}

// poolNamesOf finds the application names that two connections to one database share.
func poolNamesOf(sessions []*Session) map[string]bool {
	type use struct{ server, database, name string }
	seen, shared := map[use]bool{}, map[string]bool{}
	for _, s := range sessions {
		if u := (use{s.Server, s.Database, s.application()}); seen[u] {
			shared[u.name] = true
		} else {
			seen[u] = true
		}
	}
	return shared
}

// application is PostgreSQL's application_name, or its counterpart among MySQL's attributes.
func (s *Session) application() string {
	for _, a := range s.attributes {
		if a.name == applicationName || a.name == "program_name" {
			return a.value
		}
	}
	return ""
}

func (s *Session) namesByDefault(poolNames map[string]bool) (names []candidate) {
	if s.globalID != "" {
		names = append(names, candidate{s.globalID, ByXID})
	}
	for _, comment := range s.comments {
		if m := commentPattern.FindStringSubmatch(comment); m != nil {
			names = append(names, candidate{m[1], ByComment})
		}
	}
	for _, a := range s.attributes {
		if a.value != "" && slices.Contains(transactionKeys, strings.ToLower(a.name)) {
			names = append(names, candidate{a.value, ByAttribute})
		}
	}
	application := s.application()
	if m := commentPattern.FindStringSubmatch(application); m != nil {
		names = append(names, candidate{m[1], ByAttribute})
	} else if identifierPattern.MatchString(application) && !poolNames[application] {
		names = append(names, candidate{application, ByApplication})
	}
	return names
}

func (s *Session) namesByPattern(pattern *xid.Pattern) (names []candidate) {
	try := func(text string, source NameSource) (found bool) {
		name, found := pattern.Pick(text)
		if found {
			names = append(names, candidate{name, source})
		}
		return found
	}
	matchesXID := try(s.globalID, ByXID)
	for _, comment := range s.comments {
		try(comment, ByComment)
	}
	for _, a := range s.attributes {
		if a.value != "" && !try(a.value, ByAttribute) {
			try(a.name+"="+a.value, ByAttribute)
		}
	}
	if s.globalID != "" && !matchesXID {
		names = append(names, candidate{s.globalID, ByXID})
	}
	return names
}
