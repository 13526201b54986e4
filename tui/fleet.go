package tui

import (
	"slices"

	"github.com/reins-guard/reins/model"
)

// entry is a session with what the tables keep about it.
type entry struct {
	*model.Summary
	// gone is set once retention has removed it.
	gone bool
	// shelved has a bit for each shelf that holds it.
	shelved uint8
	// ranks is its place on each shelf, as of the last sort.
	ranks [2]rank
	// search is its names in lower case, made on first use.
	search string
	// guide is the tree lines before its name.
	guide string
}

// The shelves. They are apart so that a long history costs the live table nothing.
const (
	liveShelf = iota
	endedShelf
)

func (e *entry) shelf() int {
	if e.Ended() {
		return endedShelf
	}
	return liveShelf
}

// fleet is the mirror, with counts and shelves kept up as it changes.
type fleet struct {
	model.Mirror
	entries map[model.Key]*entry
	// A shelf may also hold sessions that have left it, until it is tidied.
	shelves [2][]*entry
	sizes   [2]int
	states  map[model.State]int
	// needy counts the sessions that need a person, and approvals their waiting tool calls.
	needy, approvals int
}

func newFleet() *fleet {
	return &fleet{entries: map[model.Key]*entry{}, states: map[model.State]int{}}
}

func (f *fleet) now() model.Time { return f.Fleet.Now }

// apply takes in changes that follow on from what f has, and reports whether a session began or ceased to need a person.
func (f *fleet) apply(c *model.Changes) (urgent bool) {
	for _, key := range c.Gone {
		if e := f.entries[key]; e != nil {
			f.count(e, -1)
			e.gone = true
			delete(f.entries, key)
		}
	}
	known := make([]*entry, len(c.Rows))
	for i := range c.Rows {
		known[i] = f.entries[c.Rows[i].Key]
		e, row := known[i], &c.Rows[i]
		urgent = urgent || row.NeedsPerson() != (e != nil && e.NeedsPerson())
		if e == nil {
			continue
		}
		f.count(e, -1)
		if e.Task != row.Task || e.Model != row.Model || e.Agent != row.Agent {
			e.search = ""
		}
	}
	f.Apply(c)
	for i, e := range known {
		if e == nil {
			e = &entry{Summary: f.Rows[c.Rows[i].Key]}
			f.entries[e.Key] = e
		}
		f.count(e, 1)
		f.shelve(e, e.shelf())
	}
	return urgent
}

func (f *fleet) count(e *entry, by int) {
	f.states[e.State] += by
	f.sizes[e.shelf()] += by
	f.approvals += by * e.Approvals
	if e.NeedsPerson() {
		f.needy += by
	}
}

func (f *fleet) shelve(e *entry, shelf int) {
	if e.shelved&(1<<shelf) == 0 {
		e.shelved |= 1 << shelf
		e.ranks[shelf] = rank{}
		f.shelves[shelf] = append(f.shelves[shelf], e)
	}
}

// tidy drops from a shelf the sessions that have left it, except keep.
func (f *fleet) tidy(shelf int, keep *entry) {
	if len(f.shelves[shelf]) == f.sizes[shelf] {
		return
	}
	f.shelves[shelf] = slices.DeleteFunc(f.shelves[shelf], func(e *entry) bool {
		left := e != keep && (e.gone || e.shelf() != shelf)
		if left {
			e.shelved &^= 1 << shelf
		}
		return left
	})
}

// topBurner is the session that spends fastest, or nil if none spends.
func (f *fleet) topBurner() (top *entry) {
	var most model.Money
	for _, e := range f.shelves[liveShelf] {
		if e.Burn <= most || e.gone {
			continue
		}
		if burn := e.BurnAt(f.now()); burn > most {
			top, most = e, burn
		}
	}
	return top
}

// rollUps sums the live sessions only, which spares a walk through the history.
func (f *fleet) rollUps(byAgent bool) []model.RollUp {
	live := model.Mirror{Rows: make(map[model.Key]*model.Summary, f.sizes[liveShelf]), Groups: f.Groups, Fleet: f.Fleet}
	for _, e := range f.shelves[liveShelf] {
		if !e.gone {
			live.Rows[e.Key] = e.Summary
		}
	}
	return live.RollUps(byAgent)
}

// dependants counts the sessions whose agents would notice if the guard went away.
func (f *fleet) dependants() int { return f.states[model.Running] + f.states[model.Paused] }

func inGroup(row *model.Summary, group model.GroupKey) bool {
	return row.Tenant == group.Tenant && (group.Agent == "" || row.Agent == group.Agent)
}
