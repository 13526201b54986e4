package tui

import (
	"slices"
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"

	"github.com/reins-guard/reins/model"
)

// auditLog lists what operators did, the latest first.
type auditLog struct {
	list[*model.AuditEntry, uint64]
	refresh
	all []model.AuditEntry
}

func (a *app) followAudit() tea.Cmd {
	log := &a.audit
	if a.tab != auditTab || !log.start(a.clock(), 2*time.Second, 15*time.Second) {
		return nil
	}
	return fetch(a, 3*patience, a.source.Audit, func(all []model.AuditEntry, err error) tea.Cmd {
		if a.dirty = true; log.finish(err) {
			latest := log.cursor == 0
			log.all = all
			log.choose(parseFilter(a.filters[auditTab].String()))
			if latest {
				log.cursor = 0
			}
		}
		return nil
	})
}

func (l *auditLog) choose(terms filter) {
	rows := make([]*model.AuditEntry, 0, len(l.all))
	for i := range slices.Backward(l.all) {
		e := &l.all[i]
		if len(terms) == 0 || terms.matches(fields(e.Tenant, e.Agent, string(e.Verb), e.By, e.Why, e.Result, e.Approval, sessionNames(e.Sessions))) {
			rows = append(rows, e)
		}
	}
	l.replace(rows)
}

// keyName is a session's name; a key without a tenant is as someone typed it.
func keyName(key model.Key) string {
	if key.Tenant == "" {
		return key.Session
	}
	return key.String()
}

func sessionNames(keys []model.Key) string {
	names := make([]string, len(keys))
	for i, key := range keys {
		names[i] = keyName(key)
	}
	return strings.Join(names, ", ")
}

// targetName says what a command acts on.
func targetName(c *model.Command) string {
	switch {
	case len(c.Sessions) == 1:
		return keyName(c.Sessions[0])
	case len(c.Sessions) > 1:
		return counted(len(c.Sessions), "session")
	case c.Approval != "":
		return "call " + c.Approval
	case c.Tenant == "":
		return "agent " + c.Agent
	}
	return groupName(model.GroupKey{Tenant: c.Tenant, Agent: c.Agent})
}

func verbInk(verb model.Verb) style {
	switch verb {
	case model.VerbKill, model.VerbDeny:
		return bad
	case model.VerbPause:
		return warn
	case model.VerbGrant, model.VerbResume, model.VerbApprove:
		return good
	}
	return accent
}

func (a *app) drawAudit(r rect) {
	type entry = *model.AuditEntry
	now, when := a.fleet.now(), 8
	if n := len(a.audit.rows); n > 0 && len(stamp(now, a.audit.rows[n-1].Time)) > when {
		when = 12
	}
	table[entry, uint64]{list: &a.audit.list, columns: []column[entry]{
		{title: "WHEN", width: when, cell: func(e entry, _ int) line { return say(muted, stamp(now, e.Time)) }},
		{title: "WHO", width: 4, most: 20, from: 44, cell: func(e entry, _ int) line { return say(plain, e.By) }},
		{title: "DID", width: 7, most: 20, cell: func(e entry, _ int) line {
			return say(verbInk(e.Verb)|bold, string(e.Verb)).add(plain, " "+e.Grant.String())
		}},
		{title: "TO", width: 12, most: 44, cell: func(e entry, _ int) line { return say(plain, targetName(&e.Command)) }},
		{title: "WHY", width: 10, most: 60, greedy: r.w < 152, from: 56, cell: func(e entry, _ int) line { return say(muted, e.Why) }},
		{title: "RESULT", width: 20, greedy: true, from: 150, cell: func(e entry, _ int) line { return say(muted, e.Result) }},
	}}.draw(a, r)
}

func (a *app) drawAuditEntry(frame rect) {
	e, _ := a.audit.selected()
	r := a.box(frame, border).inset(1, 0)
	a.caption(frame.row(0), say(verbInk(e.Verb)|bold, string(e.Verb)).add(bold, " "+targetName(&e.Command)), nil)
	glance := *e
	glance.Sessions = glance.Sessions[:min(len(e.Sessions), 100)]
	a.writeLines(&r, atMost(a.auditText(&glance, r.w), r.h))
}

func (a *app) auditText(e *model.AuditEntry, width int) []line {
	s := sheet{canvas: &a.canvas, width: width}
	s.item("who", e.By+", "+local(e.Time).Format("2006-01-02 15:04:05 MST"))
	s.item("why", e.Why)
	s.item("result", e.Result)
	s.item("hint", e.Hint)
	s.item("granted", e.Grant.String())
	if len(e.Sessions) > 1 {
		s.item("sessions", sessionNames(e.Sessions))
	}
	return s.lines
}
