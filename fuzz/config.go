package fuzz

import (
	"math"
	"math/rand/v2"

	gofuzz "github.com/google/gofuzz"
)

// configBytes is the bytes from which a run draws its configuration. Each value has
// its own bytes, so changing one byte changes one value. Reading past the end
// appends zeros, or random bytes if there is a source.
type configBytes struct {
	bytes []byte
	read  int
	// again means that gofuzz's next draw is of the same byte.
	again  bool
	source *rand.Rand
	filler *gofuzz.Fuzzer
}

func (t *configBytes) load(bytes []byte, source *rand.Rand) {
	t.bytes, t.read, t.source = append(t.bytes[:0], bytes...), 0, source
}

func (t *configBytes) next() byte {
	if t.read == len(t.bytes) {
		var fresh byte
		if t.source != nil {
			fresh = byte(t.source.Uint64())
		}
		t.bytes = append(t.bytes, fresh)
	}
	t.read++
	return t.bytes[t.read-1]
}

// Int63 makes the configuration bytes a rand.Source for gofuzz. gofuzz's own takes sixteen bytes for any
// number, so that most mutations of an input would change nothing. gofuzz draws
// twice for a number and keeps bits 31 and up, so here both draws repeat the same byte.
func (t *configBytes) Int63() int64 {
	if t.again = !t.again; t.again {
		t.next()
	}
	return int64(uint64(t.bytes[t.read-1]) * 0x8080808080808080 & math.MaxInt64)
}

func (t *configBytes) Seed(int64) {}

// Draw returns a number from 0 to n-1 for the run's configuration. Shrinking
// moves it towards 0, which should be the simplest choice. Only Setup may draw.
func (r *Run) Draw(n int) int {
	value := int(r.config.next())
	for span := (n - 1) >> 8; span > 0; span >>= 8 {
		value = value<<8 | int(r.config.next())
	}
	return value % n
}

// Fill has gofuzz fill the exported fields of what plan points to. A number or a
// bool takes one byte of the input, and a slice gets 1 to 4 elements.
func (r *Run) Fill(plan any) {
	t := &r.config
	if t.filler == nil {
		t.filler = gofuzz.New().RandSource(t).NilChance(0).NumElements(1, 4).MaxDepth(8).Funcs(
			// gofuzz would make a zero byte true.
			func(b *bool, _ gofuzz.Continue) { *b = t.next()%2 == 1 },
		)
	}
	t.again = false
	t.filler.Fuzz(plan)
}
