package story

import (
	"io"
	"slices"
	"strings"

	"github.com/mattn/go-runewidth"

	"github.com/lockstep/lockstep/internal/base/terminal"
	"github.com/lockstep/lockstep/spec"
)

const (
	// maxLanes is how many nodes fit side by side. A larger story is told in words alone.
	maxLanes     = 10
	minLaneWidth = 4
	maxLaneWidth = 9
)

// Draw writes lines as a message sequence: a lane for each node, time running
// down, and beside each row what happened in words. The nodes in order get the
// first lanes, and the others follow as they appear.
//
// A message is an arrow where it arrives. Its sending has a row of its own only
// if something other than the quiet flow of messages comes between the two.
func Draw(w io.Writer, lines []Line, order ...spec.Node) error {
	page := newPage(lines, order)
	page.header()
	prompt := promptSends(lines)
	for i, line := range lines {
		if !prompt[i] {
			page.row(line)
		}
	}
	_, err := io.WriteString(w, page.text.String())
	return err
}

// promptSends marks each Send whose message arrives before the next timeout,
// crash, restart or remark.
func promptSends(lines []Line) []bool {
	prompt := make([]bool, len(lines))
	underway := map[Line][]int{}
	for i, line := range lines {
		switch line.Kind {
		case Send:
			underway[line] = append(underway[line], i)
		case Deliver, Lose:
			send := Line{Kind: Send, Node: line.Peer, Peer: line.Node, Text: line.Text}
			if sends := underway[send]; len(sends) > 0 {
				prompt[sends[0]], underway[send] = true, sends[1:]
			}
		case Timeout, Crash, Restart, Note:
			clear(underway)
		}
	}
	return prompt
}

type page struct {
	text  strings.Builder
	lanes []spec.Node
	width int
	down  map[spec.Node]bool
}

func newPage(lines []Line, order []spec.Node) *page {
	p := &page{lanes: slices.Clone(order), width: minLaneWidth, down: map[spec.Node]bool{}}
	for _, line := range lines {
		for _, node := range []spec.Node{line.Node, line.Peer} {
			if node != "" && len(p.lanes) <= maxLanes && !slices.Contains(p.lanes, node) {
				p.lanes = append(p.lanes, node)
			}
		}
	}
	if len(p.lanes) > maxLanes {
		p.lanes = nil
	}
	for _, node := range p.lanes {
		p.width = max(p.width, min(runewidth.StringWidth(terminal.Text(node))+1, maxLaneWidth))
	}
	return p
}

func (p *page) header() {
	if len(p.lanes) == 0 {
		return
	}
	var names strings.Builder
	for _, node := range p.lanes {
		names.WriteString(runewidth.FillRight(runewidth.Truncate(terminal.Text(node), p.width-1, "…"), p.width))
	}
	p.text.WriteString(strings.TrimRight(names.String(), " ") + "\n")
}

func (p *page) row(line Line) {
	if line.Kind == Note && line.Node == "" {
		p.text.WriteString(strings.TrimRight("-- "+terminal.Text(line.Text), " ") + "\n")
		return
	}
	if len(p.lanes) > 0 {
		p.text.WriteString(p.picture(line) + "  ")
	}
	p.text.WriteString(terminal.Text(line.String()) + "\n")
	if line.Kind == Crash || line.Kind == Restart {
		p.down[line.Node] = line.Kind == Crash
	}
}

var marks = [...]byte{Note: '*', Send: '.', Deliver: '*', Lose: 'x', Force: 'F', Append: 'a', Timeout: 'T', Crash: 'X', Restart: 'R', Event: '*'}

func (p *page) picture(line Line) string {
	cells := []byte(strings.Repeat(" ", (len(p.lanes)-1)*p.width+1))
	for i, node := range p.lanes {
		if !p.down[node] {
			cells[i*p.width] = '|'
		}
	}
	at := slices.Index(p.lanes, line.Node) * p.width
	from := slices.Index(p.lanes, line.Peer) * p.width
	switch {
	case at < 0:
	case line.Kind != Deliver && line.Kind != Lose || from == at || from < 0:
		cells[at] = marks[line.Kind]
	default:
		for i := min(at, from) + 1; i < max(at, from); i++ {
			cells[i] = '-'
		}
		tip, head := at-1, byte('>')
		if at < from {
			tip, head = at+1, '<'
		}
		if line.Kind == Lose {
			head = marks[Lose]
		}
		cells[tip] = head
	}
	return string(cells)
}

// String tells the line in words.
func (l Line) String() string {
	node, peer := string(l.Node), string(l.Peer)
	switch l.Kind {
	case Send:
		return node + " sends to " + peer + ": " + l.Text
	case Deliver:
		return peer + " -> " + node + ": " + l.Text
	case Lose:
		return peer + " -> " + node + ", lost: " + l.Text
	case Force:
		return node + " forces " + l.Text
	case Append:
		return node + " logs, unforced, " + l.Text
	case Timeout:
		return strings.TrimSuffix(node+" times out: "+l.Text, ": ")
	case Crash:
		return strings.TrimSuffix(node+" crashes, "+l.Text, ", ")
	case Restart:
		return strings.TrimSuffix(node+" restarts, "+l.Text, ", ")
	case Event:
		return strings.TrimPrefix(node+" ["+l.Text+"]", " ")
	default:
		return strings.TrimPrefix(node+": "+l.Text, ": ")
	}
}
