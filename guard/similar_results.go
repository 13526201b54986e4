package guard

import (
	"fmt"

	"github.com/reins-guard/reins/model"
)

// similarRun counts results in a row that are nearly the same.
type similarRun struct {
	Last uint64
	Run  int
}

func (s *similarRun) observe(calls []toolPrint) {
	for i := range calls {
		if p := &calls[i]; p.Finished {
			if p.Result != s.Last {
				s.Last, s.Run = p.Result, 0
			}
			s.Run++
		}
	}
}

func (s *similarRun) judge(limit model.Count) (model.Trip, level) {
	at := runLevel(s.Run, limit)
	if at == calm {
		return model.Trip{}, calm
	}
	fact := fmt.Sprintf("the last %d results were nearly identical", s.Run)
	return model.Trip{Reason: model.ReasonSimilarResults, Message: fact, Evidence: fact, Used: float64(s.Run), Limit: float64(limit)}, at
}
