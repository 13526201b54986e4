package tui

import (
	"strconv"

	"github.com/reins-guard/reins/model"
)

// sessionTable lists the live sessions, or the ended ones.
type sessionTable struct {
	list[*entry, model.Key]
	shelf   int
	sorting sorting
	flat    bool
	marks   map[model.Key]bool
	// scope narrows it to the agent or tenant that was opened on the tab from.
	scope model.GroupKey
	from  tab
}

func newSessionTable(shelf int, orders ...order) sessionTable {
	t := sessionTable{shelf: shelf, sorting: sortingOf(orders...), flat: shelf == endedShelf, marks: map[model.Key]bool{}}
	t.keyOf = func(e *entry) model.Key { return e.Key }
	return t
}

// held is the selected session, which stays listed after it ends so that the operator sees how it did.
func (t *sessionTable) held(f *fleet) *entry {
	if e, ok := t.selected(); ok {
		return f.entries[e.Key]
	}
	return nil
}

func (t *sessionTable) sort(f *fleet) {
	held := t.held(f)
	f.tidy(t.shelf, held)
	if held != nil {
		f.shelve(held, t.shelf)
	}
	f.sort(t.shelf, &t.sorting, held)
}

func (t *sessionTable) choose(f *fleet, terms filter) {
	shelf := f.shelves[t.shelf]
	rows := make([]*entry, 0, len(shelf))
	for _, e := range shelf {
		if (t.scope == model.GroupKey{} || inGroup(e.Summary, t.scope)) && terms.matchesSession(e) {
			rows = append(rows, e)
		}
	}
	if !t.flat {
		rows = f.nest(rows)
	}
	t.replace(rows)
}

// lead keeps what matters most selected and in sight, on a screen that nobody has touched yet.
func (t *sessionTable) lead() {
	e, ok := t.selected()
	if !ok {
		return
	}
	for i, row := range t.rows[:min(len(t.rows), max(t.height, 1))] {
		if row.NeedsPerson() && !e.NeedsPerson() {
			t.cursor = i
			return
		}
	}
	if t.cursor >= t.height || e.Ended() {
		t.cursor = 0
		if t.rows[0].Ended() {
			t.move(1)
		}
	}
}

func (a *app) drawSessions(r rect) {
	t := a.sessionTable()
	columns := a.liveColumns(t)
	if t.shelf == endedShelf {
		columns = a.historyColumns(t)
	}
	table[*entry, model.Key]{
		list: &t.list, columns: columns, sorting: &t.sorting, marked: func(e *entry) bool { return t.marks[e.Key] },
	}.draw(a, r)
}

func (a *app) liveColumns(t *sessionTable) []column[*entry] {
	now := a.fleet.now()
	return []column[*entry]{
		{title: "STATE", width: 9, order: byUrgency, cell: a.stateCell},
		{title: "SESSION", width: 9, most: 40, order: byName, cell: a.nameCell(t)},
		{title: "AGENT", width: 5, most: 20, from: 104, cell: func(e *entry, _ int) line { return say(muted, e.Agent) }},
		{title: "TENANT", width: 6, most: 14, from: 150, cell: func(e *entry, _ int) line { return say(muted, e.Tenant) }},
		{title: "SPENT", width: 6, right: true, from: 25, order: bySpend, cell: spentCell},
		{title: "/CAP", width: 6, joined: true, from: 60, order: byBudget, cell: func(e *entry, _ int) line { return say(muted, "/"+round(e.Budget)) }},
		{width: 6, from: 112, order: byBudget, cell: budgetMeter},
		{title: "$/MIN", width: 6, right: true, from: 33, order: byBurn, cell: func(e *entry, _ int) line { return burnCell(e.BurnAt(now)) }},
		{title: "TREND", width: 8, from: 88, cell: sparkCell},
		{title: "CTX", width: 5, right: true, from: 70, order: byContext, cell: contextCell},
		{title: "+/STEP", width: 6, most: 7, right: true, from: 70, order: byGrowth, cell: growthCell},
		{title: "STEPS", width: 6, right: true, from: 170, order: bySteps, cell: stepsCell},
		{title: "LEFT", width: 5, right: true, from: 52, order: byTimeLeft, cell: func(e *entry, _ int) line { return leftCell(e.Summary, now) }},
		{title: "ALERT", wideTitle: "ALERT OR TASK", wideFrom: taskFrom, width: 8, most: 14, greedy: true, from: 42, cell: alertCell},
	}
}

