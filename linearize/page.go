package linearize

import (
	"cmp"
	"context"
	_ "embed"
	"fmt"
	"html"
	"html/template"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/anishathalye/porcupine"

	"github.com/lockstep/lockstep/linearize/internal/search"
	"github.com/lockstep/lockstep/spec"
)

//go:embed page.html
var pageSource string

// picture draws part of a history as Porcupine's page.
type picture interface {
	draw(ctx context.Context, w io.Writer) (caption string, err error)
}

// WriteHTML writes one page that needs no network: the verdict, its explanation, and
// Porcupine's view of the failing window or of the start of a valid history.
func (r Result) WriteHTML(w io.Writer, title string) error {
	return r.WriteHTMLContext(context.Background(), w, title)
}

// WriteHTMLContext is WriteHTML, but leaves out the drawing if ctx ends.
func (r Result) WriteHTMLContext(ctx context.Context, w io.Writer, title string) error {
	page := struct {
		Result
		Title, Caption string
		Style          template.CSS
		Drawing        template.HTML
	}{Result: r, Title: title}
	if r.picture != nil {
		var drawing strings.Builder
		caption, err := r.picture.draw(ctx, &drawing)
		if ctx.Err() != nil {
			caption = ""
			drawing.Reset()
		} else if err != nil {
			return err
		}
		// Porcupine's markup is its own, and holds the history only as JSON with < escaped.
		page.Caption = caption
		page.Style, page.Drawing = template.CSS(inside(drawing.String(), "style")), template.HTML(inside(drawing.String(), "body"))
	}
	return template.Must(template.New("page").Parse(pageSource)).Execute(w, page)
}

func inside(page, tag string) string {
	_, rest, _ := strings.Cut(page, "<"+tag+">")
	content, _, _ := strings.Cut(rest, "</"+tag+">")
	return content
}

const (
	drawnOps      = 80
	drawnOptional = 8 // each can double the states that are possible
	drawingTime   = time.Second
)

type failure[S, T comparable] struct {
	check  *check[S, T]
	object *object[S, T]
	proof  search.Proof[S, T]
}

func (f failure[S, T]) draw(ctx context.Context, w io.Writer) (string, error) {
	culprit := f.proof.Ops[f.proof.Culprit]
	// Of the operations that may have taken effect, the latest are drawn.
	var ops []search.Op[T]
	optional := 0
	for _, op := range slices.Backward(f.proof.Ops) {
		if op.Need != search.Required {
			optional++
		}
		if op.Need == search.Required || optional <= drawnOptional {
			ops = append(ops, op)
		}
	}
	if len(ops) > drawnOps {
		return "The proof is too long to draw.", nil
	}
	caption := "The operations that prove it, in Porcupine's view. Those marked “may” need not have taken effect here. Point at one to see the states around it."
	if optional > drawnOptional {
		caption += fmt.Sprintf(" %d more that may have taken effect are not drawn.", optional-drawnOptional)
	}
	mark := porcupine.Annotation{Tag: "failure", Start: culprit.Call, End: culprit.Return, Description: "no order allows this", BackgroundColor: "#f8b4b4"}
	return caption, f.check.visualize(ctx, w, f.object, f.object.Start(f.proof.Window), ops, mark)
}

// draw shows an order for the first operations of the largest object.
func (c *check[S, T]) draw(ctx context.Context, w io.Writer) (string, error) {
	o := slices.MaxFunc(c.objects, func(a, b object[S, T]) int { return cmp.Compare(len(a.ops), len(b.ops)) })
	end := int64(search.Never)
	if len(o.ops) > drawnOps {
		end = o.ops[drawnOps].Call
	}
	limited, cancel := context.WithTimeout(ctx, drawingTime)
	defer cancel()
	prefix := search.Prefix(o.ops, end).Ops
	d := search.NewDecision(&o.Model, prefix, search.NewGuard(limited, 0), search.DefaultTuning, func(int) {})
	for d.Continue() != spec.Valid {
		if limited.Err() != nil {
			return "", nil
		}
	}
	var ops []search.Op[T]
	for _, i := range d.Order() {
		ops = append(ops, prefix[i])
		ops[len(ops)-1].Need = search.Required
	}
	if len(ops) == 0 {
		return "", nil
	}
	caption := fmt.Sprintf("An order for the first %d operations, in Porcupine's view.", len(ops))
	return o.named(caption), c.visualize(ctx, w, &o, o.Init, ops)
}

// visualize has Porcupine search ops again, and draw what it finds. Its page puts
// states and details into innerHTML, so those are escaped; descriptions it treats as text.
func (c *check[S, T]) visualize(ctx context.Context, w io.Writer, o *object[S, T], start S, ops []search.Op[T], marks ...porcupine.Annotation) error {
	var processes []int
	var end int64
	for _, op := range ops {
		processes, end = append(processes, c.witness(int(op.Index)).Process), max(end, op.Call)
		if op.Return != search.Never {
			end = max(end, op.Return)
		}
	}
	lanes := slices.Compact(slices.Sorted(slices.Values(processes)))
	history := make([]porcupine.Operation, len(ops))
	for i, op := range ops {
		history[i] = porcupine.Operation{
			ClientId: slices.Index(lanes, processes[i]), Input: op, Call: op.Call, Return: min(op.Return, end+1), Metadata: c.witness(int(op.Index)),
		}
	}
	model := (&porcupine.NondeterministicModel{
		Init: func() []any { return []any{start} },
		Step: func(state, input, _ any) (states []any) {
			op := input.(search.Op[T])
			if next, allowed := o.Step(state.(S), op.Value); allowed {
				states = append(states, next)
			}
			if op.Need != search.Required {
				states = append(states, state)
			}
			return states
		},
		DescribeOperation: func(input, _ any) string {
			op := input.(search.Op[T])
			verb := ":"
			if op.Need != search.Required {
				verb = " may"
			}
			return fmt.Sprintf("p%d%s %s", c.witness(int(op.Index)).Process, verb, o.words.op(op.Value))
		},
		DescribeState: func(state any) string { return html.EscapeString(o.words.state(state.(S))) },
		DescribeOperationMetadata: func(witness any) string {
			w := witness.(Witness)
			switch {
			case w.ByIndex:
				return fmt.Sprintf("%s, invoked at index %d", w.Status, w.CallIndex)
			case w.CallLine == 0:
				return w.Status.String()
			default:
				return fmt.Sprintf("%s, invoked on line %d", w.Status, w.CallLine)
			}
		},
	}).ToModel()
	// Porcupine takes a time limit but no context, and draws what it has found by then.
	found := make(chan porcupine.LinearizationInfo, 1)
	go func() {
		_, info := porcupine.CheckOperationsVerbose(model, history, drawingTime)
		found <- info
	}()
	var info porcupine.LinearizationInfo
	select {
	case info = <-found:
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	info.AddAnnotations(marks)
	return porcupine.Visualize(model, info, w)
}
