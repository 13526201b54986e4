package guard

import (
	"fmt"
	"slices"

	"github.com/reins-guard/reins/model"
)

// countIdentical ends the run of every call that this step did not make again.
func (s *streaks) countIdentical(calls []toolPrint) {
	*s = slices.DeleteFunc(*s, func(k streak) bool {
		return !slices.ContainsFunc(calls, func(p toolPrint) bool { return p.Call == k.Key })
	})
	for i := range calls {
		s.extend(calls[i].Call, &calls[i])
	}
}

func (s streaks) judgeIdentical(limit model.Count) (model.Trip, level) {
	worst := s.longest()
	at := runLevel(worst.Run, limit)
	if at == calm {
		return model.Trip{}, calm
	}
	fact := fmt.Sprintf("%s was called %d times in a row with the same arguments", worst.Tool, worst.Run)
	return model.Trip{Reason: model.ReasonIdenticalCalls, Message: fact, Evidence: fact, Used: float64(worst.Run), Limit: float64(limit)}, at
}
