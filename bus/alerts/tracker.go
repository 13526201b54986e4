package alerts

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/reins-guard/reins/model"
)

const (
	// gather is how long a first trip waits for others to share its page.
	gather = 5 * model.Second
	// quiet is how long an alert stays open after its latest trip, so that it does not flap.
	quiet = model.Minute
	// update is the least time between two messages on an open alert.
	update = 15 * model.Minute
	// maxOpen bounds the pages of a fleet that names a new agent for each session.
	maxOpen = 20
)

// tracker turns changes into alerts. It is pure: its clock is the guard's, read from the changes.
type tracker struct {
	// mirror holds only the rows that have tripped or asked for approval.
	mirror model.Mirror
	// before is the mirror's rows from before a reset, until the reset is complete.
	before map[model.Key]*model.Summary
	// Trips from before since are history, unless their sessions still wait.
	since model.Time
	open  map[cause]*incident
}

type cause struct {
	agent  string
	reason model.Reason
}

type incident struct {
	sessions map[model.Key]bool
	// count also has the sessions that retention has removed.
	count           int
	started, latest model.Time
	// sent is the time of the last message, and news whether anything has tripped since.
	sent model.Time
	news bool
}

func waits(row *model.Summary, reason model.Reason) bool {
	if reason == model.ReasonApproval {
		return row.Approvals > 0
	}
	return row.State == model.Paused && row.Reason == reason
}

func (t *tracker) observe(c model.Changes) {
	now := c.Fleet.Now
	if t.open == nil {
		// The guard before this one may have died with a page unsent.
		t.open, t.since = map[cause]*incident{}, now.Add(-quiet)
	}
	if c.Reset {
		t.before, t.mirror.Rows = t.mirror.Rows, nil
	}
	for _, key := range c.Gone {
		delete(t.mirror.Rows, key)
		for _, open := range t.open {
			delete(open.sessions, key)
		}
	}
	var kept []model.Summary
	for i := range c.Rows {
		row := &c.Rows[i]
		known := cmp.Or(t.mirror.Rows[row.Key], t.before[row.Key])
		if known == nil && row.Tripped == 0 && row.Approvals == 0 {
			continue
		}
		kept = append(kept, *row)
		known = cmp.Or(known, &model.Summary{})
		if row.Tripped > known.Tripped && (row.Tripped >= t.since || waits(row, row.TripReason)) {
			t.join(row, row.TripReason, now)
		}
		if row.Approvals > known.Approvals {
			t.join(row, model.ReasonApproval, now)
		}
	}
	t.mirror.Apply(&model.Changes{Cursor: c.Cursor, Rows: kept, Fleet: c.Fleet})
	if !c.More {
		t.before = nil
	}
}

func (t *tracker) join(row *model.Summary, reason model.Reason, now model.Time) {
	c := cause{row.Agent, reason}
	if t.open[c] == nil && len(t.open) >= maxOpen {
		c.agent = ""
	}
	if t.open[c] == nil {
		t.open[c] = &incident{sessions: map[model.Key]bool{}, started: now}
	}
	open := t.open[c]
	if !open.sessions[row.Key] {
		open.sessions[row.Key] = true
		open.count++
	}
	open.latest, open.news = now, true
}

// due returns the messages to send now. When closing, no first page waits to gather.
func (t *tracker) due(closing bool) []Alert {
	now := t.mirror.Fleet.Now
	var alerts []Alert
	for _, c := range slices.SortedFunc(maps.Keys(t.open), func(a, b cause) int {
		return cmp.Or(cmp.Compare(a.agent, b.agent), cmp.Compare(a.reason, b.reason))
	}) {
		var status Status
		switch open := t.open[c]; {
		case open.sent == 0 && (closing || now.Sub(open.started) >= gather):
			status = Firing
		case open.sent == 0:
			continue
		case now.Sub(open.latest) >= quiet && !t.anyWaits(c):
			status = Resolved
		case open.news && now.Sub(open.sent) >= update:
			status = Updated
		default:
			continue
		}
		alerts = append(alerts, t.send(c, status, now))
	}
	return alerts
}

func (t *tracker) anyWaits(c cause) bool {
	for key := range t.open[c].sessions {
		if row := t.mirror.Rows[key]; row != nil && waits(row, c.reason) {
			return true
		}
	}
	return false
}

func (t *tracker) send(c cause, status Status, now model.Time) Alert {
	open := t.open[c]
	open.sent, open.news = now, false
	if status == Resolved {
		delete(t.open, c)
	}
	var rows []*model.Summary
	for key := range open.sessions {
		if row := t.mirror.Rows[key]; row != nil {
			rows = append(rows, row)
		}
	}
	alert := Alert{
		Status: status, Key: fmt.Sprintf("%s-%016x", c.reason, xxh3.HashString(c.agent)),
		Agent: c.agent, Reason: c.reason, Count: open.count, Started: open.started, Time: now,
	}
	alert.describe(rows)
	return alert
}
