package linearize

import (
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"golang.org/x/text/encoding/unicode"

	"github.com/lockstep/lockstep/internal/format/jepsen"
	"github.com/lockstep/lockstep/spec"
)

// forms are one history: a write of 1, and then a read that sees SEEN.
var forms = map[string]string{
	"EDN lines": `{:process 0, :type :invoke, :f :write, :value 1}
{:process :nemesis, :type :info, :f :start, :value [:isolated {"n1" #{"n2"}}]}
{:process 0, :type :ok, :f :write, :value 1}
{:process 1, :type :invoke, :f :read, :value nil}
{:process 1, :type :ok, :f :read, :value SEEN}
`,
	"EDN list": `; a comment with a {
({:process 0 :type :invoke ; another
  :f :write :value 1 :at #inst "2020-01-01" :char \} :pattern #"\d" :by #object[a.B 0x1f "c"] :old #<Foo bar>}
 #_{:process 9 :type :ok :f :read}
 {:process 0 :type :ok :f :write :value #_2 1 :error "a \"} over
 two lines"}
 {:process 1 :type :invoke :f :read} {:process 1 :type :ok :f :read :value SEEN})
`,
	"records": `[#jepsen.history.Op{:index 0, :time 1, :type :invoke, :process 0, :f :write, :value 1}
 #jepsen.history.Op{:index 1, :time 2, :type :ok, :process 0, :f :write, :value 1}
 #jepsen.history.Op {:index 2, :time 3, :type :invoke, :process 1, :f :read, :value nil}
 #jepsen.history.Op{:index 3, :time 4, :type :ok, :process 1, :f :read, :value SEEN}]
`,
	"history.txt": "0\t:invoke\t:write\t1\n:nemesis\t:info\t:start\tnil\n0\t:ok\t:write\t1\tsome {error\n1\t:invoke\t:read\tnil\n1\t:ok\t:read\tSEEN\n",
	"jepsen.log": `[2020-01-01 10:00:00,001] INFO jepsen.core: Running test:
 {:concurrency 2, :generator {:type :invoke, :f :read}}
2020-01-01 10:00:01,001{GMT}	INFO	[jepsen worker 0] jepsen.util: 0	:invoke	:write	1
2020-01-01 10:00:01,002{GMT}	INFO	[jepsen worker 0] jepsen.util: 0   :ok     :write  1
2020-01-01 10:00:01,003{GMT}	WARN	[jepsen worker 1] jepsen.db: node 1 ok, retrying "it
2020-01-01 10:00:01,004{GMT}	INFO	[jepsen worker 1] jepsen.util: 1	:invoke	:read	nil
2020-01-01 10:00:01,005{GMT}	INFO	[jepsen worker 1] jepsen.util: 1	:ok	:read	SEEN
{:stats {:count 2, :ok 2, :fail 0, :info 0}
 :op {:process 1, :type :ok, :f :read, :value 7}}
Everything looks good!
`,
	"coloured log": "\x1b[32mINFO\x1b[m 0\t:invoke\t:write\t1\nINFO 0\t:\x1b[01;31m\x1b[Kok\x1b[m\t:write\t1\nINFO 1\t:invoke\t:read\tnil\nINFO 1\t:ok\t:read\tSEEN\x1b[0m\n",
	"JSON log": `{"message":"Running test:\n{:generator\n ({:type :invoke, :f :read})}","logger_name":"jepsen.core"}
{"message":"0\t:invoke\t:write\t1"}
{"level":"INFO","message":"0\t:ok\t:write\t1"}
{"message":"1\t:invoke\t:read\tnil"}
{"message":"1\t:ok\t:read\tSEEN"}
`,
	"JSON array": `[
  {"process" : 0, "type": "invoke", "f": "write", "value": 1, "note": {"a": ["\u007d", 1e3, true]}},
  {"process": "nemesis", "type": "info", "f": "kill"},
  {"process": 0, "type": "ok", "f": "write", "value": 1},
  {"process": "reader", "type": "invoke", "f": "read", "value": null}, {"process": "reader", "type": "ok", "f": "read", "value": SEEN}
]
`,
	"JSON Lines": `{"process":0,"type":"invoke","f":"write","value":1}
{"process":0,"type":"ok","f":"write","value":1}
{"process":1,"type":"invoke","f":"read"}
{"process":1,"type":"ok","f":"read","value":SEEN}
`,
}

func replacing(from, to string) func(string) string {
	return func(text string) string { return strings.ReplaceAll(text, from, to) }
}

