package model

// Reason names the rule behind a verdict.
type Reason string

// Limits.
const (
	ReasonCost        Reason = "cost"
	ReasonTokens      Reason = "tokens"
	ReasonSteps       Reason = "steps"
	ReasonToolCalls   Reason = "tool_calls"
	ReasonTime        Reason = "time"
	ReasonDeadline    Reason = "deadline"
	ReasonToolTime    Reason = "tool_time"
	ReasonSessionRate Reason = "session_rate"
	ReasonTenantRate  Reason = "tenant_rate"
	ReasonAgentCost   Reason = "agent_cost"
	ReasonTenantCost  Reason = "tenant_cost"
)

// Loop rules.
const (
	ReasonIdenticalCalls Reason = "identical_calls"
	ReasonToolFailures   Reason = "tool_failures"
	ReasonSimilarResults Reason = "similar_results"
	ReasonMarginalValue  Reason = "marginal_value"
	ReasonNoProgress     Reason = "no_progress"
	ReasonStagnation     Reason = "stagnation"
)

// Everything else.
const (
	ReasonOperator    Reason = "operator"     // a person killed or paused it
	ReasonApproval    Reason = "approval"     // a tool call needs, or was refused by, a person
	ReasonReserved    Reason = "reserved"     // other calls hold what is left of a limit
	ReasonStaggered   Reason = "staggered"    // its turn in a bulk resume has not come
	ReasonHistory     Reason = "history"      // only advice to trim or compact
	ReasonContextJump Reason = "context_jump" // one step inflated the context
)

// Breakers lists the limits and the loop rules.
func Breakers() []Reason {
	return []Reason{
		ReasonCost, ReasonTokens, ReasonSteps, ReasonToolCalls, ReasonTime, ReasonDeadline, ReasonToolTime,
		ReasonSessionRate, ReasonTenantRate, ReasonAgentCost, ReasonTenantCost,
		ReasonIdenticalCalls, ReasonToolFailures, ReasonSimilarResults, ReasonMarginalValue, ReasonNoProgress, ReasonStagnation,
	}
}

// Loop reports whether r is a loop rule, which a resume clears and money does not cure.
func (r Reason) Loop() bool {
	switch r {
	case ReasonIdenticalCalls, ReasonToolFailures, ReasonSimilarResults,
		ReasonMarginalValue, ReasonNoProgress, ReasonStagnation:
		return true
	}
	return false
}

// Trip is why a session was paused, stopped, killed or warned.
type Trip struct {
	Reason Reason `json:"reason"`
	// Message is one plain sentence with the numbers. Agents hear it.
	Message string `json:"message"`
	// Evidence is one sentence that may quote the agent's content. Only operators see it.
	Evidence string `json:"evidence,omitzero"`
	// Used, Next and Limit are in the rule's own unit: dollars, tokens, seconds or a count.
	// Next is what the refused call would have added.
	Used  float64 `json:"used,omitzero"`
	Next  float64 `json:"next,omitzero"`
	Limit float64 `json:"limit,omitzero"`

	Time Time `json:"time,omitzero"`
	Step int  `json:"step,omitzero"`
	// Policy is the ID of the policy that decided, and By the operator who did.
	Policy string `json:"policy,omitzero"`
	By     string `json:"by,omitzero"`
}
