package model

import (
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"
)

func TestPrintable(t *testing.T) {
	for text, want := range map[string]string{
		"日本語 é 👩‍💻": "日本語 é 👩‍💻", "a\tb\r\nc": "a b␍↵c", "\x1b]52;c;x\a": "␛]52;c;x␇", "\x7f": "␡",
		"\u009b2J": "\ufffd2J", "\x9b2J": "\ufffd2J", "a\u202eb\u2028": "a\ufffdb\ufffd",
	} {
		if got := Printable(text); got != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}

func FuzzPrintable(f *testing.F) {
	f.Add("a\x1b[2J\xc2\u2066")
	f.Fuzz(func(t *testing.T, text string) {
		got := Printable(text)
		acts := func(r rune) bool { return unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r) }
		if !utf8.ValidString(got) || strings.ContainsFunc(got, acts) || Printable(got) != got {
			t.Fatalf("%q became %q", text, got)
		}
	})
}
