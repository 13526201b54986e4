package tui

import (
	"math"
	"slices"
	"strings"

	"github.com/guptarohit/asciigraph"
)

var eighths = [...]string{" ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"}

// share is used/limit, and 0 where that has no meaning.
func share[T ~int64 | ~float64](used, limit T) float64 {
	ratio := float64(used) / float64(limit)
	if limit <= 0 || math.IsNaN(ratio) || math.IsInf(ratio, 0) {
		return 0
	}
	return max(ratio, 0)
}

// level is how many of n steps a share fills. Anything above nothing fills one.
func level(share float64, n int) int {
	if !(share > 0) {
		return 0
	}
	return clamp(int(math.Round(min(share, 1)*float64(n))), 1, n)
}

// area fills each column of r up to its value, where top is the full height.
// It heats up where it nears limit, unless that is 0.
func (c *canvas) area(r rect, values []float64, top, limit float64, ink style) {
	for x, value := range values[:min(len(values), r.w)] {
		left := level(share(value, top), r.h*8)
		for row := 0; row < r.h && left > 0; row, left = row+1, left-8 {
			reached := min(value, top*(float64(row)+0.75)/float64(r.h))
			c.set(r.x+x, r.y+r.h-1-row, eighths[min(left, 8)], heat(share(reached, limit), ink)|wash)
		}
	}
}

// shade is area for what has not happened yet. It differs in texture, so it needs no colour.
func (c *canvas) shade(r rect, values []float64, top float64, ink style) {
	for x, value := range values[:min(len(values), r.w)] {
		left := level(share(value, top), r.h*4)
		for y := r.y + r.h - 1; left > 0; y, left = y-1, left-4 {
			if left <= 4 {
				c.set(r.x+x, y, [...]string{"⣀", "⠤", "⠒", "⠉"}[left-1], ink)
			} else if c.holds(r.x+x, y) && c.cells[y*c.w+r.x+x].text == " " {
				c.set(r.x+x, y, "⠂", border)
			}
		}
	}
}

// plot draws a line through values, which has one more entry than r has columns.
// Values run from 0 to 1, and NaN leaves a gap.
func (c *canvas) plot(r rect, values []float64, s style) {
	if r.h < 2 || len(values) < 2 {
		return
	}
	// Whole rows go in, so that the library's rounding cannot change the height.
	rows := make([]float64, len(values))
	for i, value := range values {
		if rows[i] = value; !math.IsNaN(value) {
			rows[i] = math.Round(min(max(value, 0), 1) * float64(r.h-1))
		}
	}
	graph := asciigraph.Plot(rows, asciigraph.Height(r.h-1), asciigraph.LowerBound(0), asciigraph.UpperBound(float64(r.h-1)),
		asciigraph.YAxisValueFormatter(func(float64) string { return "" }))
	for y, row := range strings.Split(graph, "\n") {
		_, curve, _ := strings.Cut(strings.Replace(row, "┼", "┤", 1), "┤")
		x := 0
		for glyph := range strings.SplitSeq(curve, "") {
			if glyph != " " && r.holds(r.x+x, r.y+y) {
				c.set(r.x+x, r.y+y, glyph, s)
			}
			x++
		}
	}
}

// axis labels the rows of r from the left, and returns the area to plot in.
func (c *canvas) axis(r rect, labels map[int]string) rect {
	width := 0
	for _, label := range labels {
		width = max(width, len(label))
	}
	margin := r.cutLeft(width + 1)
	for y := range margin.h {
		row, tick := margin.row(y), "│"
		edge := row.cutRight(1)
		if labels[y] != "" {
			tick = "┤"
		}
		c.writeRight(row, say(muted, labels[y]))
		c.write(edge, say(border, tick))
	}
	return r
}

// sparkline draws the latest width of values, which run from 0 to 255. It stops short of
// the full height, so that rows do not merge, and starts above zero, so that a trend shows.
func sparkline(values []byte, width int) string {
	values = values[max(len(values)-width, 0):]
	if len(values) == 0 {
		return ""
	}
	high := float64(slices.Max(values))
	low := min(float64(slices.Min(values)), high*0.7)
	var out strings.Builder
	for _, value := range values {
		out.WriteString(eighths[1+int(math.Round(5*share(float64(value)-low, high-low)))])
	}
	return out.String()
}

// meter is a bar whose filled part differs in weight as well as colour.
func meter(share float64, width int, calm style) line {
	width = max(width, 0)
	full := min(level(share, width), width)
	return say(heat(share, calm), strings.Repeat("━", full)).add(border, strings.Repeat("┄", width-full))
}
