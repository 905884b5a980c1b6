package jepsen

const (
	// plainDepth is that of a transaction: [[:r key [elements]]].
	plainDepth = 3
	// plainDigits is how many digits surely fit in a token.
	plainDigits = 8
)

// plainList is a fast path for the lists that make up most of a history of transactions.
// It reads one that is on one line and holds only short natural numbers, keywords, nil
// and such lists. At anything else it changes nothing, and returns false.
func (s *scanner) plainList() bool {
	text, pos, tokens := s.text, s.pos, s.tokens
	var heads [plainDepth]int
	depth := 0
	for pos < len(text) {
		if len(tokens) == cap(tokens) {
			tokens = enlarged(tokens)
			s.tokens = tokens[:len(s.tokens)]
		}
		start := pos
		switch b := text[pos]; {
		case b-'0' <= 9:
			n := Token(0)
			for ; pos < len(text) && text[pos]-'0' <= 9; pos++ {
				n = 10*n + Token(text[pos]-'0')
			}
			if pos-start > plainDigits {
				return false
			}
			tokens = append(tokens, n<<tagBits|Token(Integer))
		case byteClass[b] == spaceByte:
			pos++
			continue
		case b == '[' && depth < plainDepth:
			heads[depth], tokens = len(tokens), append(tokens, Token(List))
			pos, depth = pos+1, depth+1
			continue
		case b == ']':
			pos, depth = pos+1, depth-1
			if tokens[heads[depth]] |= Token(len(tokens)-heads[depth]-1) << tagBits; depth == 0 {
				s.pos, s.tokens = pos, tokens
				return true
			}
			continue
		case b == ':' && !s.json:
			for pos++; pos < len(text) && text[pos]-'a' <= 'z'-'a'; {
				pos++
			}
			tokens = append(tokens, s.keyword(text[start:pos]))
		case len(text)-pos >= len("nil") && string(text[pos:pos+len("nil")]) == "nil":
			pos, tokens = pos+len("nil"), append(tokens, Token(Nil))
		default:
			return false
		}
		// The word must end here.
		if pos < len(text) && byteClass[text[pos]] == spaceByte {
			pos++
		} else if pos < len(text) && text[pos] != ']' {
			return false
		}
	}
	return false
}
