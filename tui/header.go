package tui

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"

	"github.com/reins-guard/reins/model"
)

// drawStatus is the top row: the connection, the mode and the guard's clock.
func (a *app) drawStatus(r rect) {
	r.cutLeft(a.write(r, say(accent|badge|bold, " reins ")) + 1)
	r.cutLeft(a.write(r, a.connection()) + 2)
	if a.options.Banner != "" {
		r.cutLeft(a.write(r, say(contextInk|badge|bold, " "+a.options.Banner+" ")) + 2)
	}
	if a.options.ReadOnly {
		r.cutLeft(a.write(r, say(muted|badge|bold, " READ-ONLY ")) + 2)
	}
	server := say(muted, strings.TrimPrefix(a.addresses.Server, "nats://"))
	if a.options.Data != "" {
		server = say(muted, "--data "+a.options.Data)
	}
	forms := []line{server, nil}
	if a.options.Hosting {
		forms = slices.Insert(forms, 0, append(say(muted, "hosting the guard · "), server...))
	} else if a.options.Data != "" {
		forms = slices.Insert(forms, 0, append(say(muted, "from another terminal: reins ls "), server...))
	}
	r.cutRight(1)
	// The clock gives way to an address that would otherwise not fit.
	if now, spare := a.fleet.now(), r.w-a.width(server); now != 0 && r.w >= 11 && (spare >= 12 || spare < 0) {
		r.cutRight(a.writeRight(r, say(muted, local(now).Format("15:04 MST"))) + 2)
	}
	a.writeRight(r, a.fitting(r.w, forms...))
}

func (a *app) connection() line {
	f := &a.feed
	switch {
	case f.trouble != nil && f.heard.IsZero():
		return say(bad|badge|bold, " NO GUARD ")
	case f.trouble != nil:
		return say(bad|badge|bold, " STALE "+rough(model.Duration(a.clock().Sub(f.heard)))+" ")
	case f.incoming != nil:
		return say(warn, "○ loading "+counted(f.loaded, "session"))
	case f.heard.IsZero():
		return say(warn, "○ connecting")
	}
	return say(good, "● live")
}

// drawProblems takes rows from r for whatever is wrong with the connection or the guard.
func (a *app) drawProblems(r *rect) {
	problems := a.fleet.Fleet.Problems
	if err := a.feed.trouble; err != nil {
		cause := err.Error()
		if errors.Is(err, context.DeadlineExceeded) {
			cause = "the guard does not answer"
		}
		problems = []string{fmt.Sprintf("Reconnecting, try %d: %s", a.feed.retries, cause)}
	}
	var lines []line
	for _, problem := range problems {
		lines = append(lines, a.wrap(bad|bold, "▲ "+problem, r.w-2)...)
	}
	strip := r.cutTop(min(len(lines), max(r.h/10, 1))).inset(1, 0)
	a.writeLines(&strip, atMost(lines, strip.h))
}

// drawFigures takes rows from r for the fleet's burn, spend and counts: more in a taller window.
func (a *app) drawFigures(r *rect) {
	switch {
	case a.feed.heard.IsZero() || a.h < 8:
	case a.h >= 32 && a.w >= 110:
		a.drawTiles(r.cutTop(5))
	case a.h >= 20 && a.page == nil && a.reader == nil:
		a.drawMoney(r.cutTop(1).inset(1, 0), true)
		a.drawCounts(r.cutTop(1).inset(1, 0))
	default:
		a.drawMoney(r.cutTop(1).inset(1, 0), false)
	}
}

func (a *app) drawMoney(r rect, withBurner bool) {
	f := &a.fleet.Fleet
	r.cutLeft(a.write(r, say(muted, "burn ").add(costInk|bold, f.Burn.String()).add(muted, "/min ")))
	if r.w >= 44 {
		a.drawBurnCurve(r.cutLeft(clamp(r.w-54, 8, 30)))
		r.cutLeft(1)
	}
	r.cutLeft(a.write(r, say(muted, " today ").add(bold, f.SpentToday.String())) + 2)
	if withBurner {
		a.drawBurner(r, true)
	} else {
		a.drawNeed(r.cutRight(a.width(a.need(r.w))))
	}
}

