package guard

import (
	"fmt"
	"slices"

	"github.com/reins-guard/reins/model"
)

// countFailures keeps a run for each tool. Only that tool's own success ends it.
func (s *streaks) countFailures(calls []toolPrint) {
	for i := range calls {
		if calls[i].Failed {
			s.extend(calls[i].Name, &calls[i])
		}
	}
	for i := range calls {
		if at := s.find(calls[i].Name); at >= 0 && calls[i].Finished && !calls[i].Failed {
			*s = slices.Delete(*s, at, at+1)
		}
	}
}

func (s streaks) judgeFailures(limit model.Count) (model.Trip, level) {
	worst := s.longest()
	at := runLevel(worst.Run, limit)
	if at == calm {
		return model.Trip{}, calm
	}
	fact := fmt.Sprintf("%s failed %d times in a row", worst.Tool, worst.Run)
	return model.Trip{Reason: model.ReasonToolFailures, Message: fact, Evidence: fact, Used: float64(worst.Run), Limit: float64(limit)}, at
}
