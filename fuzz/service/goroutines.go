package service

import (
	"fmt"
	"path"
	"regexp"
	"runtime"
	"slices"
	"strings"
)

// bubble is how stack dumps mark the goroutines of one synctest bubble: "synctest bubble 12".
type bubble string

var (
	bubbleMark      = regexp.MustCompile(`synctest bubble \d+`)
	goroutineHeader = regexp.MustCompile(`^goroutine \d+ .*?\[([^,(\]]+)`)
	// frameLines matches a call and its place, without the arguments and offsets that differ between runs.
	frameLines = regexp.MustCompile(`(?m)^(created by )?(\S+?)(?:\([^()]*\)| in goroutine \d+)?\n\t(.+:\d+)`)
)

func currentBubble() *bubble {
	var header [128]byte
	mark := bubble(bubbleMark.Find(header[:runtime.Stack(header[:], false)]))
	return &mark
}

type frame struct {
	function, place string
	// creator marks the go statement that started the goroutine.
	creator bool
}

// inService reports whether the frame is in neither the standard library nor this package.
func (f frame) inService() bool {
	first, _, nested := strings.Cut(f.function, "/")
	standard := !strings.Contains(first, ".") || !nested && slices.Contains([]string{"runtime", "sync", "time", "context", "testing", "io", "bufio", "net"}, strings.Split(first, ".")[0])
	return !standard && !strings.Contains(f.function, "/lockstep/fuzz/service.") && !strings.Contains(f.function, "/lockstep/fuzz.")
}

type goroutine struct {
	state  string
	frames []frame
}

func (g goroutine) waitsForMutex() bool {
	return strings.HasPrefix(g.state, "sync.") && strings.Contains(g.state, "Mutex")
}

func (g goroutine) running() bool { return g.state == "running" || g.state == "runnable" }

// summary says what the goroutine is doing, and where in the service's code.
func (g goroutine) summary() string {
	at := g.frames[max(slices.IndexFunc(g.frames, frame.inService), 0)]
	return fmt.Sprintf("%s in %s (%s)", g.state, path.Base(at.function), path.Base(at.place))
}

func (g goroutine) String() string {
	var text strings.Builder
	text.WriteString("goroutine [" + g.state + "]:\n")
	for _, f := range g.frames {
		if f.creator {
			f.function = "created by " + f.function
		}
		fmt.Fprintf(&text, "  %s\n      %s\n", f.function, f.place)
	}
	return text.String()
}

// goroutines is in a fixed order, with those that keep virtual time from passing first.
type goroutines []goroutine

func (b *bubble) goroutines() goroutines {
	var found goroutines
	for stack := range strings.SplitSeq(allStacks(), "\n\n") {
		header, body, _ := strings.Cut(stack, "\n")
		state := goroutineHeader.FindStringSubmatch(header)
		if state == nil || bubble(bubbleMark.FindString(header)) != *b || strings.Contains(body, "testing/synctest.") {
			continue
		}
		g := goroutine{state: strings.TrimSpace(state[1])}
		for _, lines := range frameLines.FindAllStringSubmatch(body, -1) {
			g.frames = append(g.frames, frame{creator: lines[1] != "", function: lines[2], place: lines[3]})
		}
		if len(g.frames) > 0 {
			found = append(found, g)
		}
	}
	slices.SortFunc(found, func(a, b goroutine) int { return strings.Compare(a.String(), b.String()) })
	culprits := slices.DeleteFunc(slices.Clone(found), func(g goroutine) bool { return !g.running() && !g.waitsForMutex() })
	return append(culprits, slices.DeleteFunc(found, func(g goroutine) bool { return g.running() || g.waitsForMutex() })...)
}

func allStacks() string {
	for size := 1 << 20; ; size *= 4 {
		dump := make([]byte, size)
		if used := runtime.Stack(dump, true); used < size {
			return string(dump[:used])
		}
	}
}

func (all goroutines) inService() goroutines {
	return slices.DeleteFunc(all, func(g goroutine) bool { return !slices.ContainsFunc(g.frames, frame.inService) })
}

func (all goroutines) summary() string {
	if len(all) == 0 {
		return "its stack is not known"
	}
	return all[0].summary()
}

// maxStacks is how many distinct stacks a report shows.
const maxStacks = 12

const mutexAdvice = `Virtual time can't pass while a goroutine waits for a sync.Mutex. Either the mutex is never
unlocked, or its holder waits for the network, a timer or a slow sync. If that is meant,
use a channel or golang.org/x/sync/semaphore as the lock.
`

func (all goroutines) String() string {
	var stacks []string
	for _, g := range all {
		stacks = append(stacks, g.String())
	}
	if stacks = slices.Compact(stacks); len(stacks) > maxStacks {
		stacks = append(stacks[:maxStacks], fmt.Sprintf("and %d more stacks\n", len(stacks)-maxStacks))
	}
	if slices.ContainsFunc(all, goroutine.waitsForMutex) {
		stacks = slices.Insert(stacks, 0, mutexAdvice)
	}
	return strings.Join(stacks, "")
}
