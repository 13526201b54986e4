package tui

import (
	"cmp"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/reins-guard/reins/model"
)

func names(rows []*entry) (list []string) {
	for _, e := range rows {
		list = append(list, e.guide+e.Session)
	}
	return list
}

// The kept counts and the merging sort must agree with counting and sorting from scratch.
func TestFleetAgreesWithStartingAfresh(t *testing.T) {
	random, f := rand.New(rand.NewPCG(3, 4)), newFleet()
	s := sortingOf(byUrgency, bySpend, byName, byTimeLeft)
	for range 400 {
		changes := model.Changes{Gone: []model.Key{keyOf(fmt.Sprint(random.IntN(60)))}}
		for _, n := range random.Perm(60)[:random.IntN(12)] {
			changes.Rows = append(changes.Rows, model.Summary{
				Key: keyOf(fmt.Sprint(n)), State: model.States()[random.IntN(6)], Obeyed: random.IntN(9) == 0, Approvals: random.IntN(9) / 7,
				Burn: model.Money(random.IntN(5)), Spent: model.Money(random.IntN(5)), TimeLeft: model.Duration(random.IntN(5)),
			})
		}
		f.apply(&changes)
		census := f.Census()
		if f.needy != census.NeedPerson || f.approvals != census.Approvals || f.states[model.Paused] != census.States[model.Paused] {
			t.Fatalf("kept %d, %d, %v; counted %+v", f.needy, f.approvals, f.states, census)
		}
		if random.IntN(10) == 0 {
			s.order, s.reversed = s.next(), random.IntN(2) == 0
		}
		shelf := random.IntN(2)
		f.tidy(shelf, nil)
		f.sort(shelf, &s, nil)
		want := slices.DeleteFunc(slices.Collect(maps.Values(f.entries)), func(e *entry) bool { return e.shelf() != shelf })
		slices.SortFunc(want, func(a, b *entry) int {
			ra, rb := s.rank(a.Summary, 0), s.rank(b.Summary, 0)
			return cmp.Or(cmp.Compare(rb.class, ra.class), cmp.Compare(rb.score, ra.score), strings.Compare(a.Session, b.Session))
		})
		if s.reversed {
			slices.Reverse(want)
		}
		if !slices.Equal(f.shelves[shelf], want) {
			t.Fatalf("by %s: got %v, want %v", s.order, names(f.shelves[shelf]), names(want))
		}
	}
}

// family makes rows from "name" or "name<parent".
func family(members ...string) (*fleet, []*entry) {
	f, changes := newFleet(), model.Changes{}
	for _, member := range members {
		name, parent, _ := strings.Cut(member, "<")
		changes.Rows = append(changes.Rows, model.Summary{Key: keyOf(name), Parent: parent, State: model.Running})
	}
	f.apply(&changes)
	return f, f.shelves[liveShelf]
}

func TestFamilyStandsWhereItsMostUrgentMemberDid(t *testing.T) {
	f, rows := family("leaf<mid", "other", "orphan<nobody", "twig<root", "mid<root", "root")
	want := []string{"root", "├ mid", "│ └ leaf", "└ twig", "other", "orphan"}
	if got := names(f.nest(rows)); !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestNestingLosesNoRow(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	for range 300 {
		var members []string
		for n := range 12 {
			members = append(members, fmt.Sprintf("%d<%d", n, random.IntN(16))) // cycles and absent parents included
		}
		f, rows := family(members...)
		rows = rows[:1+random.IntN(12)]
		nested := f.nest(rows)
		if len(nested) != len(rows) || slices.ContainsFunc(rows, func(e *entry) bool { return !slices.Contains(nested, e) }) {
			t.Fatalf("%q: %d rows became %q", members, len(rows), names(nested))
		}
	}
}

var filtered = model.Summary{Key: keyOf("Ticket-81"), Agent: "Support-Bot", Task: "Où est ma commande", State: model.Paused, Reason: model.ReasonToolFailures}

func TestFilter(t *testing.T) {
	for text, want := range map[string]bool{
		"": true, "!": true, "agent:": true, "ticket-8": true, "acme/TICKET": true, "OÙ": true, "paused support": true, "tool_fail": true,
		"agent:support tenant:acme state:pa reason:tool": true, "!running": true,
		"ticket-9": false, "agent:ticket": false, "!paused": false, "!agent:bot": false, "paused coder": false, "pod:x": false,
	} {
		if got := parseFilter(text).matchesSession(&entry{Summary: &filtered}); got != want {
			t.Errorf("%q matches: %t, want %t", text, got, want)
		}
	}
}

func FuzzFilter(f *testing.F) {
	f.Add("agent:bot")
	f.Add("où")
	f.Fuzz(func(t *testing.T, word string) {
		terms, e := parseFilter(word), &entry{Summary: &filtered}
		if len(terms) != 1 || strings.Contains(word, "!") {
			return
		}
		if terms.matchesSession(e) == parseFilter("!"+strings.TrimSpace(word)).matchesSession(e) {
			t.Errorf("%q and its opposite agree", word)
		}
	})
}
