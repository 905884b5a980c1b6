package jepsen

import (
	"iter"
	"math"
	"slices"
	"strconv"
	"strings"
)

// Kind is the sort of a value.
type Kind uint8

// The kinds.
const (
	Nil Kind = iota
	Integer
	List // a vector, a list or a JSON array
	Map
	Set
	String
	Keyword
	Literal // true, false, a character, a pattern, a tagged scalar, or a number that is no int64
	Symbol  // any other bare word
)

// Token is a scalar, or the head of a collection. Its low bits are a kind up to
// Set, with the integer or the number of tokens inside above them; or they are
// atomTag, below an index into the atoms. Equal scalars have equal tokens.
type Token uint32

const (
	tagBits = 3
	tagMask = 1<<tagBits - 1
	atomTag = 5

	// NilID is the ID of nil.
	NilID = Token(Nil)
	// Unwritten and the token after it stand for no value of any file.
	Unwritten Token = 6
)

type atom struct {
	kind   Kind
	text   string
	lower  string
	number int64
}

// Store holds the values of a history, packed.
type Store struct {
	tokens []Token
	atoms  []atom
	known  map[string]Token // by kind and text
	key    []byte
	// keywords is a cache in front of known, for the few that are on every line.
	keywords [64]Token
}

func newStore() *Store { return &Store{tokens: []Token{Token(Nil)}, known: map[string]Token{}} }

func (s *Store) intern(kind Kind, text []byte, number int64) Token {
	s.key = append(append(s.key[:0], byte(kind)), text...)
	token, known := s.known[string(s.key)]
	if !known {
		key := string(s.key)
		token = Token(len(s.atoms))<<tagBits | atomTag
		s.known[key], s.atoms = token, append(s.atoms, atom{kind: kind, text: key[1:], number: number})
	}
	return token
}

// keyword takes a word that starts with its colon.
func (s *Store) keyword(word []byte) Token {
	recent := &s.keywords[(7*len(word)+int(word[len(word)-1]))%len(s.keywords)]
	if *recent == NilID || s.atoms[*recent>>tagBits].text != string(word[1:]) {
		*recent = s.intern(Keyword, word[1:], 0)
	}
	return *recent
}

func (s *Store) integer(n int64) Token {
	if math.MinInt32>>tagBits <= n && n <= math.MaxInt32>>tagBits {
		return Token(n)<<tagBits | Token(Integer)
	}
	return s.intern(Integer, strconv.AppendInt(nil, n, 10), n)
}

// Text writes the value whose ID is token.
func (s *Store) Text(token Token) string {
	switch token & tagMask {
	case Token(Nil):
		return "nil"
	case Token(Integer):
		return strconv.Itoa(int(int32(token) >> tagBits))
	}
	switch a := s.atoms[token>>tagBits]; a.kind {
	case String:
		return strconv.Quote(a.text)
	case Keyword:
		return ":" + a.text
	default:
		return a.text
	}
}

// Value is a value in a Store. One that the file left out is nil.
type Value struct {
	store *Store
	at    uint32
}

// Store returns the store that holds v.
func (v Value) Store() *Store { return v.store }

func (v Value) head() Token { return v.store.tokens[v.at] }

func (v Value) atom() *atom {
	if head := v.head(); head&tagMask == atomTag {
		return &v.store.atoms[head>>tagBits]
	}
	return nil
}

// Kind returns the sort of v.
func (v Value) Kind() Kind {
	if a := v.atom(); a != nil {
		return a.kind
	}
	return Kind(v.head() & tagMask)
}

func (v Value) isCollection() bool {
	tag := Kind(v.head() & tagMask)
	return List <= tag && tag <= Set
}

func (v Value) end() uint32 {
	if v.isCollection() {
		return v.at + 1 + uint32(v.head()>>tagBits)
	}
	return v.at + 1
}

// Int returns v if it is an integer.
func (v Value) Int() (int64, bool) {
	if a := v.atom(); a != nil {
		return a.number, a.kind == Integer
	}
	return int64(int32(v.head()) >> tagBits), v.head()&tagMask == Token(Integer)
}

// Name is the text of v without quotes or colon, so that :a, "a" and a agree, as do 1 and "1".
func (v Value) Name() string {
	if a := v.atom(); a != nil {
		return a.text
	}
	return v.String()
}

// Word is Name in lower case, without stray spaces or a colon inside the quotes.
func (v Value) Word() string {
	a := v.atom()
	if a == nil {
		return v.String()
	}
	if a.lower == "" {
		a.lower = strings.ToLower(strings.TrimPrefix(strings.TrimSpace(a.text), ":"))
	}
	return a.lower
}

// Items yields what a collection holds; for a map, keys and values in turn.
func (v Value) Items() iter.Seq[Value] {
	return func(yield func(Value) bool) {
		for item, end := (Value{v.store, v.at + 1}), v.end(); item.at < end && yield(item); {
			item.at = item.end()
		}
	}
}

// Entries yields the keys and values of a map.
func (v Value) Entries() iter.Seq2[Value, Value] {
	return func(yield func(Value, Value) bool) {
		for key, end := (Value{v.store, v.at + 1}), v.end(); key.at < end; {
			value := Value{v.store, key.end()}
			if !yield(key, value) {
				return
			}
			key.at = value.end()
		}
	}
}

// Pair returns the items of a list of two.
func (v Value) Pair() (first, second Value, ok bool) {
	first = Value{v.store, v.at + 1}
	if v.head()&tagMask != Token(List) || first.at == v.end() || first.end() == v.end() {
		return v, v, false
	}
	second = Value{v.store, first.end()}
	return first, second, second.end() == v.end()
}

// Triple returns the items of a list of three, such as [:r key value].
func (v Value) Triple() (first, second, third Value, ok bool) {
	end := v.end()
	first = Value{v.store, v.at + 1}
	if v.head()&tagMask != Token(List) || first.at == end || first.end() == end {
		return v, v, v, false
	}
	second = Value{v.store, first.end()}
	if second.end() == end {
		return v, v, v, false
	}
	third = Value{v.store, second.end()}
	return first, second, third, third.end() == end
}

// Same reports whether v and other were written alike.
func (v Value) Same(other Value) bool {
	return v.at == other.at || slices.Equal(v.store.tokens[v.at:v.end()], v.store.tokens[other.at:other.end()])
}

// ID is the same for equal values and for no others.
func (v Value) ID() Token {
	if v.isCollection() {
		return v.store.intern(List, []byte(v.String()), 0)
	}
	return v.head()
}

// String writes v as EDN, with maps and sets in sorted order.
func (v Value) String() string {
	if !v.isCollection() {
		return v.store.Text(v.head())
	}
	var items []string
	if v.Kind() == Map {
		for key, value := range v.Entries() {
			items = append(items, key.String()+" "+value.String())
		}
		slices.Sort(items)
		return "{" + strings.Join(items, ", ") + "}"
	}
	for item := range v.Items() {
		items = append(items, item.String())
	}
	if v.Kind() == Set {
		slices.Sort(items)
		return "#{" + strings.Join(items, " ") + "}"
	}
	return "[" + strings.Join(items, " ") + "]"
}

// Brief is String, cut to fit in a message.
func (v Value) Brief() string { return Brief(v.String()) }

// Brief cuts text to fit in a message.
func Brief(text string) string {
	const most = 120
	if len(text) <= most {
		return text
	}
	return strings.ToValidUTF8(text[:most], "") + "…"
}
