package tui

import (
	"slices"

	tea "charm.land/bubbletea/v2"
)

// zone is a part of the last frame that answers a click. It acts on what was drawn there, whatever has moved since.
type zone struct {
	rect
	do func() tea.Cmd
}

func (a *app) onClick(r rect, do func() tea.Cmd) { a.zones = append(a.zones, zone{r, do}) }

// link writes l at the left of r, takes that space off r, and makes it answer a click.
func (a *app) link(r *rect, l line, do func() tea.Cmd) {
	a.onClick(r.cutLeft(a.write(*r, l)), do)
}

func (a *app) click(at tea.Mouse) tea.Cmd {
	if at.Button != tea.MouseLeft {
		return nil
	}
	a.dismissNotice()
	for _, z := range slices.Backward(a.zones) {
		if z.holds(at.X, at.Y) {
			a.filtering = false
			return z.do()
		}
	}
	return nil
}

func (a *app) wheel(at tea.Mouse) {
	switch {
	case a.prompt != nil:
	case at.Button == tea.MouseWheelUp:
		a.cursor().move(-1)
	case at.Button == tea.MouseWheelDown:
		a.cursor().move(1)
	}
}
