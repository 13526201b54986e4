package cli

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/reins-guard/reins/model"
)

func init() { register(newLsCommand) }

type listing struct {
	selection
	orders []string
	limit  uint
	tree   bool
}

func newLsCommand() *cobra.Command {
	var l listing
	cmd := &cobra.Command{
		Use:     "ls [TEXT...]",
		Aliases: []string{"list", "ps"},
		Short:   "List sessions, those that need a person first",
		Long: `List every retained session: those that need a person first, then the biggest burners.

With TEXT, list those whose name, agent, task, model or reason holds every word.`,
		Example: `  reins ls --state waiting
  reins ls --sort burn --limit 10
  reins ls --state ended --since 2h --agent support-bot
  reins ls --json | jq -r 'select(.spent_usd > 1) | .session'`,
	}
	c := newClient(cmd, l.run)
	l.addAllFlags(c)
	orders := append([]string{"urgency", "name"}, slices.Sorted(maps.Keys(sortScores(0)))...)
	cmd.Flags().Func("sort", "the `order`: "+strings.Join(orders, ", "), addWords(&l.orders, orders))
	c.completeFlag("sort", completeWords(orders...))
	cmd.Flags().UintVarP(&l.limit, "limit", "n", 0, "list only the first `N`")
	cmd.Flags().BoolVar(&l.tree, "tree", false, "put children under their parent")
	return cmd
}

func (l *listing) run(ctx context.Context, c *client, words []string) error {
	mirror, err := c.mirror(ctx)
	if err != nil {
		return err
	}
	rows := slices.DeleteFunc(l.rows(mirror), func(row *model.Summary) bool { return !mentions(row, words) })
	sortRows(rows, l.orders, mirror.Fleet.Now)
	var depths map[model.Key]int
	if l.tree {
		rows, depths = nest(rows)
	}
	if l.limit > 0 {
		rows = rows[:min(uint(len(rows)), l.limit)]
	}
	switch {
	case *c.json:
		for _, row := range rows {
			row.Burn = row.BurnAt(mirror.Fleet.Now)
		}
		return printJSON(c.out, rows...)
	case len(mirror.Rows) == 0:
		remark(c.cmd, "No sessions yet. `reins run -- COMMAND` guards an agent, and `reins demo` shows a simulated fleet.")
	case len(rows) == 0:
		remark(c.cmd, "No session matches, of %d.", len(mirror.Rows))
	default:
		sessionTable(rows, depths, mirror.Fleet.Now).print(c.out)
	}
	return nil
}

func mentions(row *model.Summary, words []string) bool {
	if len(words) == 0 {
		return true
	}
	text := strings.ToLower(strings.Join([]string{row.String(), row.Agent, row.Task, row.Model, string(row.Reason)}, "\n"))
	return !slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(text, strings.ToLower(word)) })
}

// sortScores has the orders that put the highest score first.
func sortScores(now model.Time) map[string]func(*model.Summary) float64 {
	return map[string]func(*model.Summary) float64{
		"burn":    func(row *model.Summary) float64 { return float64(row.BurnAt(now)) },
		"spent":   func(row *model.Summary) float64 { return float64(row.Spent) },
		"share":   func(row *model.Summary) float64 { return float64(row.Spent) / float64(max(row.Budget, 1)) },
		"left":    func(row *model.Summary) float64 { return -float64(row.TimeLeftAt(now)) },
		"steps":   func(row *model.Summary) float64 { return float64(row.Steps) },
		"context": func(row *model.Summary) float64 { return float64(row.Context) },
		"growth":  func(row *model.Summary) float64 { return float64(row.Growth) },
		"latest":  func(row *model.Summary) float64 { return float64(row.LastEvent) },
	}
}

