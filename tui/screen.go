package tui

import (
	"fmt"
	"strings"

	tea "charm.land/bubbletea/v2"
)

// draw makes the frame: header, body and footer, then whatever lies over them.
func (a *app) draw() {
	a.dirty, a.zones = false, a.zones[:0]
	a.reset(a.size.Width, a.size.Height)
	body := a.rect
	status, footer := body.cutTop(1), body.cutBottom(1)
	below := body
	a.drawProblems(&body)
	figures := body
	a.drawFigures(&body)
	switch {
	case a.reader != nil:
		a.drawReader(body)
	case a.page != nil:
		a.drawPage(body)
	default:
		a.drawTab(body)
	}
	if a.feed.stale() {
		a.fade(figures)
	}
	if a.prompt != nil {
		a.fade(below)
	}
	a.drawStatus(status)
	a.drawNotice(below)
	if a.prompt != nil {
		a.zones = a.zones[:0]
		a.drawPrompt(a.rect)
	} else {
		a.drawFooter(footer)
	}
	a.frame = a.render(&a.inks)
}

// drawTab shows the tab's table and, where there is room, a pane about its selected row.
func (a *app) drawTab(r rect) {
	var (
		drawRows, drawPane func(rect)
		rows               int
		position           line
	)
	switch a.tab {
	case sessionsTab, historyTab:
		t := a.sessionTable()
		drawRows, drawPane, rows, position = a.drawSessions, a.drawPreview, len(t.rows), t.position()
	case agentsTab, tenantsTab:
		t := a.groupTable()
		drawRows, drawPane, rows, position = a.drawGroups, a.drawGroup, len(t.rows), t.position()
	case approvalsTab:
		drawRows, drawPane, rows, position = a.drawApprovals, a.drawApproval, len(a.approvals.rows), a.approvals.position()
	case auditTab:
		drawRows, drawPane, rows, position = a.drawAudit, a.drawAuditEntry, len(a.audit.rows), a.audit.position()
	}
	var pane rect
	switch {
	case rows == 0:
	case a.tab == auditTab && r.h >= 14:
		pane = r.cutBottom(7)
	case r.w >= 200 && r.h >= 30:
		pane = r.cutRight(r.w * 38 / 100)
	case r.h >= 14:
		pane = r.cutBottom(min(r.h*54/100, 26))
	case r.h >= 9:
		pane = r.cutBottom(4)
	}
	inside := a.box(r, border)
	a.drawTabs(r.row(0))
	a.caption(r.row(r.h-1), a.tableState(), position)
	if rows == 0 {
		a.drawEmpty(inside)
		return
	}
	drawRows(inside)
	if pane.h > 0 {
		drawPane(pane)
	}
}

func (a *app) drawTabs(edge rect) {
	edge = edge.inset(1, 0)
	name := func(t tab, named bool) line {
		label := fmt.Sprintf(" %d ", t+1)
		if t == a.tab {
			return say(accent|badge|bold, label+t.String()+" ")
		}
		l := say(accent, label)
		if named {
			l = l.add(muted, t.String()+" ")
		}
		if t == approvalsTab && a.fleet.approvals > 0 {
			l = l.add(warn|bold, "◆"+number(a.fleet.approvals)+" ")
		}
		return l
	}
	for t := range tabCount {
		a.link(&edge, name(t, a.w >= 76 && edge.x+edge.w >= 74), func() tea.Cmd { a.show(t); return nil })
	}
}

// tableState says what narrows and orders the table.
func (a *app) tableState() line {
	var l line
	part := func(s style, text string) {
		if len(l) > 0 {
			l = l.add(muted, " · ")
		}
		l = l.add(s, text)
	}
	if a.scoped() {
		part(accent|bold, groupName(a.sessions.scope))
	}
	if text := a.filters[a.tab].String(); text != "" {
		part(accent|bold, "/"+text)
	}
	if n := len(a.marks()); n > 0 {
		part(accent|bold, number(n)+" marked")
	}
	if s := a.sorting(); s != nil && len(a.fleet.Rows) > 0 {
		part(muted, "by "+s.order.String()+" "+s.arrow())
	}
	return l
}

