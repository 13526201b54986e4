package guard

import (
	"fmt"

	"github.com/reins-guard/reins/model"
)

func overTokens(left *allowance, next *outlook) *model.Trip {
	used, limit := left.used.Tokens, left.limit.Tokens
	if !passes(used, next.tokens, limit) {
		return nil
	}
	message := fmt.Sprintf("used %s of its %s tokens", used, limit)
	if used < limit {
		message += fmt.Sprintf(", and the next call needs about %s", next.tokens)
	}
	return &model.Trip{Reason: model.ReasonTokens, Message: message, Used: float64(used), Next: float64(next.tokens), Limit: float64(limit)}
}

// overCount checks steps and tool calls.
func overCount(left *allowance) *model.Trip {
	reached := func(reason model.Reason, what string, used, limit model.Count) *model.Trip {
		return &model.Trip{Reason: reason, Message: fmt.Sprintf("used %d of its %d %s", used, limit, what), Used: float64(used), Limit: float64(limit)}
	}
	switch {
	case left.used.Steps >= left.limit.Steps:
		return reached(model.ReasonSteps, "steps", left.used.Steps, left.limit.Steps)
	case left.used.ToolCalls >= left.limit.ToolCalls:
		return reached(model.ReasonToolCalls, "tool calls", left.used.ToolCalls, left.limit.ToolCalls)
	}
	return nil
}
