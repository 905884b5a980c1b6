package eventtest

import (
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"

	"github.com/lockstep/lockstep/spec"
)

// Shape is a valid history of about n transactions that makes a careless search for cycles quadratic.
type Shape struct {
	Name  string
	write func(w *shapeWriter, n int)
}

// Events returns the history.
func (s Shape) Events(n int) []spec.Event {
	var w shapeWriter
	s.write(&w, n)
	return w.events
}

type shapeWriter struct{ events []spec.Event }

// each adds the shorthand once for each number, with $ for the number and + for the next.
func (w *shapeWriter) each(numbers []int, text string) {
	for _, i := range numbers {
		w.events = append(w.events, History(strings.ReplaceAll(strings.ReplaceAll(text, "$", strconv.Itoa(i)), "+", strconv.Itoa(i+1)))...)
	}
}

func (w *shapeWriter) once(text string) { w.each([]int{0}, text) }

func forwards(n int) []int {
	numbers := make([]int, n)
	for i := range numbers {
		numbers[i] = i
	}
	return numbers
}

func backwards(n int) []int {
	numbers := forwards(n)
	slices.Reverse(numbers)
	return numbers
}

func shuffled(n int) []int { return rand.New(rand.NewPCG(3, 0)).Perm(n) }

// unrelated removes an edge elsewhere, which makes the checker search the waits so far.
const unrelated = "; A grant o other X; A release o"

// Shapes lists every shape, most of them in three orders.
func Shapes() []Shape {
	shapes := []Shape{
		{"hot lock", func(w *shapeWriter, n int) {
			w.once("A grant t0 x X")
			w.each(forwards(n), "A grant t+ own+ X; A wait w+ own+ X; A wait t+ x X"+unrelated)
			w.each(forwards(n), "A release t$; A grant t+ x X")
		}},
		{"readers and writers", func(w *shapeWriter, n int) {
			w.each(forwards(n), "A grant r$ x S")
			w.each(forwards(n), "A wait w$ x X; A wait s$ x S"+unrelated)
			w.each(forwards(n), "A release r$")
		}},
		{"sharers upgrade in turn", func(w *shapeWriter, n int) {
			w.each(forwards(n+1), "A grant t$ x S")
			w.once("A wait t0 x X")
			w.each(forwards(n), "A wait t+ x X; A victim t+; A release t+")
		}},
	}
	for _, order := range []struct {
		name string
		of   func(n int) []int
	}{{"forwards", forwards}, {"backwards", backwards}, {"shuffled", shuffled}} {
		for _, shape := range orderedShapes(order.of) {
			shapes = append(shapes, Shape{shape.Name + ", " + order.name, shape.write})
		}
	}
	return shapes
}

func orderedShapes(order func(n int) []int) []Shape {
	hotHolder := func(mode string) func(*shapeWriter, int) {
		return func(w *shapeWriter, n int) {
			w.once("A grant h x X")
			w.each(forwards(n), "A grant t$ y$ X; A wait t$ x "+mode)
			w.each(order(n), "A wait h y$ X; A victim t$; A release t$; A grant h y$ X")
		}
	}
	return []Shape{
		{"sharers all upgrade", func(w *shapeWriter, n int) {
			w.each(forwards(n+1), "A grant t$ x S")
			w.each(forwards(n+1), "A wait t$ x X"+unrelated)
			w.each(order(n), "A victim t$; A release t$")
		}},
		{"holder deadlocks with each writer", hotHolder("X")},
		{"holder deadlocks with each reader", hotHolder("S")},
		{"one waits for many locks", func(w *shapeWriter, n int) {
			w.each(forwards(n), "A grant h$ x$ X; A wait t x$ X"+unrelated)
			w.each(order(n), "A release h$; A grant t x$ X")
		}},
		{"one waits for many and deadlocks with each", func(w *shapeWriter, n int) {
			w.once("A grant t y X")
			w.each(forwards(n), "N$ grant h$ x X; N$ wait t x X"+unrelated)
			w.each(order(n), "A wait h$ y X; A victim h$; A release h$; N$ release h$; N$ grant t x X")
			w.each(order(n), "N$ release t")
		}},
		{"chain", func(w *shapeWriter, n int) {
			w.each(forwards(n+1), "A grant t$ x$ X")
			w.each(order(n), "A wait t$ x+ X"+unrelated)
			w.each([]int{n}, "A wait t$ x0 X; A victim t$")
		}},
	}
}
