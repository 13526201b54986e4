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

// holdAbove returns what would hold s if it were running itself.
func (s *session) holdAbove() *model.Trip {
	own := s.State
	s.State = model.Running
	h := s.hold()
	s.State = own
	if h.state == model.Running {
		return nil
	}
	trip := *h.trip
	trip.Message = h.explain(s, trip.Message)
	return &trip
}

// resumeBlock returns why s could not run if it were resumed, or nil.
func (c *Core) resumeBlock(s *session) *model.Trip {
	if trip := s.holdAbove(); trip != nil {
		return trip
	}
	trip, on := c.judge().blockingLimit(s)
	if trip != nil && on != s {
		trip.Message = fmt.Sprintf("its ancestor %s %s", on.Session, trip.Message)
	}
	return trip
}

// remedy adds to a block what would lift it.
func remedy(s *session, trip *model.Trip) string {
	switch trip.Reason {
	case model.ReasonAgentCost:
		return fmt.Sprintf("%s; grant that cap with --agent %s --usd", trip.Message, s.Agent)
	case model.ReasonTenantCost:
		return fmt.Sprintf("%s; grant that cap with --tenant %s --usd", trip.Message, s.Tenant)
	case model.ReasonCost:
		return trip.Message + "; grant it more with --usd"
	case model.ReasonSteps, model.ReasonTokens:
		return trip.Message + "; grant it more with --" + string(trip.Reason)
	case model.ReasonToolCalls:
		return trip.Message + "; grant it more with --tool-calls"
	case model.ReasonTime, model.ReasonDeadline:
		return trip.Message + "; grant it more with --time"
	}
	return trip.Message
}

func (s *session) blocked(changed bool, trip *model.Trip) model.Result {
	result := s.result(changed)
	result.Blocked, result.Note = trip.Reason, remedy(s, trip)
	return result
}

func (c *Core) resume(s *session, cmd *model.Command, turn model.Time, bulk bool) model.Result {
	if bulk && s.State == model.Killed {
		return s.blocked(false, &model.Trip{Reason: model.ReasonOperator, Message: "it was killed, and only a resume of it alone undoes that"})
	}
	if trip := c.resumeBlock(s); trip != nil {
		return s.blocked(false, trip)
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
		return s.blocked(true, &model.Trip{Reason: model.ReasonOperator, Message: "it was killed, and only a resume undoes that"})
	}
	j := c.judge()
	trip, on := j.blockingLimit(s)
	switch {
	case trip != nil && on == s && s.State != model.Running:
		// Its row must now name what is really in the way, and the operator gets a fresh hold to lift that.
		if s.State == model.Paused && !s.Ended && s.Trip.Reason != model.ReasonOperator {
			c.trip(s, trip)
		}
		return s.blocked(true, trip)
	case s.State != model.Running || cmd.Hint != "":
		if _, level := s.Loops.judge(&j.rules(s).Loops); level == tripped {
			c.do(s, model.Effect{Kind: model.EffectClear})
		}
		c.goOn(s, cmd, turn)
	}
	if trip := c.resumeBlock(s); trip != nil {
		return s.blocked(true, trip)
	}
	return s.result(true)
}