// drawBurnCurve leaves out the time before anything was spent, and returns the span and the peak that it shows.
func (a *app) drawBurnCurve(r rect) (span model.Duration, peak model.Money) {
	curve := a.fleet.Fleet.BurnCurve
	if first := slices.IndexFunc(curve, func(m model.Money) bool { return m > 0 }); first > 0 {
		curve = curve[clamp(first, 0, len(curve)-6):]
	}
	values := make([]float64, len(curve))
	for i, burn := range curve {
		values[i], peak = float64(burn), max(peak, burn)
	}
	a.rule(r.row(r.h-1), "▁", border)
	a.area(r, model.Resample(values, r.w), float64(peak)*1.1, 0, costInk)
	return model.Duration(len(curve)) * model.BurnSlot, peak
}

func (a *app) need(width int) line {
	n := a.fleet.needy
	if n == 0 && a.feed.stale() {
		return nil // old numbers cannot give the all-clear
	}
	if n == 0 {
		return a.fitting(width, say(good, "✓ nothing needs a person"), say(good, "✓ all well"), nil)
	}
	verb := " need"
	if n == 1 {
		verb = " needs"
	}
	return a.fitting(width, say(warn|badge|bold, " "+number(n)+verb+" a person "), say(warn|badge|bold, " ‖ "+number(n)+" "))
}

func (a *app) drawNeed(r rect) {
	a.link(&r, a.need(r.w), func() tea.Cmd { a.nextNeed(); return nil })
}

func (a *app) drawCounts(r rect) {
	var full, short, least line
	for _, state := range model.States() {
		n := a.fleet.states[state]
		if n == 0 && state != model.Running {
			continue
		}
		sign, ink := stateLook(state)
		full = full.add(ink, sign+" ").add(bold, number(n)).add(muted, " "+string(state)+"  ")
		short = short.add(ink, model.Count(n).String()).add(muted, " "+string(state)+"  ")
		least = least.add(ink, sign+" ").add(bold, model.Count(n).String()+"  ")
	}
	a.drawNeed(r.cutRight(a.width(a.need(max(r.w-a.width(short), 21)))))
	a.write(r, a.fitting(r.w, full, short, least))
}

func (a *app) drawBurner(r rect, right bool) {
	e := a.burner
	if e == nil || r.w < 20 {
		return
	}
	label, rate := say(accent|bold, "b").add(muted, " top burner "), say(costInk, " "+brief(e.BurnAt(a.fleet.now()))).add(muted, "/min")
	name := say(plain, e.Session)
	if a.width(label)+a.width(name)+a.width(rate) > r.w {
		label = say(accent|bold, "b").add(muted, " top ")
	}
	if right {
		r = r.cutRight(a.width(label) + a.width(name) + a.width(rate))
	}
	a.onClick(r, func() tea.Cmd { a.toBurner(); return nil })
	r.cutLeft(a.write(r, label))
	r.cutLeft(a.write(rect{r.x, r.y, r.w - a.width(rate), r.h}, name))
	a.write(r, rate)
}

// drawTiles is the header of a large window.
func (a *app) drawTiles(r rect) {
	f := &a.fleet.Fleet
	fleetBox := r.cutRight(clamp(r.w*38/100, 54, 200))
	inside := a.box(r, border).inset(1, 0)
	figures := inside.cutLeft(22)
	a.writeLines(&figures, []line{
		say(costInk|bold, f.Burn.String()).add(muted, " a minute"),
		say(plain, model.USD(f.Burn.Dollars()*60).String()).add(muted, " an hour"),
		say(bold, f.SpentToday.String()).add(muted, " spent today"),
	})
	span, peak := a.drawBurnCurve(inside)
	a.caption(r.row(0), say(bold, "Burn"), say(muted, fmt.Sprintf("last %s · peak %s/min", rough(span+model.BurnSlot), max(peak, f.Burn))))

	inside = a.box(fleetBox, border).inset(1, 0)
	a.caption(fleetBox.row(0), say(bold, "Fleet"), nil)
	if edge := fleetBox.row(0).inset(2, 0); a.fleet.needy > 0 {
		a.drawNeed(edge.cutRight(a.width(a.need(edge.w))))
	} else {
		a.caption(fleetBox.row(0), nil, a.need(edge.w))
	}
	a.drawBurner(inside.cutBottom(1), false)
	grid := rect{inside.x, inside.y, min(inside.w, 66), inside.h}.columns(3, 1)
	for i, state := range model.States() {
		sign, ink := stateLook(state)
		count := bold
		if a.fleet.states[state] == 0 {
			ink, count = muted, muted
		}
		a.write(grid[i%3].row(i/3), say(ink, sign+" ").add(count, number(a.fleet.states[state])).add(muted, " "+string(state)))
	}
}
