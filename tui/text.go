package tui

import (
	"unicode"
	"unicode/utf8"

	"github.com/charmbracelet/x/ansi"

	"github.com/reins-guard/reins/model"
)

// span is text in one style, and line is a row of them.
type (
	span struct {
		text  string
		style style
	}
	line []span
)

func say(s style, text string) line { return line{{text, s}} }

func (l line) add(s style, text string) line { return append(l, span{text, s}) }

// next takes one character, as a person sees it, off printable text.
func (c *canvas) next(text string) (glyph string, width int, rest string) {
	if text[0] < 0x80 && (len(text) == 1 || text[1] < 0x80) {
		return text[:1], 1, text[1:]
	}
	glyph, width = ansi.FirstGraphemeCluster(text, c.method)
	rest = text[len(glyph):]
	if width == 0 || joinsNeighbours(glyph) {
		return "�", 1, rest
	}
	// Without a word from the terminal, a composed emoji may take two columns or six. Its first part is certain.
	if first, size := utf8.DecodeRuneInString(glyph); c.method == ansi.WcWidth && size < len(glyph) && unicode.Is(unicode.So, first) &&
		width != ansi.StringWidth(glyph) {
		glyph, width = glyph[:size], max(ansi.StringWidthWc(glyph[:size]), 1)
	}
	return glyph, width, rest
}

// joinsNeighbours reports whether a stray mark would merge with the cell beside it, and so shift the row.
func joinsNeighbours(glyph string) bool {
	if len(glyph) == 3 && glyph >= "←" && glyph <= "⯿" {
		return false // arrows, lines and blocks: most of what is drawn
	}
	before, _ := ansi.FirstGraphemeCluster(" "+glyph, ansi.GraphemeWidth)
	after, _ := ansi.FirstGraphemeCluster(glyph+" ", ansi.GraphemeWidth)
	return before != " " || after != glyph
}

func (c *canvas) width(l line) int {
	total := 0
	for _, part := range l {
		for text := model.Printable(part.text); text != ""; {
			var width int
			_, width, text = c.next(text)
			total += width
		}
	}
	return total
}

// fitting returns the first form that is no wider than width, or else the last.
func (c *canvas) fitting(width int, forms ...line) line {
	for _, form := range forms {
		if c.width(form) <= width {
			return form
		}
	}
	return forms[len(forms)-1]
}

// wrap breaks text into lines of at most width columns, at spaces where it can. It drops no character but those spaces.
func (c *canvas) wrap(s style, text string, width int) []line {
	var lines []line
	for text = model.Printable(text); ; {
		used, end, space := 0, 0, 0
		for end < len(text) {
			glyph, w, rest := c.next(text[end:])
			if glyph == " " && used > width/2 {
				space = end
			}
			if used += w; used > width && end > 0 {
				break
			}
			end = len(text) - len(rest)
		}
		switch {
		case end == len(text):
			return append(lines, say(s, text))
		case space > 0:
			lines, text = append(lines, say(s, text[:space])), text[space+1:]
		default:
			lines, text = append(lines, say(s, text[:end])), text[end:]
		}
	}
}

// elide shortens a name in the middle, since names often differ only at one end.
func (c *canvas) elide(name string, width int) string {
	over := c.width(say(plain, name)) - width
	if over <= 0 || width < 5 {
		return name
	}
	name = model.Printable(name)
	skip := func(text string, columns int) string {
		for w := 0; columns > 0 && text != ""; columns -= w {
			_, w, text = c.next(text)
		}
		return text
	}
	middle := skip(name, (width-1)/2)
	return name[:len(name)-len(middle)] + "…" + skip(middle, over+1)
}

// atMost cuts lines to n, marking the cut.
func atMost(lines []line, n int) []line {
	if n <= 0 {
		return nil
	}
	if len(lines) > n {
		lines = lines[:n]
		lines[n-1] = lines[n-1].add(muted, " …")
	}
	return lines
}
