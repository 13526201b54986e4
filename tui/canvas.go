package tui

import (
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"github.com/reins-guard/reins/model"
)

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
