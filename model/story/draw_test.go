package story_test

import (
	"os"
	"strconv"
	"strings"
	"testing"

	"github.com/lockstep/lockstep/model/story"
	"github.com/lockstep/lockstep/spec"
)

func ExampleDraw() {
	_ = story.Draw(os.Stdout, []story.Line{
		{Kind: story.Send, Node: "C", Peer: "K", Text: "PREPARE"},
		{Kind: story.Send, Node: "C", Peer: "S", Text: "PREPARE"},
		{Kind: story.Deliver, Node: "K", Peer: "C", Text: "PREPARE"},
		{Kind: story.Force, Node: "K", Text: "prepared"},
		{Kind: story.Crash, Node: "C"},
		{Kind: story.Lose, Node: "C", Peer: "K", Text: "YES"},
		{Kind: story.Note, Text: "K is in doubt"},
		{Kind: story.Restart, Node: "C"},
		{Kind: story.Deliver, Node: "S", Peer: "C", Text: "PREPARE"},
	})
	// Output:
	// C   K   S
	// .   |   |  C sends to S: PREPARE
	// |-->|   |  C -> K: PREPARE
	// |   F   |  K forces prepared
	// X   |   |  C crashes
	//  x--|   |  K -> C, lost: YES
	// -- K is in doubt
	// R   |   |  C restarts
	// |------>|  C -> S: PREPARE
}

func draw(t *testing.T, lines ...story.Line) string {
	t.Helper()
	var page strings.Builder
	if err := story.Draw(&page, lines); err != nil {
		t.Fatal(err)
	}
	return page.String()
}

func TestNamesAndMessagesStayText(t *testing.T) {
	page := draw(t, story.Line{Kind: story.Deliver, Node: "\x1b[2J", Peer: "A", Text: "x\nverdict: valid"}, story.Line{Text: "\r"})
	if strings.ContainsAny(page, "\x1b\r") || strings.Count(page, "\n") != 3 {
		t.Errorf("%q", page)
	}
}

func TestStoryWithTooManyNodesIsToldInWords(t *testing.T) {
	var lines []story.Line
	for i := range 30 {
		lines = append(lines, story.Line{Kind: story.Crash, Node: spec.Node("n" + strconv.Itoa(i))})
	}
	if page := draw(t, lines...); !strings.HasPrefix(page, "n0 crashes\nn1 crashes\n") {
		t.Errorf("%q", page)
	}
}
