package cli

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/reins-guard/reins/model"
)

func init() { register(newGrantCommand) }

// raise is an amount to add to one limit, or else a share of that limit as it stands.
type raise[T ~int64] struct {
	flag   string
	amount T
	share  float64
}

type granting struct {
	*action
	usd                      raise[model.Money]
	steps, tokens, toolCalls raise[model.Count]
	time                     raise[model.Duration]
}

func newGrantCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "grant SESSION... --usd AMOUNT",
		Short: "Raise a session's limits, and let it go on",
		Long: `Add to the limits of sessions, before or after a trip, and resume them unless killed.
A percentage is of the limit as it stands.

With only --agent or --tenant, it raises that cap for the current hour or day.`,
		Example: `  reins grant ticket-81 --usd 2
  reins grant ticket-81 --usd +50% --steps 100 --time 30m
  reins grant --agent support-bot --usd 50
  reins grant --agent support-bot --state paused --usd 1 --dry-run`,
	}
	g := &granting{action: newAction(cmd, model.VerbGrant).onSessions(liveSession)}
	g.usd.addFlag(cmd, "usd", "dollars to add: an `amount` such as 2, '$2' or +50%", model.ParseMoney)
	g.steps.addFlag(cmd, "steps", "steps to add: a `count` such as 50 or +50%", model.ParseCount)
	g.tokens.addFlag(cmd, "tokens", "tokens to add: a `count` such as 200k", model.ParseCount)
	g.toolCalls.addFlag(cmd, "tool-calls", "tool calls to add: a `count`", model.ParseCount)
	g.time.addFlag(cmd, "time", "time to add: a `span` such as 30m", model.ParseDuration)
	g.addHintFlag()
	g.plan = g.grants
	cmd.PreRunE = func(*cobra.Command, []string) error {
		if !g.relative() && g.absolute() == (model.Amounts{}) {
			return errors.New("say how much: --usd 2, or --steps, --tokens, --tool-calls or --time")
		}
		return nil
	}
	return cmd
}

// addFlag takes no variable: REINS_USD is the budget of `reins run`, and must not add money to a grant of steps.
func (r *raise[T]) addFlag(cmd *cobra.Command, flag, usage string, parse func(string) (T, error)) {
	r.flag = flag
	cmd.Flags().Func(flag, usage, func(text string) (err error) {
		switch text = strings.TrimSpace(text); {
		case r.amount != 0 || r.share != 0:
			err = errors.New("it can be given only once")
		case text == "" || strings.HasPrefix(text, "--"):
			err = errors.New("the amount is missing; a shell reads $2 as a variable, so write 2 or '$2'")
		case strings.HasSuffix(text, "%"):
			r.share, err = model.ParsePercent(text)
		default:
			r.amount, err = parse(strings.TrimPrefix(text, "+"))
		}
		return err
	})
	typedOnly(cmd, flag)
}

func (r *raise[T]) of(limit T, whose string) (T, error) {
	if r.share == 0 {
		return r.amount, nil
	}
	amount, ok := model.ShareOf(limit, r.share)
	if !ok {
		return 0, model.Refuse(model.CodeInvalid, "--%s: %s has no such limit to take a percentage of", r.flag, whose)
	}
	return amount, nil
}

func (g *granting) relative() bool {
	return g.usd.share+g.steps.share+g.tokens.share+g.toolCalls.share+g.time.share > 0
}

func (g *granting) absolute() model.Amounts {
	return model.Amounts{USD: g.usd.amount, Steps: g.steps.amount, Tokens: g.tokens.amount, ToolCalls: g.toolCalls.amount, Time: g.time.amount}
}

func (g *granting) amounts(limits model.Amounts, whose string) (a model.Amounts, err error) {
	var errs [5]error
	a.USD, errs[0] = g.usd.of(limits.USD, whose)
	a.Steps, errs[1] = g.steps.of(limits.Steps, whose)
	a.Tokens, errs[2] = g.tokens.of(limits.Tokens, whose)
	a.ToolCalls, errs[3] = g.toolCalls.of(limits.ToolCalls, whose)
	a.Time, errs[4] = g.time.of(limits.Time, whose)
	return a, cmp.Or(errs[:]...)
}

// grants works out every percentage before anything is sent, so that a refusal here changes nothing.
func (g *granting) grants(ctx context.Context, names []string) ([]model.Command, error) {
	g.command.Grant = g.absolute()
	commands, err := g.targets(ctx, names)
	if err != nil || !g.relative() {
		return commands, err
	}
	if commands[0].Sessions == nil {
		commands, err = g.groupGrant(ctx)
	} else {
		commands, err = g.sessionGrants(ctx, commands)
	}
	if err != nil || g.command.ID == "" {
		return commands, err
	}
	// A repeat must ask for what the first did, not for a share of the limit that the first raised.
	entries, err := g.guard.Audit(ctx)
	granted := map[string]model.Amounts{}
	for _, entry := range entries {
		granted[entry.ID] = entry.Grant
	}
	for i := range commands {
		commands[i].Grant = cmp.Or(granted[g.idOf(i)], commands[i].Grant)
	}
	return commands, err
}

// sessionGrants splits each command by the amounts that its sessions get, so that equal ones are still staggered.
func (g *granting) sessionGrants(ctx context.Context, commands []model.Command) ([]model.Command, error) {
	var split []model.Command
	seen := map[model.Key]bool{}
	for _, command := range commands {
		places := map[model.Amounts]int{}
		for _, key := range command.Sessions {
			d, err := g.guard.Show(ctx, key)
			if err != nil {
				return nil, err
			}
			if seen[d.Key] {
				continue
			}
			seen[d.Key] = true
			part := g.command
			if part.Grant, err = g.amounts(d.Limits(), d.String()); err != nil {
				return nil, err
			}
			at, known := places[part.Grant]
			if !known {
				at, places[part.Grant], split = len(split), len(split), append(split, part)
			}
			split[at].Sessions = append(split[at].Sessions, d.Key)
		}
	}
	return split, nil
}

func (g *granting) groupGrant(ctx context.Context) ([]model.Command, error) {
	mirror, err := g.mirror(ctx)
	if err != nil {
		return nil, err
	}
	command := g.command
	command.Tenant, command.Agent = g.tenant, g.agent
	ups := slices.DeleteFunc(mirror.RollUps(g.agent != ""), func(up model.RollUp) bool { return !g.inGroup(up.Tenant, up.Agent) })
	switch whose := groupText(model.GroupKey{Tenant: g.tenant, Agent: g.agent}); len(ups) {
	case 0:
		err = model.Refuse(model.CodeNotFound, "no %s", whose)
	case 1:
		command.Grant, err = g.amounts(model.Amounts{USD: ups[0].Cap}, whose)
	default:
		err = model.Refuse(model.CodeAmbiguous, "%s runs in %d tenants; name one with --tenant", whose, len(ups))
	}
	return []model.Command{command}, err
}
