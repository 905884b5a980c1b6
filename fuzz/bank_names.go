package fuzz

import (
	"fmt"
	"regexp"
	"strconv"

	"github.com/dustin/go-humanize"

	"github.com/lockstep/lockstep/spec"
)

// audit is the caller of a read that no client makes.
const audit spec.Node = "the audit"

// numbered matches how linearize speaks of a call, whose process is its number, and of an account.
var numbered = regexp.MustCompile(`by process (\d+) at time \d+|account (\d+)`)

// named puts the story's names in place of numbers that the story never shows.
func (h *BankHistory) named(message string) string {
	return numbered.ReplaceAllStringFunc(message, func(phrase string) string {
		numbers := numbered.FindStringSubmatch(phrase)
		if call, err := strconv.Atoi(numbers[1]); err == nil {
			return h.caller(call)
		}
		if account, err := strconv.Atoi(numbers[2]); err == nil && h.AccountName != nil {
			return "account " + h.AccountName(account)
		}
		return phrase
	})
}

func (h *BankHistory) caller(call int) string {
	client, known := h.callers[call]
	if !known {
		return fmt.Sprintf("in call %d", call)
	}
	place, calls := 0, 0
	for other, caller := range h.callers {
		if caller == client {
			if calls++; other <= call {
				place++
			}
		}
	}
	if calls == 1 {
		return fmt.Sprintf("by %s", client)
	}
	return fmt.Sprintf("by %s (its %s call)", client, humanize.Ordinal(place))
}
