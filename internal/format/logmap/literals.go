package logmap

import (
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
)

// unescapedRun returns the longest part of a text that JSON and logfmt write as it is.
func unescapedRun(text string) string {
	runs := strings.FieldsFunc(text, func(r rune) bool { return r < ' ' || r > '~' || strings.ContainsRune(`"\/`, r) })
	return slices.MaxFunc(append(runs, ""), byLength)
}

func syntaxOf(expression *regexp.Regexp) *syntax.Regexp {
	tree, _ := syntax.Parse(expression.String(), syntax.Perl) // It has been compiled.
	return tree
}

// requiredTexts returns texts of which every match contains one, or nil if it finds none.
func requiredTexts(expression *regexp.Regexp) []string { return requiredIn(syntaxOf(expression)) }

func requiredIn(tree *syntax.Regexp) (texts []string) {
	switch tree.Op {
	case syntax.OpLiteral:
		if tree.Flags&syntax.FoldCase == 0 {
			texts = rarer(nil, []string{unescapedRun(string(tree.Rune))})
		}
	case syntax.OpCapture, syntax.OpPlus, syntax.OpConcat:
		for _, part := range tree.Sub {
			texts = rarer(texts, requiredIn(part))
		}
	case syntax.OpAlternate:
		for _, choice := range tree.Sub {
			required := requiredIn(choice)
			if required == nil {
				return nil
			}
			texts = append(texts, required...)
		}
	}
	return texts
}

// anchoredStart returns the literal text after an expression's leading ^, if any.
func anchoredStart(expression *regexp.Regexp) string {
	tree := syntaxOf(expression)
	if tree.Op != syntax.OpConcat || tree.Sub[0].Op != syntax.OpBeginText {
		return ""
	}
	if first := tree.Sub[1]; first.Op == syntax.OpLiteral && first.Flags&syntax.FoldCase == 0 {
		return string(first.Rune)
	}
	return ""
}