// sortRows sorts by each order in turn, or else by urgency. Names break ties.
func sortRows(rows []*model.Summary, orders []string, now model.Time) {
	byName := func(a, b *model.Summary) int { return compareKeys(a.Key, b.Key) }
	byUrgency := func(a, b *model.Summary) int {
		classA, scoreA := a.Urgency(now)
		classB, scoreB := b.Urgency(now)
		return cmp.Or(cmp.Compare(classB, classA), cmp.Compare(scoreB, scoreA))
	}
	compares := map[string]func(a, b *model.Summary) int{"name": byName, "urgency": byUrgency}
	for order, score := range sortScores(now) {
		compares[order] = func(a, b *model.Summary) int { return cmp.Compare(score(b), score(a)) }
	}
	if orders == nil {
		orders = []string{"urgency"}
	}
	slices.SortFunc(rows, func(a, b *model.Summary) int {
		for _, order := range orders {
			if c := compares[order](a, b); c != 0 {
				return c
			}
		}
		return byName(a, b)
	})
}

func compareKeys(a, b model.Key) int {
	return cmp.Or(strings.Compare(a.Tenant, b.Tenant), strings.Compare(a.Session, b.Session))
}

// nest moves each row under its parent, if that is listed, and keeps the order otherwise.
func nest(rows []*model.Summary) (nested []*model.Summary, depths map[model.Key]int) {
	listed, children := map[model.Key]bool{}, map[model.Key][]*model.Summary{}
	parent := func(row *model.Summary) model.Key { return model.Key{Tenant: row.Tenant, Session: row.Parent} }
	for _, row := range rows {
		listed[row.Key], children[parent(row)] = true, append(children[parent(row)], row)
	}
	depths = map[model.Key]int{}
	var place func(row *model.Summary, depth int)
	place = func(row *model.Summary, depth int) {
		nested, depths[row.Key] = append(nested, row), depth
		for _, child := range children[row.Key] {
			place(child, depth+1)
		}
	}
	for _, row := range rows {
		if !listed[parent(row)] {
			place(row, 0)
		}
	}
	return nested, depths
}

func sessionTable(rows []*model.Summary, depths map[model.Key]int, now model.Time) *table {
	const sparkWidth, deepest = 8, 8
	t := newTable(
		column{title: "SESSION"}, column{title: "AGENT", minor: 2, least: 14}, column{title: "STATE"},
		column{title: "SPENT", right: true}, column{title: "BUDGET", right: true, minor: 3}, column{title: "$/MIN", right: true, minor: 1},
		column{title: "TREND", minor: 10}, column{title: "STEPS", right: true, minor: 5},
		column{title: "CONTEXT", right: true, minor: 7}, column{title: "GROWTH", right: true, minor: 8},
		column{title: "LEFT", right: true, minor: 4}, column{title: "LAST", right: true, minor: 9},
		column{title: "REASON"}, column{title: "WHY", minor: 6, least: 24},
	)
	tenants := slices.ContainsFunc(rows, func(row *model.Summary) bool { return row.Tenant != model.DefaultTenant })
	for _, row := range rows {
		name := when(tenants, row.Tenant+"/") + row.Session
		if depth := depths[row.Key]; depth > 0 {
			name = strings.Repeat("  ", min(depth, deepest)-1) + "└ " + name
		}
		burn, left := row.BurnAt(now), row.TimeLeftAt(now)
		spark := curveOf(row.Spark[max(len(row.Spark)-sparkWidth, 0):], func(b byte) float64 { return float64(b) })
		t.add(name, row.Agent, string(row.State),
			spentText(row), row.Budget.String(), when(burn > 0, burn.String()),
			sparkline(spark, 255, sparkWidth), strconv.Itoa(row.Steps),
			when(row.Context > 0, row.Context.String()), when(row.Growth != 0, signed(row.Growth)),
			when(left != model.Off, span(left)), span(now.Sub(max(row.LastEvent, row.Started))),
			reasonText(row), row.Why)
	}
	return t
}

func reasonText(row *model.Summary) string {
	reason := cmp.Or(string(row.Reason), when(row.Approvals > 0, string(model.ReasonApproval)), when(row.Ended(), string(row.TripReason)))
	return reason + when(row.Shadow, " (shadow)")
}
