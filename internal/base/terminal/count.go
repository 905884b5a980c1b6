package terminal

import (
	"golang.org/x/text/language"
	"golang.org/x/text/message"
)

// Count writes a number with its thousands apart: 8,832.
func Count[I ~int | ~int64 | ~uint64](n I) string {
	return message.NewPrinter(language.English).Sprintf("%d", n)
}