func (a *app) historyColumns(t *sessionTable) []column[*entry] {
	now := a.fleet.now()
	return []column[*entry]{
		{title: "STATE", width: 9, cell: a.stateCell},
		{title: "SESSION", width: 9, most: 40, order: byName, cell: a.nameCell(t)},
		{title: "AGENT", width: 5, most: 20, from: 90, cell: func(e *entry, _ int) line { return say(muted, e.Agent) }},
		{title: "TENANT", width: 6, most: 14, from: 110, cell: func(e *entry, _ int) line { return say(muted, e.Tenant) }},
		{title: "SPENT", width: 6, right: true, from: 25, order: bySpend, cell: spentCell},
		{title: "STEPS", width: 6, right: true, from: 60, order: bySteps, cell: stepsCell},
		{title: "TOOK", width: 4, right: true, from: 70, cell: func(e *entry, _ int) line { return say(muted, rough(e.LastEvent.Sub(e.Started))) }},
		{title: "ENDED", width: 8, right: true, from: 50, order: byLatest, cell: func(e *entry, _ int) line { return say(muted, ago(now, e.LastEvent)) }},
		{title: "REASON", width: 10, most: 14, greedy: true, from: 38, cell: func(e *entry, width int) line {
			l := alert(e.Summary, width)
			if e.State == model.Lost && e.Reason == "" {
				l = say(muted, "went silent")
			}
			if e.TripReason != "" && e.TripReason != e.Reason {
				l = l.add(warn, " (tripped: "+reasonWords(e.TripReason)+")")
			}
			return l
		}},
	}
}

func (a *app) stateCell(e *entry, _ int) line {
	if verb := a.pendingOn(e.Summary); verb != "" {
		return say(accent|bold, "… "+string(verb))
	}
	words, ink := rowLook(e.Summary)
	return say(ink, words)
}

func (a *app) nameCell(t *sessionTable) func(*entry, int) line {
	return func(e *entry, width int) line {
		ink, guide := plain, say(muted, e.guide)
		if e.NeedsPerson() {
			ink = bold
		}
		if t.flat {
			guide = nil
		}
		return guide.add(ink, a.elide(e.Session, width-a.width(guide)))
	}
}

// taskFrom is the narrowest alert column that shows the task of a session with no alert.
const taskFrom = 22

func alertCell(e *entry, width int) line {
	if l := alert(e.Summary, width); l != nil || width < taskFrom {
		return l
	}
	return say(muted, head(e.Task))
}

func spentCell(e *entry, _ int) line {
	return say(heat(share(e.Spent, e.Budget), plain), brief(e.Spent))
}

func stepsCell(e *entry, _ int) line { return say(plain, strconv.Itoa(e.Steps)) }

func budgetMeter(e *entry, width int) line {
	if e.Budget == model.Off {
		return nil
	}
	return meter(share(e.Spent, e.Budget), width, costInk)
}

func burnCell(burn model.Money) line {
	if burn < model.Cent/20 {
		return say(muted, "-")
	}
	return say(plain, brief(burn))
}

func sparkCell(e *entry, width int) line {
	if e.State != model.Running {
		return say(muted|wash, sparkline(e.Spark, width))
	}
	return say(costInk|wash, sparkline(e.Spark, width))
}

func contextCell(e *entry, _ int) line {
	if e.Context == 0 {
		return say(muted, "-")
	}
	return say(heat(share(e.Context, e.Window), plain), e.Context.String())
}

func growthCell(e *entry, _ int) line {
	if e.Growth == 0 {
		return say(muted, "-")
	}
	return say(contextInk, signed(e.Growth))
}

// leftCell counts down a hold, or forecasts the time to the cap.
func leftCell(row *model.Summary, now model.Time) line {
	switch left := row.TimeLeftAt(now); {
	case left == model.Off:
		return say(muted, "-")
	case row.State == model.Paused:
		return say(warn, countdown(left))
	case left < model.Minute:
		return say(bad, "~"+rough(max(left, model.Second)))
	case left >= 100*model.Day:
		return say(muted, ">99d")
	default:
		return say(muted, "~"+rough(left))
	}
}
