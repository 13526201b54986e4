package tui

import (
	"slices"
	"strings"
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

// cell is one column of one row. Its text is empty after the first column of a wide character.
type cell struct {
	text  string
	style style
}

// canvas is the frame being drawn. All text reaches the terminal through write,
// which makes it printable and keeps it inside its area.
type canvas struct {
	rect
	cells []cell
	// method measures text as the renderer does.
	method ansi.Method
	out    []byte
}

func (c *canvas) reset(w, h int) {
	c.rect = rect{0, 0, w, h}
	c.cells = slices.Grow(c.cells[:0], w*h)[:w*h]
	for i := range c.cells {
		c.cells[i] = cell{text: " "}
	}
}

// set writes a glyph one column wide, keeping the background beneath it.
func (c *canvas) set(x, y int, glyph string, s style) {
	if !c.holds(x, y) {
		return
	}
	row := c.cells[y*c.w:][:c.w]
	// Part of a wide character cannot stay.
	start := x
	for row[start].text == "" {
		start--
	}
	for i := start; i == start || i < c.w && row[i].text == ""; i++ {
		row[i].text = " "
	}
	row[x] = cell{glyph, s | row[x].style&grounds}
}

// fill blanks an area and gives it a background.
func (c *canvas) fill(r rect, ground style) {
	for y := r.y; y < r.y+r.h; y++ {
		for x := r.x; x < r.x+r.w; x++ {
			if c.holds(x, y) {
				c.set(x, y, " ", plain)
				c.cells[y*c.w+x].style = ground
			}
		}
	}
}

// write draws l on the first row of r, ending in an ellipsis if it is too long, and returns the columns used.
func (c *canvas) write(r rect, l line) int {
	if r.h <= 0 || !c.holds(r.x, r.y) {
		return 0
	}
	x, end := r.x, min(r.x+r.w, c.w)
	for _, part := range l {
		for text := model.Printable(part.text); text != ""; {
			glyph, width, rest := c.next(text)
			if x+width > end {
				if end > r.x {
					c.set(min(x, end-1), r.y, "…", part.style)
				}
				return end - r.x
			}
			for i := range width {
				c.set(x+i, r.y, " ", part.style)
			}
			for i := range width {
				c.cells[r.y*c.w+x+i].text, glyph = glyph, ""
			}
			x, text = x+width, rest
		}
	}
	return x - r.x
}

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

// writeRight draws l against the right edge of r, and returns the columns used.
func (c *canvas) writeRight(r rect, l line) int {
	return c.write(r.cutRight(c.width(l)), l)
}

// writeLines draws as many lines as fit, and takes their rows off r.
func (c *canvas) writeLines(r *rect, lines []line) {
	for _, l := range lines[:min(len(lines), r.h)] {
		c.write(r.cutTop(1), l)
	}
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

func (c *canvas) rule(r rect, glyph string, s style) {
	for x := r.x; x < r.x+r.w && r.h > 0; x++ {
		c.set(x, r.y, glyph, s)
	}
}

// box frames r, and returns the inside.
func (c *canvas) box(r rect, s style) rect {
	if r.w < 2 || r.h < 2 {
		return rect{}
	}
	right, bottom := r.x+r.w-1, r.y+r.h-1
	c.rule(r, "─", s)
	c.rule(r.row(r.h-1), "─", s)
	for y := r.y + 1; y < bottom; y++ {
		c.set(r.x, y, "│", s)
		c.set(right, y, "│", s)
	}
	c.set(r.x, r.y, "╭", s)
	c.set(right, r.y, "╮", s)
	c.set(r.x, bottom, "╰", s)
	c.set(right, bottom, "╯", s)
	return r.inset(1, 1)
}

// caption writes on a row of a frame, at its left and right ends. The right one shows whole, or not at all.
func (c *canvas) caption(edge rect, left, right line) {
	edge = edge.inset(1, 0)
	if width := c.width(right) + 2; len(right) > 0 && width <= max(edge.w-c.width(left)-2, edge.w/2) {
		c.write(edge.cutRight(width), padded(right))
	}
	if len(left) > 0 {
		c.write(edge, padded(left))
	}
}

func padded(l line) line { return append(say(plain, " "), l...).add(plain, " ") }

// fade drains the colour from an area.
func (c *canvas) fade(r rect) {
	for i := r.y * c.w; i < (r.y+r.h)*c.w; i++ {
		if s := c.cells[i].style; s&roleMask == border || s&wash != 0 {
			c.cells[i].style = border | s&grounds
		} else {
			c.cells[i].style = muted | s&grounds
		}
	}
}

// render returns the frame. Each row sets and resets its own style, so the renderer can skip unchanged ones.
func (c *canvas) render(k *inks) string {
	out := c.out[:0]
	for y := range c.h {
		current := styleCount
		for _, cell := range c.cells[y*c.w:][:c.w] {
			if cell.style != current {
				current = cell.style
				out = append(out, k.code(current)...)
			}
			out = append(out, cell.text...)
		}
		out = append(out, ansi.ResetStyle+"\n"...)
	}
	c.out = out
	return strings.TrimSuffix(string(out), "\n")
}
