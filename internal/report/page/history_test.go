package page

import (
	"fmt"
	"strconv"
	"strings"
	"testing"

	"github.com/lockstep/lockstep/spec"
)

func pageOf(t *testing.T, title string, events []spec.Event) string {
	t.Helper()
	checker := spec.Check(events)
	h := NewHistory(title, checker.Verdict(), title, checker.Counts(), checker.Violations())
	for i, e := range events {
		h.Add(e, i+1, func() string { return title + strconv.Itoa(i+1) })
	}
	var page strings.Builder
	if err := h.Write(&page); err != nil {
		t.Fatal(err)
	}
	return page.String()
}

func deadlockOf(name string) []spec.Event {
	a, b, node := spec.Txn(name+"a"), spec.Txn(name+"b"), spec.Node(name)
	return []spec.Event{
		{Kind: spec.EventGrant, Node: node, Txn: a, Lock: spec.Lock(name), Mode: spec.X},
		{Kind: spec.EventGrant, Node: "B", Txn: b, Lock: "y", Mode: spec.X},
		{Kind: spec.EventWait, Node: "B", Txn: a, Lock: "y", Mode: spec.X},
		{Kind: spec.EventWait, Node: node, Txn: b, Lock: spec.Lock(name), Mode: spec.X},
		{Kind: spec.EventEnd},
	}
}

func TestTextStaysText(t *testing.T) {
	const hostile = "\"><script>\u202e</title></svg><img src=x>"
	page := pageOf(t, hostile, deadlockOf(hostile))
	for _, live := range []string{"<script", "<img", "\u202e", "://", "ZgotmplZ"} {
		if strings.Contains(page, live) {
			t.Errorf("the page has %q", live)
		}
	}
	if !strings.Contains(page, "&lt;script&gt;") {
		t.Error("the name is not shown")
	}
}

func TestLongHistoryKeepsItsProof(t *testing.T) {
	events := deadlockOf("A")
	end := events[4]
	events = events[:4]
	for i := range 10 * maxRows {
		events = append(events, spec.Event{Kind: spec.EventRelease, Node: "C", Txn: spec.Txn(fmt.Sprint(i))})
	}
	page := pageOf(t, "", append(events, end))
	for text, want := range map[string]int{`class="proves"`: 5, "← missed-deadlock": 1, `class="edge cycle"`: 2, "4,994 not shown": 1} {
		if got := strings.Count(page, text); got != want {
			t.Errorf("%s: %d times, want %d", text, got, want)
		}
	}
}

func TestValidHistoryShowsItsDeadlock(t *testing.T) {
	events := deadlockOf("A")
	events[4] = spec.Event{Kind: spec.EventVictim, Node: "A", Txn: "Ab"}
	if page := pageOf(t, "", events); !strings.Contains(page, "Just before") || strings.Count(page, `class="edge cycle"`) != 2 {
		t.Error(page)
	}
}
