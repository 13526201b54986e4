package guard

import (
	"cmp"
	"math"
	"slices"

	"github.com/reins-guard/reins/model"
)

// Show returns all that the state holds on one session.
func (c *Core) Show(key model.Key, now model.Time) (model.Detail, error) {
	s, err := c.resolve(key)
	if err != nil {
		return model.Detail{}, err
	}
	j := judge{c.policy, max(now, c.Now)}
	next := j.needs(s)
	d := model.Detail{
		Summary: j.summary(s), Labels: s.Labels, Trip: cmp.Or(s.hold().trip, s.Shadow, s.Trip),
		Curve: slices.Clone(s.Curve), Gauges: j.allGauges(s), Blind: j.blind(s),
		Granted: s.Granted, Pending: s.appendPending(nil), Room: j.room(s, &next),
		Checkpoint: s.Checkpoint != nil, Policy: c.policy.ID, Batch: s.Batch,
	}
	if g := s.hold().group; g != nil {
		d.PausedWith = g.GroupKey
	}
	d.Suggested, d.SuggestedSteps = j.suggest(s, &next)
	return d, nil
}

// allGauges adds the limits that a session can hit without running out of anything.
func (j judge) allGauges(s *session) []model.Gauge {
	// The wall clock runs on, but not for a session that has ended.
	if s.quiet() {
		j.now = s.LastEvent
	}
	gauges, rules := slices.Collect(j.gauges(s)), j.rules(s)
	if limit := j.toolTime(s); limit != model.Off {
		longest := s.Slowest
		if _, since := s.oldestTool(); since != 0 {
			longest = max(longest, j.now.Sub(since))
		}
		gauges = append(gauges, model.Gauge{Reason: model.ReasonToolTime, Used: longest.Seconds(), Limit: limit.Seconds()})
	}
	rate := func(reason model.Reason, minute *window, limit model.Count) {
		if limit != model.Off {
			gauges = append(gauges, model.Gauge{Reason: reason, Used: float64(minute.sum(lastMinute, j.now)), Limit: float64(limit)})
		}
	}
	rate(model.ReasonSessionRate, &s.Rate, rules.Session.TokensPerMinute)
	rate(model.ReasonTenantRate, &s.tenant.Rate, rules.TenantTokensPerMinute)
	return gauges
}

func (j judge) blind(s *session) []string {
	if s.Used.Steps == 0 {
		return nil
	}
	var blind []string
	switch {
	case len(s.Meter.Samples) == 0:
		blind = append(blind, "Its steps report neither usage nor cost_usd, so no cost or token limit can trip.")
	case s.Meter.Last.Tokens() == 0:
		blind = append(blind, "Its steps report no usage, so no token limit or context rule can trip.")
	}
	return append(blind, s.Loops.blind(&j.rules(s).Loops)...)
}

// suggest sizes a grant that buys half as many steps again, or what its progress says it
// needs, and raises every limit that those steps would reach.
func (j judge) suggest(s *session, next *outlook) (model.Amounts, model.Count) {
	const fewest, most = 10, 200
	taken := float64(max(s.Used.Steps, 1))
	steps := taken / 2
	if last := s.Curve.at(int(s.Used.Steps)); last != nil && last.Progress > 0 && last.Progress < 1 {
		steps = min(1.5*taken*float64((1-last.Progress)/last.Progress), taken)
	}
	n := model.Count(min(max(math.Ceil(steps), fewest), most))
	left := j.allowance(s)
	var grant model.Amounts
	if left.limit.USD != model.Off {
		// What is kept back grows too: the closing call comes after the steps that are bought.
		need := max(next.Cost(n), next.cost) + model.Money(n)*next.Rise - j.room(s, next)
		if next.Next == 0 || need <= 0 && grantsNothingElse(s) {
			need = max(need, left.limit.USD/2)
		}
		dollars := max(need, 0).Dollars() / j.rules(s).Session.StopAt
		grant.USD = min(model.Money(roundUp(dollars*100))*model.Cent, model.MaxAmount)
	}
	grant.Steps = shortfall(left.used.Steps, n+1, left.limit.Steps)
	grant.Tokens = model.Count(roundUp(float64(shortfall(left.used.Tokens, (n+1)*next.tokens+n*(n+1)/2*next.growth, left.limit.Tokens))))
	grant.ToolCalls = shortfall(left.used.ToolCalls, model.Count(math.Ceil(float64(n)*float64(s.Used.ToolCalls)/taken))+1, left.limit.ToolCalls)
	time := max(model.Seconds(1.5*float64(n)*s.worked(j.now).Seconds()/taken), model.Minute)
	time = max(shortfall(left.used.Time, time, left.limit.Time), shortfall(left.age, time, left.deadline))
	if s.State != model.Running && s.Trip.Reason == model.ReasonToolTime {
		time = max(time, model.Seconds(s.Trip.Used))
	}
	grant.Time = min(model.Duration(roundUp(time.Seconds()/60))*model.Minute, model.MaxDuration)
	return grant, n
}

// grantsNothingElse reports whether money is the only thing that an operator could mean to grant.
func grantsNothingElse(s *session) bool {
	return s.State == model.Running || s.Trip.Reason == model.ReasonOperator
}

// shortfall is how far a limit falls short of used plus more.
func shortfall[T ~int64](used, more, limit T) T {
	if limit == model.Off {
		return 0
	}
	return max(model.Sum(used, more)-limit, 0)
}

// roundUp rounds to a whole number of at most two significant digits.
func roundUp(n float64) float64 {
	unit := math.Pow(10, max(math.Ceil(math.Log10(max(n, 1)))-2, 0))
	return math.Ceil(n/unit) * unit
}
