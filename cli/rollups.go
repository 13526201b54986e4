package cli

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/reins-guard/reins/model"
)

func init() {
	register(func() *cobra.Command { return newRollUpCommand("agent", "the last hour") })
	register(func() *cobra.Command { return newRollUpCommand("tenant", "this UTC day") })
}

func newRollUpCommand(kind, window string) *cobra.Command {
	byAgent := kind == "agent"
	cmd := &cobra.Command{
		Use:   kind + "s",
		Short: "Roll sessions up by " + kind + ", with the three early signs",
		Long: "Roll sessions up by " + kind + ". SPENT and CAP cover " + window + `.

The early signs are taken over live sessions:
  CALLS     mean tool calls of a session
  REFAILS   share of tool calls that failed straight after another failure
  GROWTH    mean growth of the context, in tokens a step`,
		Example: "  reins " + kind + "s\n  reins " + kind + "s --tenant acme --json",
		Args:    cobra.NoArgs,
	}
	var pick selection
	c := newClient(cmd, func(ctx context.Context, c *client, _ []string) error {
		mirror, err := c.mirror(ctx)
		if err != nil {
			return err
		}
		ups := slices.DeleteFunc(mirror.RollUps(byAgent), func(up model.RollUp) bool { return !pick.inGroup(up.Tenant, up.Agent) })
		slices.SortStableFunc(ups, func(a, b model.RollUp) int {
			return cmp.Or(cmp.Compare(b.NeedPerson, a.NeedPerson), cmp.Compare(b.Burn, a.Burn), cmp.Compare(b.Spent, a.Spent))
		})
		switch {
		case *c.json:
			return printJSON(c.out, ups...)
		case len(ups) == 0:
			remark(cmd, "No %ss.", kind)
		default:
			rollUpTable(ups).print(c.out)
		}
		return nil
	})
	pick.addFlags(c, "tenant")
	if byAgent {
		pick.addFlags(c, "agent")
	}
	return cmd
}

func rollUpTable(ups []model.RollUp) *table {
	t := newTable(
		column{title: "TENANT", least: 10}, column{title: "AGENT", least: 16}, column{title: "STATE"},
		column{title: "LIVE", right: true, minor: 2}, column{title: "WAITING", right: true},
		column{title: "SPENT", right: true}, column{title: "CAP", right: true, minor: 4}, column{title: "$/MIN", right: true, minor: 3},
		column{title: "CALLS", right: true, minor: 1}, column{title: "REFAILS", right: true, minor: 1}, column{title: "GROWTH", right: true, minor: 1},
	)
	for _, up := range ups {
		live := up.Live > 0
		t.add(up.Tenant, up.Agent, when(up.Paused, "paused"),
			strconv.Itoa(up.Live), when(up.NeedPerson > 0, strconv.Itoa(up.NeedPerson)),
			up.Spent.String(), up.Cap.String(), when(up.Burn > 0, up.Burn.String()),
			when(live, fmt.Sprintf("%.1f", up.ToolCalls)), when(live, percent(up.RepeatFailures)), when(live, signed(model.Count(up.Growth))))
	}
	return t
}
