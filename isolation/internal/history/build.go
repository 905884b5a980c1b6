package history

// AddKey returns the number of a new key.
func (h *History) AddKey(initial Value) int32 {
	h.Initial = append(h.Initial, initial)
	h.recent = append(h.recent, [2]int32{-1, -1})
	return int32(len(h.Initial) - 1)
}

// AddTxn starts a transaction, which takes the operations that are added next.
func (h *History) AddTxn(txn Txn) {
	txn.firstOp = int32(len(h.Ops))
	h.Txns = append(h.Txns, txn)
}

// AddWrite adds an append or a write.
func (h *History) AddWrite(key int32, value Value) {
	h.Ops = append(h.Ops, Op{Key: key, Value: value, Writes: true})
}

// AddRegisterRead adds a read of a register.
func (h *History) AddRegisterRead(key int32, value Value) {
	h.Ops = append(h.Ops, Op{Key: key, Value: value})
}

// AddListRead adds a read of a list. Reads that are prefixes of one another share
// their elements, so a sound database's history needs one list for each key.
func AddListRead[V ~uint32](h *History, key int32, read []V) {
	const longest, latest = 0, 1
	recent := &h.recent[key]
	list := recent[longest]
	if !agrees(h, list, read) {
		if list = recent[latest]; !agrees(h, list, read) {
			list = int32(len(h.Lists))
			h.Lists, recent[latest] = append(h.Lists, List{Key: key}), list
		}
	}
	elements := &h.Lists[list].Elements
	for i := len(*elements); i < len(read); i++ {
		*elements = append(*elements, Value(read[i]))
	}
	if recent[longest] < 0 || len(*elements) > len(h.Lists[recent[longest]].Elements) {
		recent[longest] = list
	}
	h.Ops = append(h.Ops, Op{Key: key, Value: Value(list), Length: int32(len(read))})
}

// agrees reports whether the list exists, and it or read is a prefix of the other.
func agrees[V ~uint32](h *History, list int32, read []V) bool {
	if list < 0 {
		return false
	}
	elements := h.Lists[list].Elements
	for i := range min(len(elements), len(read)) {
		if elements[i] != Value(read[i]) {
			return false
		}
	}
	return true
}

// LongestList returns the index of the longest list that was read from key, or -1.
func (h *History) LongestList(key int32) int32 { return h.recent[key][0] }
