package tui

import (
	"cmp"
	"slices"
	"strings"

	"github.com/reins-guard/reins/model"
)

// order is what a table is sorted by.
type order uint8

const (
	unsorted order = iota
	byUrgency
	byBurn
	bySpend
	byBudget
	byTimeLeft
	byContext
	byGrowth
	bySteps
	byLatest
	byName
	byToolCalls
	byFailures
)

func (o order) String() string {
	return [...]string{
		"", "urgency", "burn", "spend", "share of budget", "time left", "context", "growth", "steps", "latest", "name",
		"tool calls", "failures",
	}[o]
}

// sorting is a table's order, and those that the sort key steps through.
type sorting struct {
	order    order
	reversed bool
	choices  []order
}

func sortingOf(choices ...order) sorting { return sorting{order: choices[0], choices: choices} }

func (s *sorting) next() order {
	return s.choices[(slices.Index(s.choices, s.order)+1)%len(s.choices)]
}

func (s *sorting) arrow() string {
	if s.reversed != (s.order == byName || s.order == byTimeLeft) {
		return "↑"
	}
	return "↓"
}

// rank places a session: by class, then score, the highest first. The zero rank is "not placed yet".
type rank struct {
	order    order
	reversed bool
	class    int8
	score    float64
}

func (s *sorting) rank(row *model.Summary, now model.Time) rank {
	r := rank{order: s.order, reversed: s.reversed}
	switch s.order {
	case byUrgency:
		r.class, r.score = row.Urgency(now)
	case byBurn:
		r.score = float64(row.BurnAt(now))
	case bySpend:
		r.score = float64(row.Spent)
	case byBudget:
		r.score = share(row.Spent, row.Budget)
	case byTimeLeft:
		r.score = -float64(row.TimeLeftAt(now))
	case byContext:
		r.score = float64(row.Context)
	case byGrowth:
		r.score = float64(row.Growth)
	case bySteps:
		r.score = float64(row.Steps)
	case byLatest:
		r.score = float64(row.LastEvent)
	}
	return r
}

// sort orders a shelf. Only sessions whose rank changed are sorted, then merged with the rest.
// The held session keeps its place once it stops, so that a kill does not scroll the table away.
func (f *fleet) sort(shelf int, s *sorting, held *entry) {
	compare := func(a, b *entry) int {
		ra, rb := &a.ranks[shelf], &b.ranks[shelf]
		c := cmp.Or(cmp.Compare(rb.class, ra.class), cmp.Compare(rb.score, ra.score))
		if c == 0 {
			c = cmp.Or(strings.Compare(a.Session, b.Session), strings.Compare(a.Tenant, b.Tenant))
		}
		if s.reversed {
			return -c
		}
		return c
	}
	all := f.shelves[shelf]
	still, moved := all[:0], []*entry(nil)
	for _, e := range all {
		was, now := e.ranks[shelf], s.rank(e.Summary, f.now())
		stopped := e == held && e.State != model.Running && !e.NeedsPerson()
		if now == was || stopped && was.order == now.order && was.reversed == now.reversed {
			still = append(still, e)
		} else {
			e.ranks[shelf], moved = now, append(moved, e)
		}
	}
	slices.SortFunc(moved, compare)
	for i, j := len(still)-1, len(moved)-1; j >= 0; {
		if i >= 0 && compare(all[i], moved[j]) > 0 {
			all[i+j+1], i = all[i], i-1
		} else {
			all[i+j+1], j = moved[j], j-1
		}
	}
}

// nest moves children under their parents and sets their guides. A family stands where its first member stood.
func (f *fleet) nest(rows []*entry) []*entry {
	parentOf := map[*entry]*entry{}
	for _, e := range rows {
		e.guide = ""
		if e.Parent != "" {
			if parent := f.entries[model.Key{Tenant: e.Tenant, Session: e.Parent}]; parent != nil {
				parentOf[e] = parent
			}
		}
	}
	if len(parentOf) == 0 {
		return rows
	}
	placed := make(map[*entry]bool, len(rows))
	for _, e := range rows {
		placed[e] = false
	}
	children := map[*entry][]*entry{}
	var place func(e *entry)
	entered := map[*entry]bool{}
	place = func(e *entry) {
		parent := parentOf[e]
		if parent != nil {
			entered[e] = true
			// A parent that is not listed, or that leads back here, cannot hold it.
			if done, listed := placed[parent]; !listed || !done && entered[parent] {
				parent = nil
			} else if !done {
				place(parent)
			}
		}
		placed[e], children[parent] = true, append(children[parent], e)
	}
	for _, e := range rows {
		if !placed[e] {
			place(e)
		}
	}
	nested := make([]*entry, 0, len(rows))
	for _, root := range children[nil] {
		nested = appendFamily(nested, root, children, "")
	}
	return nested
}

func appendFamily(rows []*entry, e *entry, children map[*entry][]*entry, indent string) []*entry {
	rows = append(rows, e)
	for i, child := range children[e] {
		branch, below := "├ ", "│ "
		if i == len(children[e])-1 {
			branch, below = "└ ", "  "
		}
		if len(indent) > 12 {
			below = "" // deeper levels would push the name out of its column
		}
		child.guide = indent + branch
		rows = appendFamily(rows, child, children, indent+below)
	}
	return rows
}

func (s *sorting) sortGroups(ups []model.RollUp) {
	score := func(up *model.RollUp) (int, float64) {
		switch s.order {
		case byUrgency:
			return min(up.NeedPerson, 1), float64(up.Burn)
		case byBurn:
			return 0, float64(up.Burn)
		case bySpend:
			return 0, float64(up.Spent)
		case byToolCalls:
			return 0, up.ToolCalls
		case byFailures:
			return 0, up.RepeatFailures
		case byGrowth:
			return 0, up.Growth
		}
		return 0, 0
	}
	slices.SortStableFunc(ups, func(a, b model.RollUp) int {
		classA, scoreA := score(&a)
		classB, scoreB := score(&b)
		return cmp.Or(cmp.Compare(classB, classA), cmp.Compare(scoreB, scoreA), strings.Compare(a.Agent, b.Agent))
	})
	if s.reversed {
		slices.Reverse(ups)
	}
}
