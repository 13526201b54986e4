package tui

// rect is an area of the screen. Its cut methods take a strip off it, as large as there is room for.
type rect struct{ x, y, w, h int }

func (r rect) holds(x, y int) bool { return x >= r.x && x < r.x+r.w && y >= r.y && y < r.y+r.h }

func (r rect) inset(dx, dy int) rect {
	return rect{r.x + dx, r.y + dy, max(r.w-2*dx, 0), max(r.h-2*dy, 0)}
}

// row is the nth row of r, and empty if r has none.
func (r rect) row(n int) rect {
	if n < 0 || n >= r.h {
		return rect{}
	}
	return rect{r.x, r.y + n, r.w, 1}
}

func (r rect) centre(w, h int) rect {
	w, h = min(w, r.w), min(h, r.h)
	return rect{r.x + (r.w-w)/2, r.y + (r.h-h)/2, w, h}
}

func (r *rect) cutTop(n int) rect {
	n = clamp(n, 0, r.h)
	r.y, r.h = r.y+n, r.h-n
	return rect{r.x, r.y - n, r.w, n}
}

func (r *rect) cutBottom(n int) rect {
	n = clamp(n, 0, r.h)
	r.h -= n
	return rect{r.x, r.y + r.h, r.w, n}
}

func (r *rect) cutLeft(n int) rect {
	n = clamp(n, 0, r.w)
	r.x, r.w = r.x+n, r.w-n
	return rect{r.x - n, r.y, n, r.h}
}

func (r *rect) cutRight(n int) rect {
	n = clamp(n, 0, r.w)
	r.w -= n
	return rect{r.x + r.w, r.y, n, r.h}
}

// columns divides r evenly, with a gap between the parts.
func (r rect) columns(n, gap int) []rect {
	parts := make([]rect, n)
	for i := range parts {
		parts[i] = r.cutLeft((r.w - gap*(n-1-i)) / (n - i))
		r.cutLeft(gap)
	}
	return parts
}

// clamp keeps n within low and high; low wins if they cross.
func clamp(n, low, high int) int { return max(min(n, high), low) }
