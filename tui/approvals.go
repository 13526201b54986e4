package tui

import (
	"slices"
	"time"

	tea "charm.land/bubbletea/v2"

	"github.com/reins-guard/reins/model"
)

// refresh is the state of a list that is fetched whole.
type refresh struct {
	outdated, asking, read bool
	fetched                time.Time
	trouble                error
}

// start reports whether to fetch now: no sooner than soonest after a change, and no later than latest.
func (r *refresh) start(now time.Time, soonest, latest time.Duration) bool {
	since := now.Sub(r.fetched)
	if r.asking || since < soonest || !r.outdated && since < latest {
		return false
	}
	r.asking, r.outdated, r.fetched = true, false, now
	return true
}

// finish reports whether the fetch worked.
func (r *refresh) finish(err error) bool {
	r.asking, r.trouble, r.read, r.outdated = false, err, r.read || err == nil, r.outdated || err != nil
	return err == nil
}

// approvalQueue lists the tool calls that wait for a person, oldest first.
type approvalQueue struct {
	list[model.Approval, string]
	refresh
	all []model.Approval
	// laidOut caches the selected call's arguments, which may be long.
	laidOut reader
}

func (a *app) followApprovals() tea.Cmd {
	q := &a.approvals
	if a.tab != approvalsTab || !q.start(a.clock(), busyPoll, 10*time.Second) {
		return nil
	}
	return fetch(a, patience, a.source.Approvals, func(all []model.Approval, err error) tea.Cmd {
		if a.dirty = true; q.finish(err) {
			q.all = all
			q.choose(parseFilter(a.filters[approvalsTab].String()))
		}
		return nil
	})
}

func (q *approvalQueue) choose(terms filter) {
	q.replace(slices.DeleteFunc(slices.Clone(q.all), func(p model.Approval) bool {
		return len(terms) > 0 && !terms.matches(fields(p.Tenant, p.Agent, p.String(), p.Tool, p.ID, string(p.Args)))
	}))
}

func (a *app) drawApprovals(r rect) {
	now := a.fleet.now()
	table[model.Approval, string]{list: &a.approvals.list, columns: []column[model.Approval]{
		{title: "TOOL", width: 12, most: 24, cell: func(p model.Approval, _ int) line {
			if verb := a.pendingOnApproval(p.ID); verb != "" {
				return say(accent|bold, "… "+string(verb))
			}
			return say(warn|bold, "◆ "+p.Tool)
		}},
		{title: "SESSION", width: 10, most: 24, cell: func(p model.Approval, _ int) line { return say(plain, p.Session) }},
		{title: "AGENT", width: 10, most: 16, from: 100, cell: func(p model.Approval, _ int) line { return say(muted, p.Agent) }},
		{title: "TENANT", width: 7, most: 12, from: 110, cell: func(p model.Approval, _ int) line { return say(muted, p.Tenant) }},
		{title: "ASKED", width: 7, right: true, from: 70, cell: func(p model.Approval, _ int) line { return say(muted, ago(now, p.Asked)) }},
		{title: "LEFT", width: 5, right: true, from: 40, cell: func(p model.Approval, _ int) line {
			if p.Expires == 0 || p.Expires == model.Off {
				return say(muted, "-")
			}
			return say(warn, countdown(p.Expires.Sub(now)))
		}},
		{title: "ARGUMENTS", width: 12, most: 40, greedy: true, from: 44, cell: func(p model.Approval, _ int) line {
			return say(muted, argsBriefly(p.Args))
		}},
	}}.draw(a, r)
}

func (a *app) drawApproval(frame rect) {
	p, _ := a.approvals.selected()
	r := a.box(frame, warn).inset(1, 0)
	var expiry line
	if p.Expires != 0 && p.Expires != model.Off {
		expiry = say(warn, "denied in "+countdown(p.Expires.Sub(a.fleet.now())))
	}
	a.caption(frame.row(0), say(muted, p.Tenant+"/").add(bold, p.Session).add(muted, " · "+p.Agent), expiry)
	cache := &a.approvals.laidOut
	if cache.title != p.ID || cache.width != r.w {
		*cache = reader{title: p.ID, width: r.w, lines: a.approvalText(&p, r.w)}
	}
	if e := a.fleet.entries[p.Key]; e != nil && e.Task != "" && r.h > len(cache.lines) {
		a.write(r.cutTop(1), say(muted, e.Task))
	}
	if more := len(cache.lines) - r.h; more > 0 {
		a.caption(frame.row(frame.h-1), say(warn|bold, counted(more, "more line")+": ").add(accent|bold, "enter").add(warn|bold, " shows all"), nil)
	}
	a.writeLines(&r, cache.lines)
}

func (a *app) approvalText(p *model.Approval, width int) []line {
	s := sheet{canvas: &a.canvas, width: width}
	if len(p.Args) == 0 {
		s.sentence(bold, "Asks to call "+p.Tool+" with no arguments.")
		return s.lines
	}
	s.sentence(bold, "Asks to call "+p.Tool+" with exactly:")
	s.block(exactJSON(p.Args))
	return s.lines
}

func (a *app) readApproval(p model.Approval) *reader {
	return &reader{title: p.String(), approval: &p, text: func(width int) []line { return a.approvalText(&p, width) }}
}

// approvalInFocus is the tool call that a and d would decide, if any.
func (a *app) approvalInFocus() *model.Approval {
	switch {
	case a.reader != nil && !a.reader.about:
		return a.reader.approval
	case a.tab == approvalsTab:
		if p, ok := a.approvals.selected(); ok {
			return &p
		}
	case a.focus() != nil && a.focus().Approvals > 0:
		if pending := a.detailOf(a.focus()).Pending; len(pending) > 0 {
			return &pending[0]
		}
	}
	return nil
}
