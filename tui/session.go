package tui

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/reins-guard/reins/model"
)

// sessionPage gives one session the whole screen.
type sessionPage struct{ entry *entry }

func (a *app) drawPreview(r rect) { a.drawSession(r, a.focus(), false) }

func (a *app) drawPage(r rect) { a.drawSession(r, a.page.entry, true) }

// detailOf is the fetched detail of e, or until that arrives just its row.
func (a *app) detailOf(e *entry) *model.Detail {
	if d := a.watch.detail; d != nil && d.Key == e.Key {
		current := *d
		current.Summary = *e.Summary
		return &current
	}
	return &model.Detail{Summary: *e.Summary}
}

// drawSession lays out what fits, in order of worth: why, the curves, the latest steps, limits, and facts.
func (a *app) drawSession(frame rect, e *entry, paged bool) {
	d := a.detailOf(e)
	edge := border
	if d.NeedsPerson() {
		edge = warn
	}
	r := a.box(frame, edge).inset(1, 0)
	a.caption(frame.row(0), say(muted, d.Tenant+"/").add(bold, d.Session).add(muted, " · "+d.Agent), a.standing(e))
	height := r.h
	gap := func(from int) {
		if height >= from {
			r.cutTop(1)
		}
	}

	why := a.why(d, r.w)
	a.writeLines(&r, atMost(why, clamp(r.h/5, 2, 6)))
	if r.h < 4 {
		return
	}
	// On a short page, moving into the steps gives them the room of the facts and limits.
	browsing := paged && height < 26 && a.watch.steps.cursor > 0
	switch facts := a.facts(d, r.w); {
	case browsing:
	case paged && r.h >= 12 || r.h >= 22:
		a.writeLines(&r, atMost(facts, clamp(r.h/5, 2, 8)))
	case r.h >= 12 || len(why) < 2 && d.Task != "":
		a.writeLines(&r, facts[:1])
	}
	beside, across := r.w >= 108, clamp(r.w/36, 1, 3)
	if beside || height >= 24 {
		gap(16)
	}

	gauges, gaugeRows := gaugesOf(d), 0
	if !beside && !browsing && r.h >= 11 {
		gaugeRows = min((len(gauges)+across-1)/across, r.h-8)
	}
	room := r.h - gaugeRows
	if browsing {
		room /= 2
	}
	charts := r.cutTop(chartHeight(room))
	if beside {
		a.drawLimits(charts.cutRight(clamp(r.w*30/100, 34, 50)), gauges)
		charts.cutRight(3)
	}
	a.drawCharts(charts, d)
	gap(24)
	if gaugeRows > 0 {
		a.drawGauges(r.cutTop(gaugeRows), gauges, across)
		gap(24)
	}
	if r.h >= 16 && !browsing && len(d.Curve) > 1 {
		a.drawProgress(r.cutTop(clamp(r.h/3, 5, 8)), d)
		gap(24)
	}
	a.drawSteps(r, paged)
	if paged {
		a.caption(frame.row(frame.h-1), nil, a.watch.stepPosition())
	}
}

// chartHeight leaves at least a row for the latest step.
func chartHeight(room int) int {
	switch {
	case room >= 40:
		return 14
	case room >= 22:
		return 11
	}
	return clamp(room*62/100, min(6, room-1), 9)
}

// standing is the state, and what comes next.
func (a *app) standing(e *entry) line {
	words, ink := rowLook(e.Summary)
	l := say(ink|bold, words)
	switch now := a.fleet.now(); {
	case e.gone:
		return say(muted, "no longer retained")
	case e.State == model.Paused && e.HoldUntil != 0:
		return l.add(warn, " · stops in "+countdown(e.HoldUntil.Sub(now)))
	case e.Obeyed:
		return l.add(good, " · agent obeyed")
	case e.State == model.Killed || e.State == model.Stopped:
		return l.add(muted, " · not confirmed by its agent")
	case e.Ended():
		return l.add(muted, " · ended "+ago(now, e.LastEvent))
	}
	return l
}

// why is the one sentence on the session's state, then the evidence and what an operator must know before acting.
func (a *app) why(d *model.Detail, width int) []line {
	_, ink := rowLook(&d.Summary)
	sentence := d.Why
	switch {
	case d.State == model.Running && d.Approvals > 0 && len(d.Pending) > 0:
		sentence = "Asks to call " + d.Pending[0].Tool + " with " + argsBriefly(d.Pending[0].Args)
	case sentence == "":
		sentence, ink = a.outlook(d), plain
	case d.State == model.Running && !alarming(d.Reason):
		sentence, ink = whySentence(&d.Summary), plain
	default:
		sentence = whySentence(&d.Summary)
	}
	if d.State == model.Running && d.Reason == model.ReasonCost && d.Why != "" {
		sentence = fullStop(sentence) + " " + a.outlook(d) // a share of the budget does not say where the money goes
	}
	if d.Shadow {
		sentence = "Shadow, not enforced. " + sentence
	}
	lines := a.wrap(ink, fullStop(sentence), width)
	if now := a.fleet.now(); d.State == model.Paused && !d.Listening(now) {
		lines = append(lines, a.wrap(muted, deaf(&d.Summary, now), width)...)
	}
	return lines
}

