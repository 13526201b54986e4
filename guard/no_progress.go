package guard

import (
	"fmt"

	"github.com/reins-guard/reins/model"
)

// stalledSpend weighs the money spent since progress last rose.
type stalledSpend struct {
	_        struct{} `cbor:",toarray"`
	Reported bool
	Best     float64
	// Mark is the spend when progress last rose.
	Mark, Spent model.Money
}

func (s *stalledSpend) observe(r *round) {
	s.Spent = r.Spent
	if r.Progress != nil && (!s.Reported || *r.Progress > s.Best) {
		s.Reported, s.Best, s.Mark = true, *r.Progress, r.Spent
	}
}

func (s *stalledSpend) judge(limit model.Money) (model.Trip, level) {
	used := s.Spent - s.Mark
	if !s.Reported || used < limit/5*4 {
		return model.Trip{}, calm
	}
	at := warning
	if used >= limit {
		at = tripped
	}
	fact := fmt.Sprintf("%s spent since progress last rose (limit %s)", used, limit)
	return model.Trip{Reason: model.ReasonNoProgress, Message: fact, Used: used.Dollars(), Limit: limit.Dollars()}, at
}