var savings = map[string]func(string) string{
	"as it is":        func(text string) string { return text },
	"byte-order mark": func(text string) string { return "\ufeff" + text },
	"CRLF":            replacing("\n", "\r\n"),
	"CR":              replacing("\n", "\r"),
	"blank lines":     replacing("\n", "\n\n \n"),
	"stray spaces":    replacing("\n", " \t\n  "),
	"no-break spaces": replacing(" ", "\u00a0"),
	"no last break":   strings.TrimSpace,
	"upper case":      strings.ToUpper,
	"UTF-16": func(text string) string {
		encoded, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
		return encoded
	},
	"gzip": func(text string) string {
		var packed strings.Builder
		w := gzip.NewWriter(&packed)
		_, _ = io.WriteString(w, text) // a strings.Builder never fails
		w.Close()
		return packed.String()
	},
}

func TestEveryFormGivesTheSameVerdictHoweverItIsSaved(t *testing.T) {
	for form, text := range forms {
		for saving, save := range savings {
			if saving == "upper case" && (form == "coloured log" || form == "JSON log") {
				continue // it would change their escapes
			}
			for seen, want := range map[string]spec.Verdict{"1": spec.Valid, "2": spec.Invalid} {
				h, err := Read(t.Context(), strings.NewReader(save(strings.Replace(text, "SEEN", seen, 1))), ReadOptions{})
				if err != nil {
					t.Errorf("%s, %s: %v", form, saving, err)
				} else if got := h.Check(t.Context(), Options{}); got.Verdict != want || h.Operations != 2 {
					t.Errorf("%s, %s: %d operations, %s; want 2, %v", form, saving, h.Operations, summary(got), want)
				}
			}
		}
	}
}

func TestAHistoryReadsTheSameWhereverTheBufferEnds(t *testing.T) {
	const buffer = 64 << 10
	for form, text := range forms {
		text = strings.ReplaceAll(strings.Replace(text, "SEEN", "12", 1), "\n", "\r\n")
		want := summary(mustRead(t, "\n"+text, ReadOptions{}).Check(t.Context(), Options{}))
		for cut := range len(text) {
			padding := strings.Repeat(" ", buffer-cut-1) + "\n"
			if got := summary(mustRead(t, padding+text, ReadOptions{}).Check(t.Context(), Options{})); got != want {
				t.Fatalf("%s, with the buffer ending after %q: %s; want %s", form, text[:cut], got, want)
			}
		}
	}
}

func TestALastOperationCutShortIsReported(t *testing.T) {
	for form, text := range forms {
		seen := strings.Index(text, "SEEN")
		text = strings.Replace(text, "SEEN", "1234", 1)
		for cut := strings.LastIndexByte(text[:seen], '\n') + 3; cut < seen+len("1234"); cut++ {
			h, err := Read(t.Context(), strings.NewReader(text[:cut]), ReadOptions{})
			if _, reported := errors.AsType[*ParseError](err); !reported && h.Warning == "" {
				t.Errorf("%s passes silently when it ends in %q", form, text[max(0, cut-30):cut])
			}
		}
	}
}

func TestAVerdictThatDependsOnTimesOrLinesIsUndecided(t *testing.T) {
	const text = `{"process": 0, "type": "invoke", "f": "read", "time": TIME}
{"process": 0, "type": "ok", "f": "read", "value": SEEN, "time": TIME}
{"process": 1, "type": "invoke", "f": "write", "value": 1, "time": TIME}
{"process": 1, "type": "ok", "f": "write", "value": 1, "time": TIME}
`
	for _, form := range []string{"17000000000000000%d", "1700000000.%d", `"2024-01-01T00:00:00.%dZ"`, `"2024-01-01 00:00:%d"`, `#inst "2024-01-01T00:00:%d+01:00"`} {
		for _, c := range []struct {
			times      [4]int
			seen, want string
		}{
			{[4]int{10, 20, 30, 40}, "1", "invalid ["},
			{[4]int{10, 10, 10, 10}, "1", "invalid ["},
			{[4]int{10, 30, 20, 25}, "null", "valid"},
			{[4]int{10, 30, 20, 25}, "1", "unknown it is invalid in the order of its lines, but valid in the order of its times: line 3 has an earlier time than line 2"},
			{[4]int{30, 40, 10, 20}, "null", "unknown it is valid in the order of its lines, but invalid in the order of its times"},
			{[4]int{30, 40, 10, 30}, "null", "valid"}, // two logs, and a tie between them
			{[4]int{30, 40, 10, 20}, "2", "invalid ["},
		} {
			file := fmt.Sprintf(strings.NewReplacer("TIME", form, "SEEN", c.seen).Replace(text), c.times[0], c.times[1], c.times[2], c.times[3])
			if got := summary(mustRead(t, file, ReadOptions{}).Check(t.Context(), Options{})); !strings.HasPrefix(got, c.want) {
				t.Errorf("%s with %v and a read of %s: %s", form, c.times, c.seen, got)
			}
		}
	}
}

