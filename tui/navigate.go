package tui

import (
	"slices"

	tea "charm.land/bubbletea/v2"

	"github.com/reins-guard/reins/model"
)

// cursor is the list that the movement keys act on.
func (a *app) cursor() cursorOf {
	switch {
	case a.reader != nil:
		return a.reader
	case a.page != nil:
		return &a.watch.steps
	case a.sessionTable() != nil:
		return a.sessionTable()
	case a.groupTable() != nil:
		return a.groupTable()
	case a.tab == approvalsTab:
		return &a.approvals
	}
	return &a.audit
}

func (a *app) show(t tab) {
	a.tab, a.page, a.reader, a.filtering = t, nil, nil, false
	a.arrange()
}

func (a *app) canOpen() bool {
	switch {
	case a.reader != nil:
		return false
	case a.page != nil:
		return len(a.watch.steps.rows) > 0
	case a.groupTable() != nil:
		return len(a.groupTable().rows) > 0
	case a.tab == approvalsTab:
		return len(a.approvals.rows) > 0
	case a.tab == auditTab:
		return len(a.audit.rows) > 0
	}
	return a.focus() != nil
}

func (a *app) open() tea.Cmd {
	switch {
	case !a.canOpen():
	case a.page != nil:
		row, _ := a.watch.steps.selected()
		a.reader = a.readStep(row.step)
	case a.groupTable() != nil:
		group, _ := a.groupTable().selected()
		a.sessions.scope, a.sessions.from, a.filters[sessionsTab] = group.GroupKey, a.tab, field{}
		a.show(sessionsTab)
		a.sessions.cursor = 0
	case a.tab == approvalsTab:
		approval, _ := a.approvals.selected()
		a.reader = a.readApproval(approval)
	case a.tab == auditTab:
		entry, _ := a.audit.selected()
		a.reader = &reader{title: "Audit entry", text: func(width int) []line { return a.auditText(entry, width) }}
	default:
		a.page = &sessionPage{a.focus()}
	}
	return nil
}

func (a *app) canGoBack() bool {
	return a.reader != nil || a.page != nil || len(a.filters[a.tab].text) > 0 || len(a.marks()) > 0 || a.tab != sessionsTab || a.scoped()
}

func (a *app) scoped() bool { return a.tab == sessionsTab && a.sessions.scope != model.GroupKey{} }

func (a *app) back() {
	switch {
	case a.reader != nil:
		a.reader = nil
	case a.page != nil:
		a.page, a.watch.steps.cursor = nil, 0
	case len(a.filters[a.tab].text) > 0:
		a.filters[a.tab] = field{}
		a.refilter()
	case len(a.marks()) > 0:
		clear(a.marks())
	case a.scoped():
		a.sessions.scope = model.GroupKey{}
		a.show(a.sessions.from)
	default:
		a.show(sessionsTab)
	}
}

func (a *app) startFilter() { a.page, a.reader, a.filtering = nil, nil, true }

// reveal selects a live session, lifting a filter that hides it. An open session page turns to it.
func (a *app) reveal(e *entry) {
	paged := a.page != nil
	a.show(sessionsTab)
	if !a.sessions.pick(e.Key) {
		a.filters[sessionsTab], a.sessions.scope = field{}, model.GroupKey{}
		a.refilter()
		a.sessions.pick(e.Key)
	}
	if paged {
		a.page = &sessionPage{e}
	}
}

// nextNeed goes round the sessions that need a person: those shown, or else those that a filter hides.
func (a *app) nextNeed() {
	if a.fleet.needy == 0 {
		a.tell(muted, "Nothing needs a person.")
		return
	}
	paged, elsewhere := a.page != nil, a.tab != sessionsTab
	a.show(sessionsTab)
	rows, from := a.sessions.rows, a.sessions.cursor+1
	if elsewhere || len(rows) == 0 {
		from = 0
	}
	round := slices.Concat(rows[from:], rows[:from], a.fleet.shelves[liveShelf])
	if at := slices.IndexFunc(round, func(e *entry) bool { return e.NeedsPerson() && !e.gone }); at >= 0 {
		if paged {
			a.page = &sessionPage{round[at]}
		}
		a.reveal(round[at])
	}
}

func (a *app) toBurner() {
	if top := a.fleet.topBurner(); top != nil {
		a.reveal(top)
	} else {
		a.tell(muted, "Nothing is spending.")
	}
}

// sorting is the tab's order, if it can be changed.
func (a *app) sorting() *sorting {
	if t := a.sessionTable(); t != nil {
		return &t.sorting
	}
	if t := a.groupTable(); t != nil {
		return &t.sorting
	}
	return nil
}

// sortBy changes the order or, given the same one, reverses it.
func (a *app) sortBy(o order) {
	s := a.sorting()
	s.order, s.reversed = o, o == s.order && !s.reversed
	a.arrange()
}

func (a *app) nextSort() {
	if s := a.sorting(); s != nil {
		a.sortBy(s.next())
	}
}

func (a *app) reverseSort() {
	if s := a.sorting(); s != nil {
		a.sortBy(s.order)
	}
}

func (a *app) toggleTree() {
	if a.tab == sessionsTab {
		a.sessions.flat = !a.sessions.flat
		a.refilter()
	}
}

// marks is the tab's marked sessions.
func (a *app) marks() map[model.Key]bool {
	if t := a.sessionTable(); t != nil && a.page == nil {
		return t.marks
	}
	return nil
}

func (a *app) toggleMark() {
	marks, e := a.marks(), a.focus()
	if marks == nil || e == nil || a.reader != nil {
		return
	}
	if marks[e.Key] {
		delete(marks, e.Key)
	} else {
		marks[e.Key] = true
	}
	a.cursor().move(1)
}

func (a *app) markAll() {
	marks := a.marks()
	if marks == nil || len(marks) > 0 {
		clear(marks)
		return
	}
	for _, e := range a.sessionTable().rows {
		marks[e.Key] = true
	}
}
