package xid

import "testing"

func TestFromPostgres(t *testing.T) {
	for gid, want := range map[string]XID{
		"131077_dG0xOjg=_MQ==": {"tm1:8", "1"}, "-1_dG0xOjg=_": {"tm1:8", ""},
		"order-1": {Global: "order-1"}, "1_2_3": {Global: "1_2_3"}, "tx_abcd_abcd": {Global: "tx_abcd_abcd"},
		"7_1001_0002": {Global: "7_1001_0002"}, "2026_user_0002": {Global: "2026_user_0002"}, "1_dHgx_YjAx": {"tx1", "b01"},
	} {
		if got := FromPostgres(gid); got != want {
			t.Errorf("%s: got %q, want %q", gid, got, want)
		}
	}
}

func TestCutSQL(t *testing.T) {
	for text, want := range map[string]XID{
		"X'6731',X'62',1": {"g1", "b"}, " X'6731',X'',-5": {"g1", ""}, "'g1', 'b'": {"g1", "b"}, "0x6731": {"g1", ""},
	} {
		if got, rest, ok := CutSQL(text + " ONE PHASE"); got != want || rest != " ONE PHASE" || !ok {
			t.Errorf("%s: got %q, %q, %v", text, got, rest, ok)
		}
	}
	for _, text := range []string{"X'673", "X'673'", "g1"} {
		if _, _, ok := CutSQL(text); ok {
			t.Errorf("%s was accepted", text)
		}
	}
}

func TestNames(t *testing.T) {
	if text, binary := (XID{Global: "é 1"}).Name(), (XID{Global: "\x00\xff"}).Name(); text != "é 1" || binary != "0x00ff" {
		t.Errorf("got %q and %q", text, binary)
	}
	for expression, want := range map[string]string{"": "tx7-b2", `tx\d+`: "tx7", `(\d+)-`: "7", `(z)|b(\d)`: "2", "z": ""} {
		pattern, err := Compile(expression)
		if got, found := pattern.Pick("tx7-b2"); got != want || found != (want != "") || err != nil {
			t.Errorf("%q: got %q, %v, %v", expression, got, found, err)
		}
	}
}
