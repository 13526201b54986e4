package tui

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/reins-guard/reins/model"
)

// groupTable lists the roll-ups by agent, or by tenant.
type groupTable struct {
	list[model.RollUp, model.GroupKey]
	byAgent bool
	sorting sorting
	all     []model.RollUp
}

func newGroupTable(byAgent bool) groupTable {
	t := groupTable{byAgent: byAgent, sorting: sortingOf(byUrgency, byBurn, bySpend, byToolCalls, byFailures, byGrowth, byName)}
	t.keyOf = func(up model.RollUp) model.GroupKey { return up.GroupKey }
	return t
}

func (t *groupTable) sort(f *fleet) {
	t.all = f.rollUps(t.byAgent)
	t.sorting.sortGroups(t.all)
}

func (t *groupTable) choose(terms filter) {
	t.replace(slices.DeleteFunc(slices.Clone(t.all), func(up model.RollUp) bool {
		words, _ := groupLook(up.Group, up.Live)
		return !terms.matches(fields(up.Tenant, up.Agent, words))
	}))
}

func groupLook(g model.Group, live int) (string, style) {
	switch {
	case g.Paused:
		return "‖ paused", warn | bold
	case g.Spent >= g.Cap:
		return "■ at cap", bad | bold
	case live == 0:
		return "○ idle", muted
	}
	return "● active", good
}

// failureInk warns once a tenth of tool calls fail straight after another failure.
func failureInk(rate float64) style {
	switch {
	case rate >= 0.25:
		return bad | bold
	case rate >= 0.1:
		return warn
	}
	return plain
}

func (a *app) drawGroups(r rect) {
	t := a.groupTable()
	type col = column[model.RollUp]
	// Pauses and caps are read from the mirror, so that they show before the next sort.
	current := func(up model.RollUp) model.Group { return cmp.Or(a.fleet.Groups[up.GroupKey], up.Group) }
	names, spent := []col{{title: "TENANT", width: 8, most: 30, order: byName, cell: func(up model.RollUp, _ int) line { return say(plain, up.Tenant) }}}, "TODAY"
	capFrom := 72
	if t.byAgent {
		capFrom = 90
		names, spent = []col{
			{title: "AGENT", width: 9, most: 26, order: byName, cell: func(up model.RollUp, _ int) line { return say(plain, up.Agent) }},
			{title: "TENANT", width: 6, most: 16, from: 50, cell: func(up model.RollUp, _ int) line { return say(muted, up.Tenant) }},
		}, "HOUR"
	}
	signs := [3]col{{title: "TOOLS", width: 6}, {title: "REFAIL", width: 7}, {title: "GROWTH", width: 7}}
	if r.w >= 112 {
		signs = [3]col{{title: "AVG TOOLS", width: 10}, {title: "FAIL AGAIN", width: 11}, {title: "TOKENS/STEP", width: 12}}
	}
	columns := slices.Concat([]col{{title: "STATE", width: 8, order: byUrgency, cell: func(up model.RollUp, _ int) line {
		if verb := a.pendingOnGroup(up.GroupKey); verb != "" {
			return say(accent|bold, "… "+string(verb))
		}
		words, ink := groupLook(current(up), up.Live)
		return say(ink, words)
	}}}, names, []col{
		{title: "LIVE", width: 4, right: true, cell: func(up model.RollUp, _ int) line { return say(plain, model.Count(up.Live).String()) }},
		{title: "NEED", width: 4, right: true, from: 40, cell: func(up model.RollUp, _ int) line {
			if up.NeedPerson == 0 {
				return say(muted, "-")
			}
			return say(warn|bold, model.Count(up.NeedPerson).String())
		}},
		{title: "$/MIN", width: 6, right: true, order: byBurn, cell: func(up model.RollUp, _ int) line { return burnCell(up.Burn) }},
		{title: spent, width: 6, right: true, from: 48, order: bySpend, cell: func(up model.RollUp, _ int) line {
			return say(heat(share(up.Spent, up.Cap), plain), brief(current(up).Spent))
		}},
		{title: "/CAP", width: 6, joined: true, from: capFrom, cell: func(up model.RollUp, _ int) line { return say(muted, "/"+round(current(up).Cap)) }},
		{width: 10, from: 104, cell: func(up model.RollUp, width int) line {
			if up.Cap == model.Off {
				return nil
			}
			return meter(share(current(up).Spent, current(up).Cap), width, costInk)
		}},
		{title: signs[0].title, width: signs[0].width, right: true, from: 72, order: byToolCalls, cell: func(up model.RollUp, _ int) line {
			return say(plain, fmt.Sprintf("%.1f", up.ToolCalls))
		}},
		{title: signs[1].title, width: signs[1].width, right: true, from: 72, order: byFailures, cell: func(up model.RollUp, _ int) line {
			return say(failureInk(up.RepeatFailures), percent(up.RepeatFailures))
		}},
		{title: signs[2].title, width: signs[2].width, right: true, from: 72, order: byGrowth, cell: func(up model.RollUp, _ int) line {
			return say(contextInk, signed(model.Count(up.Growth)))
		}},
	})
	table[model.RollUp, model.GroupKey]{list: &t.list, columns: columns, sorting: &t.sorting}.draw(a, r)
}

// drawGroup spells out the selected group's early signs, above the first of its sessions.
func (a *app) drawGroup(frame rect) {
	up, _ := a.groupTable().selected()
	group := cmp.Or(a.fleet.Groups[up.GroupKey], up.Group)
	words, ink := groupLook(group, up.Live)
	if group.Paused {
		words += " · new sessions are held too"
	}
	r := a.box(frame, border).inset(1, 0)
	a.caption(frame.row(0), say(bold, groupName(up.GroupKey)), say(ink, words))
	figure := func(ink style, value, meaning string) line {
		return say(ink|bold, fmt.Sprintf("%8s ", value)).add(muted, meaning)
	}
	spent := figure(costInk, brief(group.Spent), "spent "+capWindow(up.GroupKey)+", with no cap")
	if group.Cap != model.Off {
		spent = figure(costInk, brief(group.Spent), "spent "+capWindow(up.GroupKey)+", of "+group.Cap.String()+"  ")
		spent = append(spent, meter(share(group.Spent, group.Cap), min(r.w-a.width(spent), 30), costInk)...)
	}
	a.writeLines(&r, []line{
		spent,
		figure(plain, fmt.Sprintf("%.1f", up.ToolCalls), "tool calls in the average live session"),
		figure(failureInk(up.RepeatFailures), percent(up.RepeatFailures), "of tool calls fail straight after another failure"),
		figure(contextInk, signed(model.Count(up.Growth)), "tokens of context added in the average step"),
	})
	if r.h > 6 {
		r.cutTop(1)
	}
	members := newSessionTable(liveShelf, byUrgency)
	members.flat = true
	for _, e := range a.fleet.shelves[liveShelf] {
		if len(members.rows) < r.h && inGroup(e.Summary, up.GroupKey) && !e.Ended() {
			members.rows = append(members.rows, e)
		}
	}
	if r.h > 1 && len(members.rows) > 0 {
		r.x, r.w = r.x-1, r.w+2
		table[*entry, model.Key]{list: &members.list, columns: a.liveColumns(&members), passive: true}.draw(a, r)
	}
}
