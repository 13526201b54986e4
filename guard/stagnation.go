package guard

import (
	"fmt"
	"slices"

	"github.com/reins-guard/reins/model"
)

// detector scores calls that bring nothing new; a call that does halves the score.
type detector struct {
	Score          float64
	Calls, Results []uint64
}

const recentCalls = 64

func (d *detector) observe(p *toolPrint) model.Mark {
	mark := model.Mark{Failed: p.Failed, Stale: slices.Contains(d.Results, p.Result)}
	for _, known := range d.Calls {
		if known == p.Call {
			mark.Repeats++
		}
	}
	if mark.Stale && (p.Failed || mark.Repeats > 0) {
		d.Score += 12.5
	} else {
		d.Score /= 2
	}
	if len(d.Calls) == recentCalls {
		d.Calls, d.Results = slices.Delete(d.Calls, 0, 1), slices.Delete(d.Results, 0, 1)
	}
	d.Calls, d.Results = append(d.Calls, p.Call), append(d.Results, p.Result)
	return mark
}

func (d *detector) judge(limit model.Count) (model.Trip, level) {
	if d.Score < 0.6*float64(limit) || d.Score == 0 {
		return model.Trip{}, calm
	}
	at := warning
	if d.Score >= float64(limit) {
		at = tripped
	}
	fact := fmt.Sprintf("recent steps brought nothing new (stagnation %.0f of %d)", d.Score, limit)
	return model.Trip{Reason: model.ReasonStagnation, Message: fact, Evidence: fact, Used: d.Score, Limit: float64(limit)}, at
}
