package guard

import (
	"fmt"

	"github.com/reins-guard/reins/model"
)

// Sessions that go on together start this far apart, but all within staggerSpan.
const (
	staggerGap  = 100 * model.Millisecond
	staggerSpan = 30 * model.Second
)

// needs is the forecast, or the call that tripped the session if that was larger.
func (j judge) needs(s *session) outlook {
	next := j.forecast(s)
	if s.State == model.Running || s.Trip == nil {
		return next
	}
	switch s.Trip.Reason {
	case model.ReasonCost, model.ReasonAgentCost, model.ReasonTenantCost:
		next.cost = max(next.cost, model.USD(s.Trip.Next))
	case model.ReasonTokens:
		next.tokens = max(next.tokens, model.Count(s.Trip.Next))
	}
	return next
}

// blockingLimit returns the limit that would trip s again at once, and the session that has it.
func (j judge) blockingLimit(s *session) (*model.Trip, *session) {
	next := j.needs(s)
	for a := s; a != nil; a = a.parent {
		if trip := j.limitBreach(s, a, &next); trip != nil && !j.rules(a).Shadow {
			return trip, a
		}
	}
	return nil, nil
}

// block is what keeps a session from going on. Its note says what would lift it.
type block struct {
	reason model.Reason
	note   string
}

// holdAbove returns what would hold s if it were running itself.
func (s *session) holdAbove() hold {
	own := s.State
	s.State = model.Running
	h := s.hold()
	s.State = own
	return h
}

// resumeBlock returns why s could not run if it were resumed, or nil.
func (c *Core) resumeBlock(s *session) *block {
	switch h := s.holdAbove(); {
	case h.group != nil:
		return &block{h.trip.Reason, h.trip.Message + "; resume it with " + h.group.flags()}
	case h.on != nil:
		return &block{h.trip.Reason, h.explain(s, h.trip.Message) + remedy(s, h.on, h.trip)}
	}
	trip, on := c.judge().blockingLimit(s)
	switch {
	case trip == nil:
		return nil
	case on != s:
		return &block{trip.Reason, fmt.Sprintf("its ancestor %s %s", on.Session, trip.Message) + remedy(s, on, trip)}
	}
	return &block{trip.Reason, trip.Message + remedy(s, s, trip)}
}

// remedy says what would lift a trip of on, which is s or an ancestor.
func remedy(s, on *session, trip *model.Trip) string {
	whom := "it"
	if on != s {
		whom = model.ShellWord(on.String())
	}
	flag := ""
	switch trip.Reason {
	case model.ReasonAgentCost:
		return "; grant that cap with " + on.agent.flags() + " --usd"
	case model.ReasonTenantCost:
		return "; grant that cap with " + on.tenant.flags() + " --usd"
	case model.ReasonCost:
		flag = "usd"
	case model.ReasonSteps, model.ReasonTokens:
		flag = string(trip.Reason)
	case model.ReasonToolCalls:
		flag = "tool-calls"
	case model.ReasonTime, model.ReasonDeadline:
		flag = "time"
	default:
		return "; resume " + whom + " first"
	}
	return fmt.Sprintf("; grant %s more with --%s", whom, flag)
}

// flags select the group on a command line.
func (g *group) flags() string {
	if g.Agent == "" {
		return "--tenant " + model.ShellWord(g.Tenant)
	}
	return "--tenant " + model.ShellWord(g.Tenant) + " --agent " + model.ShellWord(g.Agent)
}

func (s *session) blocked(changed bool, by *block) model.Result {
	result := s.result(changed)
	result.Blocked, result.Note = by.reason, by.note
	return result
}

func (c *Core) resume(s *session, cmd *model.Command, turn model.Time, bulk bool) model.Result {
	if bulk && s.State == model.Killed {
		return s.blocked(false, &block{model.ReasonOperator, "it was killed, and only a resume of it alone undoes that"})
	}
	if by := c.resumeBlock(s); by != nil {
		return s.blocked(false, by)
	}
	if !cmd.DryRun {
		c.do(s, model.Effect{Kind: model.EffectClear})
		c.goOn(s, cmd, turn)
	}
	return s.result(true)
}

func (c *Core) goOn(s *session, cmd *model.Command, turn model.Time) {
	c.do(s, model.Effect{Kind: model.EffectResume, Text: cmd.Hint, Until: turn})
	c.tell(s)
}

// grant raises the limits of s, unless the command is for its group, and lets it go on if nothing else is in the way.
func (c *Core) grant(s *session, cmd *model.Command, turn model.Time) model.Result {
	if cmd.DryRun {
		return s.result(true)
	}
	// A command for many sessions may span batches, so each session remembers it too.
	if len(cmd.Sessions) > 0 && (cmd.ID == "" || !s.Seen.has(hashID(idCommand, cmd.ID))) {
		c.do(s, model.Effect{Kind: model.EffectGrant, ID: cmd.ID, Amounts: cmd.Grant})
	}
	if s.State == model.Killed {
		return s.blocked(true, &block{model.ReasonOperator, "it was killed, and only a resume undoes that"})
	}
	j := c.judge()
	trip, on := j.blockingLimit(s)
	switch {
	case trip != nil && on == s && s.State != model.Running:
		// Its row must now name what is really in the way, and the operator gets a fresh hold to lift that.
		if s.State == model.Paused && !s.Ended && s.Trip.Reason != model.ReasonOperator {
			c.trip(s, trip)
		}
		return s.blocked(true, &block{trip.Reason, trip.Message + remedy(s, s, trip)})
	case s.State != model.Running || cmd.Hint != "":
		if _, level := s.Loops.judge(&j.rules(s).Loops); level == tripped {
			c.do(s, model.Effect{Kind: model.EffectClear})
		}
		c.goOn(s, cmd, turn)
	}
	if by := c.resumeBlock(s); by != nil {
		return s.blocked(true, by)
	}
	return s.result(true)
}