// outlook is the sentence for a session that has tripped nothing.
func (a *app) outlook(d *model.Detail) string {
	switch {
	case d.State == model.Lost:
		return fmt.Sprintf("It went silent %s, after %s and %s.", ago(a.fleet.now(), d.LastEvent), counted(d.Steps, "step"), d.Spent)
	case d.Ended():
		return fmt.Sprintf("It ended (%s) after %s and %s.", cmp.Or(string(d.Outcome), "no outcome given"), counted(d.Steps, "step"), d.Spent)
	case d.State != model.Running:
		return "It is " + string(d.State) + "."
	}
	if d.BurnAt(a.fleet.now()) < model.Cent/20 {
		return fmt.Sprintf("Quiet: %s so far, and last heard %s.", counted(d.Steps, "step"), ago(a.fleet.now(), d.Heard))
	}
	sentence := fmt.Sprintf("Burning %s a minute", d.BurnAt(a.fleet.now()))
	if d.Context >= 50_000 {
		sentence += ", as each step resends " + d.Context.String() + " tokens"
	}
	if d.Unusual > 0 {
		sentence += fmt.Sprintf(", and at %.0f× its agent's usual cost", d.Unusual)
	}
	if d.StepsLeft == model.Off || d.TimeLeft == model.Off {
		return sentence + "."
	}
	return fmt.Sprintf("%s; its budget lasts about %s, or %s.", sentence, counted(int(d.StepsLeft), "more step"), rough(max(d.TimeLeft, model.Second)))
}

// deaf says that nobody may be there to act on a grant or resume.
func deaf(row *model.Summary, now model.Time) string {
	if row.Ended() {
		return "No agent is listening any more: the session has ended."
	}
	return "No agent is listening any more: it was last heard " + ago(now, max(row.Heard, row.LastEvent)) + "."
}

// facts is the task, the labels, and what the guard cannot see or is unsure of. There is at least one line.
func (a *app) facts(d *model.Detail, width int) []line {
	about := slices.DeleteFunc([]string{d.Task, d.Model, "started " + ago(a.fleet.now(), d.Started)}, func(s string) bool { return s == "" })
	lines := []line{say(muted, strings.Join(about, " · "))}
	var labels line
	for _, name := range slices.Sorted(maps.Keys(d.Labels)) {
		labels = labels.add(muted, name+"=").add(accent, d.Labels[name]).add(plain, "  ")
	}
	if a.width(lines[0])+2+a.width(labels) <= width+2 && labels != nil {
		lines[0] = append(lines[0].add(plain, "  "), labels[:len(labels)-1]...)
	} else if labels != nil {
		lines = append(lines, labels[:len(labels)-1])
	}
	for _, caveat := range caveats(d) {
		lines = append(lines, say(warn, "○ ").add(muted, caveat))
	}
	return lines
}

func caveats(d *model.Detail) []string {
	notes := slices.Clone(d.Blind)
	if d.Fallback {
		notes = append(notes, "Its model has no known price, so it is charged the conservative one.")
	}
	if d.Estimated {
		notes = append(notes, "Part of its spend is an estimate that no provider confirmed.")
	}
	return notes
}

// readFacts opens everything that the session's pane may have cut short.
func (a *app) readFacts() {
	e := a.focus()
	if e == nil || a.reader != nil {
		return
	}
	a.reader = &reader{title: e.String(), live: true, about: true, text: func(width int) []line {
		d, now := a.detailOf(e), a.fleet.now()
		s := sheet{canvas: &a.canvas, width: width, lines: append(a.why(d, width), nil)}
		s.item("task", d.Task)
		s.item("agent", d.Agent)
		s.item("parent", d.Parent)
		s.item("model", d.Model)
		s.item("started", stamp(now, d.Started)+", "+ago(now, d.Started))
		s.item("last event", stamp(now, d.LastEvent)+", "+ago(now, d.LastEvent))
		s.item("used", fmt.Sprintf("%s, %s, %s tokens, %s", d.Spent, counted(d.Steps, "step"), d.Tokens, counted(d.ToolCalls, "tool call")))
		if d.Reserved > 0 {
			s.item("reserved", d.Reserved.String())
		}
		s.item("granted", d.Granted.String())
		if t := d.Trip; t != nil {
			s.item("last trip", fmt.Sprintf("%s at step %d, %s: %s", reasonWords(t.Reason), t.Step, stamp(now, t.Time), t.Message))
		}
		if d.Checkpoint {
			s.item("checkpoint", "saved, so its agent can resume after a restart")
		}
		s.item("policy", d.Policy)
		for _, name := range slices.Sorted(maps.Keys(d.Labels)) {
			s.item("label", name+"="+d.Labels[name])
		}
		for _, caveat := range caveats(d) {
			s.item("note", caveat)
		}
		s.lines = append(s.lines, nil)
		for _, g := range gaugesOf(d) {
			s.lines = append(s.lines, g.line(min(width, 60), 12, 14))
		}
		return s.lines
	}}
}
