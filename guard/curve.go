package guard

import (
	"math"
	"math/bits"
	"slices"

	"github.com/reins-guard/reins/model"
)

const (
	maxPoints = 128
	// exactPoints at the end of a curve are never thinned, and feed the sparkline.
	exactPoints = 17
)

// curve is a session's history in bounded space.
type curve []model.Point

func (c curve) steps() int {
	if len(c) == 0 {
		return 0
	}
	return int(c[len(c)-1].Step)
}

// extend starts a step's point, where the last one left off.
func (c *curve) extend(step int) {
	point := model.Point{Progress: -1}
	if len(*c) > 0 {
		point = (*c)[len(*c)-1]
	}
	point.Step = int32(step)
	if len(*c) == maxPoints {
		c.thin()
	}
	*c = append(*c, point)
}

// thin merges the older points into even buckets, keeping each one's peaks.
func (c *curve) thin() {
	old := len(*c) - exactPoints
	// Strides that double keep the buckets of one thinning inside those of the next.
	stride := int32(1) << bits.Len(uint(c.steps()/(maxPoints*3/4)))
	kept := (*c)[:1]
	for _, point := range (*c)[1:old] {
		last := &kept[len(kept)-1]
		if len(kept) == 1 || last.Step/stride != point.Step/stride {
			kept = append(kept, point)
			continue
		}
		point.Context, point.Stagnation = max(point.Context, last.Context), max(point.Stagnation, last.Stagnation)
		*last = point
	}
	kept = append(kept, (*c)[old:]...)
	*c = kept
}

func (c curve) at(step int) *model.Point {
	if at, found := slices.BinarySearchFunc(c, step, func(p model.Point, step int) int { return int(p.Step) - step }); found {
		return &c[at]
	}
	return nil
}

// report sets what e says of a step.
func (c curve) report(step int, e *model.Event) {
	point := c.at(step)
	if point == nil {
		return
	}
	if e.Usage != nil {
		point.Context = int32(min(e.Usage.Input, math.MaxInt32))
	}
	if e.Progress != nil {
		point.Progress = float32(*e.Progress)
	}
}

func (c curve) score(step int, stagnation float32) {
	if step != 0 && len(c) > 0 {
		c[len(c)-1].Stagnation = stagnation
	}
}

func (c curve) spend(total model.Money) {
	if len(c) > 0 {
		c[len(c)-1].Spent = total
	}
}

// spark is the cost of the latest steps, scaled so that the dearest is 255.
func (c curve) spark() []byte {
	var before, dearest model.Money
	if len(c) >= exactPoints {
		before, c = c[len(c)-exactPoints].Spent, c[len(c)-exactPoints+1:]
	}
	var costs [exactPoints]model.Money
	for i, point := range c {
		costs[i], before = max(point.Spent-before, 0), point.Spent
		dearest = max(dearest, costs[i])
	}
	if dearest == 0 {
		return nil
	}
	spark := make([]byte, len(c))
	for i := range spark {
		spark[i] = byte(255 * float64(costs[i]) / float64(dearest))
	}
	return spark
}
