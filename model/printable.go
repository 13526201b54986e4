package model

import (
	"strings"
	"unicode"
)

// Printable makes text from an agent or a user safe on one line of a terminal. Control
// characters, line breaks and the marks that reorder text become visible symbols.
func Printable(text string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case r >= ' ' && r < 0x7f:
			return r
		case r == '\t':
			return ' '
		case r == '\n':
			return '↵'
		case r < ' ':
			return '␀' + r
		case r == 0x7f:
			return '␡'
		case ActsOnTerminal(r):
			return unicode.ReplacementChar
		}
		return r
	}, text)
}

// ActsOnTerminal reports whether r is a control character, or a mark that reorders or breaks text.
func ActsOnTerminal(r rune) bool {
	return unicode.In(r, unicode.Cc, unicode.Bidi_Control, unicode.Zl, unicode.Zp)
}
