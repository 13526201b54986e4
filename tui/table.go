package tui

import (
	"fmt"
	"slices"

	tea "charm.land/bubbletea/v2"
)

// list is rows with a cursor that follows a row's key, not its place.
type list[T any, K comparable] struct {
	rows  []T
	keyOf func(T) K
	// cursor is the selected row, top the first one shown, and height how many were.
	cursor, top, height int
	// widest is the longest text shown so far in each column that can grow. It never shrinks, so columns hold still.
	widest map[string]int
}

// cursorOf is what the movement keys need of any list.
type cursorOf interface {
	move(by int)
	page() int
}

func (l *list[T, K]) selected() (row T, ok bool) {
	if l.cursor >= len(l.rows) {
		return row, false
	}
	return l.rows[l.cursor], true
}

// replace swaps in new rows. If the selected one is gone, the cursor stays near where it was.
func (l *list[T, K]) replace(rows []T) {
	was, had := l.selected()
	l.rows = rows
	if !had || !l.pick(l.keyOf(was)) {
		l.move(0)
	}
}

// pick selects the row with that key, if there is one.
func (l *list[T, K]) pick(key K) bool {
	at := slices.IndexFunc(l.rows, func(row T) bool { return l.keyOf(row) == key })
	if at >= 0 {
		l.cursor = at
	}
	return at >= 0
}

func (l *list[T, K]) move(by int) { l.cursor = clamp(l.cursor+by, 0, len(l.rows)-1) }

func (l *list[T, K]) page() int { return max(l.height-1, 1) }

// scroll keeps the cursor among the height rows that are shown, and the top of the list too when it can.
func (l *list[T, K]) scroll(height int) {
	l.height = height
	if l.cursor < height/2 {
		l.top = 0
	}
	l.top = clamp(clamp(l.top, l.cursor-height+1, l.cursor), 0, len(l.rows)-height)
}

func (l *list[T, K]) position() line {
	if len(l.rows) == 0 {
		return nil
	}
	return say(muted, fmt.Sprintf("%s of %s", number(l.cursor+1), number(len(l.rows))))
}

// column is one field of a table.
type column[T any] struct {
	title string
	// wideTitle replaces the title in a column at least wideFrom across.
	wideTitle string
	wideFrom  int
	// A column takes width, and shares what is spare with the others, up to most or its longest text.
	width, most int
	// from is the narrowest table that shows it.
	from  int
	right bool
	// joined columns follow the one before without a gap.
	joined bool
	// greedy columns take what is left once the others have grown.
	greedy bool
	gap    int
	// order is what a click on the title sorts by, if anything.
	order order
	cell  func(row T, width int) line
}

// fit returns the columns that a table of that width shows, each at its final width.
func (t table[T, K]) fit(c *canvas, width int) []column[T] {
	columns := slices.DeleteFunc(t.columns, func(c column[T]) bool { return c.from > width })
	l := t.list
	if l.widest == nil {
		l.widest = map[string]int{}
	}
	for i := range columns {
		if column := &columns[i]; column.most > column.width && !column.greedy {
			widest := max(l.widest[column.title], len(column.title)+1)
			for _, row := range l.rows[l.top:clamp(l.top+l.height, l.top, len(l.rows))] {
				widest = max(widest, c.width(column.cell(row, column.most)))
			}
			l.widest[column.title], column.most = widest, min(column.most, widest)
		}
	}
	spare := width
	for i := range columns {
		switch c := &columns[i]; {
		case i == 0 || c.joined:
		case width >= 128 || width >= 90 && columns[i-1].right && !c.right:
			c.gap = 2
		default:
			c.gap = 1
		}
		spare -= columns[i].gap + columns[i].width
	}
	for grew := true; grew; {
		grew = false
		for i := range columns {
			if c := &columns[i]; spare > 0 && c.width < c.most {
				c.width, spare, grew = c.width+1, spare-1, true
			}
		}
	}
	if i := slices.IndexFunc(columns, func(c column[T]) bool { return c.greedy }); i >= 0 {
		columns[i].width += max(spare, 0)
	}
	return columns
}

// table draws a list in columns.
type table[T any, K comparable] struct {
	list    *list[T, K]
	columns []column[T]
	// passive tables have no cursor.
	passive bool
	sorting *sorting
	marked  func(T) bool
}

// draw shows the titles and the visible rows. The first column of r is for the cursor and marks.
func (t table[T, K]) draw(a *app, r rect) {
	r.cutRight(1)
	t.list.scroll(max(r.h-1, 0))
	columns := t.fit(&a.canvas, r.w-1)
	each := func(row rect, draw func(at rect, c *column[T])) {
		row.cutLeft(1)
		for i := range columns {
			row.cutLeft(columns[i].gap)
			draw(row.cutLeft(columns[i].width), &columns[i])
		}
	}
	put := func(at rect, c *column[T], l line) {
		if c.right {
			a.writeRight(at, l)
		} else {
			a.write(at, l)
		}
	}
	each(r.cutTop(1), func(at rect, c *column[T]) {
		title := say(muted|bold, c.title)
		if c.wideTitle != "" && at.w >= c.wideFrom {
			title[0].text = c.wideTitle
		}
		if t.sorting != nil && c.order != unsorted {
			a.onClick(at, func() tea.Cmd { a.sortBy(c.order); return nil })
			if t.sorting.order == c.order {
				title = say(accent|bold, c.title+t.sorting.arrow())
			}
		}
		put(at, c, title)
	})
	for i := t.list.top; i < len(t.list.rows) && r.h > 0; i++ {
		row, place := t.list.rows[i], r.cutTop(1)
		if !t.passive {
			t.drawCursor(a, place, i)
		}
		each(place, func(at rect, c *column[T]) { put(at, c, c.cell(row, at.w)) })
	}
}

func (t table[T, K]) drawCursor(a *app, place rect, i int) {
	row := t.list.rows[i]
	place.w++
	if i == t.list.cursor {
		a.fill(place, onSelected)
		a.write(place, say(accent|bold, "▌"))
	}
	if t.marked != nil && t.marked(row) {
		a.write(place, say(accent|badge, "*"))
	}
	again, key := i == t.list.cursor, t.list.keyOf(row)
	a.onClick(place, func() tea.Cmd {
		if t.list.pick(key) && again {
			return a.open()
		}
		return nil
	})
}