// drawFooter shows the keys that apply, as many as fit. Help and quit always do.
func (a *app) drawFooter(r rect) {
	if a.filtering {
		if r.w >= 60 {
			r.cutRight(a.writeRight(r, append(keyHint("enter", "keep"), keyHint("esc", "clear")...)))
		}
		r.cutLeft(a.write(r, say(accent|bold, " /")))
		a.write(r, a.filters[a.tab].line(&a.canvas, r.w, " name, agent:x, tenant:x, state:paused, !word", true))
		return
	}
	var hints []binding
	for _, b := range a.keys {
		if b.hint != "" && b.useful(a) {
			hints = append(hints, b)
		}
	}
	hintOf := func(b binding) line { return keyHint(b.Help().Key, b.hint) }
	drawAll := func(r rect, hints []binding) {
		for _, b := range hints {
			if a.width(hintOf(b)) > r.w {
				return
			}
			a.link(&r, hintOf(b), func() tea.Cmd { return b.do(a) })
		}
	}
	last := hints[len(hints)-2:]
	if r.w < 72 {
		last = last[:1]
	}
	drawAll(r.cutRight(len(last)*a.width(hintOf(last[0]))), last)
	drawAll(r, hints[:len(hints)-2])
}

func keyHint(key, word string) line {
	return say(accent|bold, " "+key).add(plain, " "+word+" ")
}

// drawEmpty says why there are no rows, and what would bring some.
func (a *app) drawEmpty(r rect) {
	var lines []line
	switch {
	case a.feed.heard.IsZero():
		lines = []line{say(muted, "Waiting for the guard…")}
	case len(a.filters[a.tab].text) > 0 || a.scoped():
		lines = []line{say(plain, "Nothing here matches. ").add(accent|bold, "esc").add(plain, " shows everything.")}
	case a.tab == approvalsTab && a.approvals.trouble != nil:
		lines = a.wrap(bad, "Cannot read the approvals: "+a.approvals.trouble.Error(), r.w-2)
	case a.tab == approvalsTab:
		lines = []line{say(plain, "No tool call is waiting for approval.")}
	case a.tab == auditTab && a.audit.trouble != nil:
		lines = a.wrap(bad, "Cannot read the audit log: "+a.audit.trouble.Error(), r.w-2)
	case a.tab == auditTab && !a.audit.read:
		lines = []line{say(muted, "Reading the audit log…")}
	case a.tab == auditTab:
		lines = []line{say(plain, "Nobody has killed, paused, resumed, granted or approved anything.")}
	case a.tab == historyTab:
		lines = []line{say(plain, "No session has ended yet.")}
	default:
		lines = a.howToConnect()
	}
	width := 0
	for _, l := range lines {
		width = max(width, a.width(l))
	}
	r = r.centre(width, len(lines))
	a.writeLines(&r, lines)
}

func (a *app) howToConnect() []line {
	title := say(bold, "No sessions yet.")
	if ended := a.fleet.sizes[endedShelf]; ended > 0 {
		title = say(bold, "No live sessions.").add(muted, " History (5) has "+number(ended)+".")
	}
	lines := []line{title.add(plain, " Connect an agent in any of these ways:")}
	way := func(name string, commands ...string) {
		if a.h >= 22 {
			lines = append(lines, nil)
		}
		lines = append(lines, say(muted, name))
		for _, command := range commands {
			lines = append(lines, say(accent, "  "+command))
		}
	}
	way("Run it unmodified, with a budget", "reins run --usd 2 -- python agent.py")
	if http := strings.TrimSuffix(a.addresses.HTTP, "/"); http != "" {
		way("Point its model client at the proxy", "OPENAI_BASE_URL="+http+"/s/my-session/openai/v1")
		way("Report each step over HTTP", "curl "+http+"/v1/events \\", `  -d '{"session":"hello","cost_usd":0.02}'`)
	} else {
		way("Ask over NATS at each step", `nats request reins.ask.default '{"session":"hello","cost_usd":0.02}'`)
	}
	way("Or watch a simulated fleet", "reins demo")
	return lines
}
