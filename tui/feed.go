package tui

import (
	"context"
	"time"

	tea "charm.land/bubbletea/v2"

	"github.com/reins-guard/reins/model"
)

const (
	busyPoll  = 250 * time.Millisecond
	retryPoll = 500 * time.Millisecond
	// idleAfter is how long nothing must change before polls slow to one a second.
	idleAfter = 3 * time.Second
)

// feed is the state of the polling that keeps the mirror current. One poll is in flight at a time.
type feed struct {
	// heard is when the guard last answered in full, and changed when it last had news.
	heard, changed time.Time
	// trouble is why the latest poll failed, and retries how many have in a row.
	trouble error
	retries int
	// incoming is a fresh copy that replaces the fleet once it is whole, so the screen never shows half of one.
	incoming *fleet
	loaded   int
	asking   bool
	// turn outdates a timer that an earlier poll set.
	turn int
}

func (f *feed) live() bool { return f.trouble == nil && !f.heard.IsZero() }

// stale reports whether the numbers on screen are old.
func (f *feed) stale() bool { return !f.heard.IsZero() && (f.trouble != nil || f.incoming != nil) }

// polled is one answer. Rows for a fresh copy are already in it.
type polled struct {
	model.Changes
	incoming *fleet
	// addresses come with a fresh copy.
	addresses Addresses
}

// poll asks for changes now, unless it is already asking.
func (a *app) poll() tea.Cmd {
	if a.feed.asking {
		return nil
	}
	a.feed.asking = true
	a.feed.turn++
	incoming, since := a.feed.incoming, a.fleet.Cursor
	if incoming != nil {
		since = incoming.Cursor
	}
	limit, first, locate := patience, a.feed.heard.IsZero(), a.options.Locate
	if first || incoming != nil {
		limit *= 3 // whole pages take longer
	}
	return fetch(a, limit, func(ctx context.Context) (polled, error) {
		changes, err := a.source.Changes(ctx, since)
		if err != nil {
			return polled{}, err
		}
		if changes.Reset || first && incoming == nil {
			incoming = newFleet()
		}
		p := polled{Changes: changes, incoming: incoming}
		if incoming != nil {
			incoming.apply(&changes)
			p.addresses = locate()
		}
		return p, nil
	}, a.polled)
}

func (a *app) polled(p polled, err error) tea.Cmd {
	f := &a.feed
	f.asking = false
	a.expireNotice()
	if err != nil {
		f.trouble, a.dirty = err, true
		f.retries++
		return a.pollAfter(retryPoll)
	}
	changed := len(p.Rows)+len(p.Gone)+len(p.Groups)+len(p.GoneGroups) > 0
	// Only a countdown needs every second. What merely ages is drawn with the next sort.
	counting := a.fleet.states[model.Paused]+a.fleet.approvals > 0
	ticked := counting && int64(p.Fleet.Now)/int64(model.Second) != int64(a.fleet.now())/int64(model.Second)
	a.dirty = a.dirty || changed || ticked || f.trouble != nil || p.incoming != nil
	f.trouble, f.retries = nil, 0
	switch {
	case p.incoming != nil && p.More:
		f.incoming, f.loaded = p.incoming, len(p.incoming.Rows)
		return a.poll()
	case p.incoming != nil:
		f.incoming = nil
		a.addresses = p.addresses
		a.adopt(p.incoming)
	default:
		a.absorb(&p.Changes, changed)
	}
	if f.heard = a.clock(); changed {
		f.changed = f.heard
	}
	switch {
	case p.More:
		return a.poll()
	case f.heard.Sub(f.changed) < idleAfter:
		return a.pollAfter(busyPoll)
	}
	// Just after the guard's next second, so that countdowns tick evenly.
	return a.pollAfter(time.Second - time.Duration(p.Fleet.Now)%time.Second + 10*time.Millisecond)
}

func (a *app) pollAfter(wait time.Duration) tea.Cmd {
	turn := a.feed.turn
	return tea.Tick(wait, func(time.Time) tea.Msg {
		return reply(func() tea.Cmd {
			if turn != a.feed.turn {
				return nil
			}
			return a.poll()
		})
	})
}

// adopt replaces the fleet, as at the start or after the guard restarted. Cursors and marks go by name, so they survive.
func (a *app) adopt(f *fleet) {
	a.fleet = f
	if a.page != nil && f.entries[a.page.entry.Key] != nil {
		a.page.entry = f.entries[a.page.entry.Key]
	}
	a.watch.outdated, a.approvals.outdated, a.audit.outdated = true, true, true
	a.arrange()
}

func (a *app) absorb(c *model.Changes, changed bool) {
	waiting := a.fleet.approvals
	urgent := a.fleet.apply(c)
	for i := range c.Rows {
		a.watch.outdated = a.watch.outdated || c.Rows[i].Key == a.watch.key
		a.approvals.outdated = a.approvals.outdated || c.Rows[i].Approvals > 0
	}
	a.approvals.outdated = a.approvals.outdated || waiting != a.fleet.approvals
	a.audit.outdated = a.audit.outdated || changed
	a.pace.changed = a.pace.changed || changed
	a.pace.urgent = a.pace.urgent || urgent
	if a.pace.due(a.clock(), a.fleet.sizes[liveShelf]) {
		a.arrange()
	}
}

// pace decides when rows may change places: calmly, and not under the operator's fingers.
type pace struct {
	sorted, touched time.Time
	changed, urgent bool
	// live is how many sessions were at the last sort.
	live int
}

func (p *pace) due(now time.Time, live int) bool {
	since := now.Sub(p.sorted)
	switch {
	case live > 2*p.live || since >= 5*time.Second: // burn fades without any change
		return true
	case now.Sub(p.touched) < time.Second:
		return false
	case p.urgent:
		return since >= time.Second/2
	}
	return p.changed && since >= 2*time.Second
}

// touch notes the operator's hand.
func (a *app) touch() { a.pace.touched = a.clock() }

// arrange sorts and filters the tab's rows now.
func (a *app) arrange() {
	a.pace, a.dirty = pace{sorted: a.clock(), touched: a.pace.touched, live: a.fleet.sizes[liveShelf]}, true
	if a.tab != sessionsTab {
		a.fleet.tidy(liveShelf, a.sessions.held(a.fleet))
	}
	if f := a.fleet; len(f.shelves[endedShelf]) > 2*f.sizes[endedShelf] {
		f.tidy(endedShelf, nil)
	}
	a.burner = a.fleet.topBurner()
	if t := a.sessionTable(); t != nil {
		t.sort(a.fleet)
	} else if t := a.groupTable(); t != nil {
		t.sort(a.fleet)
	}
	a.refilter()
	if a.pace.touched.IsZero() {
		a.sessions.lead()
	}
}

// refilter picks the tab's rows afresh, without moving any.
func (a *app) refilter() {
	f := parseFilter(a.filters[a.tab].String())
	switch a.tab {
	case sessionsTab, historyTab:
		a.sessionTable().choose(a.fleet, f)
	case agentsTab, tenantsTab:
		a.groupTable().choose(f)
	case approvalsTab:
		a.approvals.choose(f)
	case auditTab:
		a.audit.choose(f)
	}
}
