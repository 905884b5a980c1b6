package lock

import (
	"cmp"
	"slices"
)

// smallMap is a map that allocates nothing for a single entry, as most locks have one
// holder. Two with the same entries are equal field for field. The zero V means absent.
type smallMap[K cmp.Ordered, V comparable] struct {
	key   K
	value V
	// many holds all the entries, if there are two or more.
	many map[K]V
}

func (m *smallMap[K, V]) len() int {
	var absent V
	if m.value != absent {
		return 1
	}
	return len(m.many)
}

func (m *smallMap[K, V]) get(key K) V {
	if m.many == nil && m.key == key {
		return m.value
	}
	return m.many[key]
}

func (m *smallMap[K, V]) set(key K, value V) {
	switch {
	case m.many != nil:
		m.many[key] = value
	case m.len() == 0 || m.key == key:
		m.key, m.value = key, value
	default:
		*m = smallMap[K, V]{many: map[K]V{m.key: m.value, key: value}}
	}
}

func (m *smallMap[K, V]) delete(key K) {
	delete(m.many, key)
	if len(m.many) == 1 {
		for key, value := range m.many {
			*m = smallMap[K, V]{key: key, value: value}
		}
	} else if m.many == nil && m.key == key {
		*m = smallMap[K, V]{}
	}
}

// all yields the entries in no particular order.
func (m *smallMap[K, V]) all(yield func(K, V) bool) {
	if m.len() == 1 {
		yield(m.key, m.value)
		return
	}
	for key, value := range m.many {
		if !yield(key, value) {
			return
		}
	}
}

func (m *smallMap[K, V]) sortedKeys() []K {
	keys := make([]K, 0, m.len())
	for key := range m.all {
		keys = append(keys, key)
	}
	slices.Sort(keys)
	return keys
}