func TestAVerdictThatDependsOnACutValueIsUndecided(t *testing.T) {
	many := []int{1, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 5}
	for _, c := range []struct {
		writes     []int
		init, want string
	}{
		{[]int{12}, "", "unknown it is invalid if line 4 ends in 1, but valid if that was 12"},
		{[]int{12, 1}, "", "unknown it is valid if line 6 ends in 1, but invalid if that was 12"},
		{nil, "12", "unknown it is invalid if line 2 ends in 1, but valid if that was 12"},
		{[]int{12, 3}, "", "invalid ["},
		{[]int{2, 1}, "", "valid"},
		{many, "", "unknown it is invalid if line 26 ends in 1, but unknown without that line"},
	} {
		var text strings.Builder
		for _, value := range c.writes {
			fmt.Fprintf(&text, "0 :invoke :write %d\n0 :ok :write %[1]d\n", value)
		}
		text.WriteString("0 :invoke :read nil\n0 :ok :read 1")
		if got := summary(mustRead(t, text.String(), ReadOptions{Init: c.init}).Check(t.Context(), Options{})); !strings.HasPrefix(got, c.want) {
			t.Errorf("after writes of %v: %s", c.writes, got)
		}
	}
}

func TestAReadMayLackItsValueOnlyIfAnotherHasOne(t *testing.T) {
	const bare = "{:process 0 :type :invoke :f :read}\n{:process 0 :type :ok :f :read :result 2}\n"
	if _, err := Read(t.Context(), strings.NewReader(bare), ReadOptions{}); err == nil || !strings.HasPrefix(err.Error(), "line 2: this read has no :value") {
		t.Errorf("error %v", err)
	}
	mustRead(t, bare+strings.ReplaceAll(bare, ":result", ":value"), ReadOptions{})
}

// endless repeats a byte for ever.
type endless byte

func (e endless) Read(p []byte) (int, error) {
	return copy(p, bytes.Repeat([]byte{byte(e)}, len(p))), nil
}

func TestLimitsRefuseEndlessInput(t *testing.T) {
	const first = "{:process 0 :type :invoke :f :read}\n"
	for want, file := range map[string]io.Reader{
		"line 1: the line or map is longer than the limit of 16 MiB": endless('x'),
		"line 2: the line or map is longer than the limit of 16 MiB": io.MultiReader(strings.NewReader(first+`{:error "`), endless('x')),
		"line 2: values are nested more than 200 deep":               io.MultiReader(strings.NewReader(first+"{:value "), endless('[')),
	} {
		if _, err := Read(t.Context(), file, ReadOptions{}); err == nil || err.Error() != want {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestALineMayBeLongerThanTheLimitIfItsMapsAreNot(t *testing.T) {
	pair := `{"process":0,"type":"invoke","f":"read","pad":"` + strings.Repeat("x", 1<<20) + `"},{"process":0,"type":"ok","f":"read","value":null},`
	const pairs = jepsen.MaxEntry>>20 + 1
	if h := mustRead(t, "["+strings.Repeat(pair, pairs)+"]", ReadOptions{}); h.Operations != pairs {
		t.Errorf("read %d operations, want %d", h.Operations, pairs)
	}
}

func TestAFailedReadIsNotTheEndOfTheFile(t *testing.T) {
	broken := errors.New("broken")
	file := io.MultiReader(strings.NewReader("0 :invoke :read nil\n0 :ok :read nil\n"), iotest.ErrReader(broken))
	if _, err := Read(t.Context(), file, ReadOptions{}); !errors.Is(err, broken) {
		t.Errorf("got %v", err)
	}
}

// FuzzRead wants of any text a fault with its line, or a verdict that Porcupine shares.
func FuzzRead(f *testing.F) {
	for _, text := range forms {
		f.Add(strings.Replace(text, "SEEN", "2", 1), "")
	}
	for _, workload := range []string{"tuples", "kv", "multi-register", "mutex", "bank"} {
		config, options, _ := smallCase(workload, 1)
		config.Ops = 6
		f.Add(generate(f, config), options.Init)
	}
	f.Fuzz(func(t *testing.T, text, init string) {
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		h, err := Read(ctx, strings.NewReader(text), ReadOptions{Init: init})
		if fault, is := errors.AsType[*ParseError](err); is && (fault.Line < 1 || fault.Line > len(text)) {
			t.Fatalf("no such line: %v", err)
		}
		if err != nil {
			return
		}
		got, want := h.Check(ctx, Options{}), h.Check(ctx, Options{Engine: Porcupine, Brief: true})
		if got.Verdict != want.Verdict && ctx.Err() == nil {
			t.Fatalf("%s, but Porcupine says %s", summary(got), summary(want))
		}
		if err := got.WriteHTML(io.Discard, "fuzz"); err != nil {
			t.Fatal(err)
		}
	})
}
