package guard

import (
	"fmt"

	"github.com/reins-guard/reins/model"
)

// reservedRetry is how soon to ask again when only other calls are in the way.
const reservedRetry = 250 * model.Millisecond

// delay is why a call that breaks no limit must still wait. The zero delay is none.
type delay struct {
	reason  model.Reason
	message string
	length  model.Duration
}

func (j judge) staggered(s *session) delay {
	var until model.Time
	for a := s; a != nil; a = a.parent {
		until = max(until, a.NotBefore)
	}
	if until <= j.now {
		return delay{}
	}
	return delay{model.ReasonStaggered, "many sessions were resumed together, and this one's turn is coming", until.Sub(j.now)}
}

func (j judge) delay(s *session, next *outlook) delay {
	rules := j.rules(s)
	// A session that is only watched is still held to the guard's bound, and to an ancestor's real limits.
	if len(s.Reservations) >= MaxReservations {
		return delay{model.ReasonReserved, fmt.Sprintf("the session has %d calls in flight, which is the most that it may", MaxReservations), reservedRetry}
	}
	if what := j.reservedInTheWay(s, next); what != "" {
		return delay{model.ReasonReserved, "calls in flight have reserved what is left of " + what, reservedRetry}
	}
	if rules.Shadow {
		return delay{}
	}
	if d := j.rate(model.ReasonSessionRate, "session", &s.Rate, s.ownReserved(), next.tokens, rules.Session.TokensPerMinute); d.reason != "" {
		return d
	}
	return j.rate(model.ReasonTenantRate, "tenant", &s.tenant.Rate, s.tenant.Reserved.Tokens, next.tokens, rules.TenantTokensPerMinute)
}

func (s *session) ownReserved() model.Count {
	if len(s.children) == 0 {
		return s.Reserved.Tokens
	}
	var tokens model.Count
	for i := range s.Reservations {
		tokens += s.Reservations[i].Tokens
	}
	return tokens
}

// reservedInTheWay names the limit that the next call would pass if every call in flight cost its estimate.
func (j judge) reservedInTheWay(s *session, next *outlook) string {
	for a := s; a != nil; a = a.parent {
		if a.Reserved == (model.Amounts{}) && len(a.Reservations) == 0 || j.rules(a).Shadow {
			continue
		}
		left := j.allowance(a)
		switch {
		case a.Reserved.USD > 0 && passes(left.used.USD+a.Reserved.USD, next.cost+j.keptBack(s, a, &left, next), left.limit.USD):
			return fmt.Sprintf("the %s budget of %s", left.limit.USD, a.Session)
		case a.Reserved.Tokens > 0 && passes(left.used.Tokens+a.Reserved.Tokens, next.tokens, left.limit.Tokens):
			return fmt.Sprintf("the %s tokens of %s", left.limit.Tokens, a.Session)
		case a == s && left.used.Steps+model.Count(len(s.Reservations)) >= left.limit.Steps:
			return fmt.Sprintf("its %d steps", left.limit.Steps)
		}
	}
	if j.rules(s).Shadow {
		return ""
	}
	for _, g := range [...]*group{s.agent, s.tenant} {
		limit := g.cap(j.rules(s), j.now)
		if g.Reserved.USD > 0 && limit != model.Off && passes(g.spent(j.now)+g.Reserved.USD, next.cost, limit) {
			return fmt.Sprintf("the %s cap of %s", limit, g.title())
		}
	}
	return ""
}

// rate delays a call until it fits in the minute. One that is larger than the whole limit goes alone.
func (j judge) rate(reason model.Reason, who string, minute *window, reserved, next, limit model.Count) delay {
	if limit == model.Off {
		return delay{}
	}
	used := model.Count(minute.sum(lastMinute, j.now))
	if used+reserved == 0 || !passes(used+reserved, next, limit) {
		return delay{}
	}
	length := minute.frees(lastMinute, j.now, int64(max(limit-max(next, 1), 0)))
	return delay{reason, fmt.Sprintf("the %s has used or reserved %s of its %s tokens a minute", who, used+reserved, limit), max(length, reservedRetry)}
}

func (g *group) title() string {
	if g.Agent == "" {
		return "tenant " + g.Tenant
	}
	return "agent " + g.Agent
}
