package tui

import (
	"fmt"
	"math"
	"slices"

	"github.com/reins-guard/reins/model"
)

func (a *app) drawCharts(r rect, d *model.Detail) {
	if r.w < 56 || d.Context == 0 && !slices.ContainsFunc(d.Curve, func(p model.Point) bool { return p.Context > 0 }) {
		a.drawCost(r, d)
		return
	}
	a.drawCost(r.cutLeft(r.w*53/100), d)
	r.cutLeft(2)
	a.drawContext(r, d)
}

// along gives a value for each of width columns that span the whole curve, whose points may be thinned unevenly.
// A column that covers several points takes the largest; one between two points takes the later, or with ramp a blend.
func along(curve []model.Point, width int, ramp bool, value func(model.Point) float64) []float64 {
	if len(curve) == 0 || width <= 0 {
		return nil
	}
	out := make([]float64, width)
	last, next := float64(curve[len(curve)-1].Step), 0
	for x := range out {
		from, to := last*float64(x)/float64(width), last*float64(x+1)/float64(width)
		for next < len(curve)-1 && float64(curve[next].Step) <= from {
			next++
		}
		end := next
		for end < len(curve)-1 && float64(curve[end].Step) < to && (ramp || float64(curve[end+1].Step) <= to) {
			end++
		}
		out[x] = value(curve[next])
		for _, p := range curve[next : end+1] {
			out[x] = max(out[x], value(p))
		}
		if ramp {
			var before model.Point
			if end > 0 {
				before = curve[end-1]
			}
			part := min(share(to-float64(before.Step), float64(curve[end].Step-before.Step)), 1)
			out[x] = value(before) + part*(value(curve[end])-value(before))
		}
	}
	return out
}

// horizon is how many steps to forecast: far enough to pass the budget, if that leaves room for the past.
func horizon(d *model.Detail) model.Count {
	if d.Ended() || d.State == model.Killed || d.Forecast.Next <= 0 {
		return 0
	}
	steps := model.Count(max(d.Steps, 1))
	ahead := max(steps/3, 1)
	if reach := d.Forecast.Buys(d.Budget - d.Spent); d.Budget != model.Off && reach < 2*steps {
		ahead = max(ahead, reach+reach/8+1)
	}
	return ahead
}

func (a *app) costTitle(d *model.Detail, width int) line {
	title := say(costInk|bold, "Cost ").add(bold, d.Spent.String())
	if used := share(d.Spent, d.Budget); d.Budget == model.Off {
		title = title.add(muted, " · no budget")
	} else {
		title = title.add(muted, " of "+d.Budget.String()+" · ").add(heat(used, muted), percent(used))
	}
	if horizon(d) == 0 {
		return title
	}
	next := d.Forecast.Next.String()
	return a.fitting(width, slices.Clone(title).add(muted, " · next step "+next), slices.Clone(title).add(muted, " · next "+next), title)
}

// drawCost shows spend so far as a solid curve, and the forecast as a dotted one, against the budget's line.
func (a *app) drawCost(r rect, d *model.Detail) {
	a.write(r.cutTop(1), a.costTitle(d, r.w))
	if r.h < 2 {
		return
	}
	foot, ahead := a.footOf(&r), horizon(d)
	peak := model.Sum(d.Spent, d.Forecast.Cost(ahead))
	// A curve far below its budget would be a flat line, so the axis is broken instead.
	broken := d.Budget != model.Off && peak < d.Budget/3
	// Labels and the budget's line stand at the middle of a row; top is the value at the chart's upper edge.
	var top float64
	edgeAbove := func(value model.Money, row int) float64 {
		return float64(value) * float64(r.h) / (float64(r.h-row) - 0.5)
	}
	labels, budgetRow := map[int]string{r.h - 1: "$0"}, 0
	switch {
	case d.Budget == model.Off:
		top, labels[0], budgetRow = edgeAbove(peak, 0), round(peak), -1
	case broken:
		top, labels[1] = edgeAbove(peak, 1), round(peak)
	default:
		if peak > d.Budget && r.h >= 5 {
			budgetRow = max(r.h/5, 1)
		}
		for budgetRow < r.h-1 && edgeAbove(d.Budget, budgetRow) < float64(d.Spent) {
			budgetRow++
		}
		top = max(edgeAbove(d.Budget, budgetRow), float64(d.Spent))
	}
	labels[budgetRow] = round(d.Budget)
	r = a.axis(r, labels)
	budget := r.row(budgetRow)

	past := r.cutLeft(int(math.Round(float64(r.w) * (1 - share(ahead, model.Count(max(d.Steps, 1))+ahead)))))
	var forecast []float64
	for x := range r.w {
		n := float64(ahead) * float64(x+1) / float64(r.w)
		if value := float64(d.Spent) + n*float64(d.Forecast.Next) + max(n*(n-1)/2, 0)*float64(d.Forecast.Rise); value <= top && len(d.Curve) > 0 {
			forecast = append(forecast, value)
		}
	}
	a.rule(budget, "╌", bad)
	a.write(budget, say(bad, "╌ budget "))
	if broken {
		a.set(budget.x-1, budget.y, "≈", muted)
		a.writeRight(budget, a.fitting(budget.w-10, say(muted, " far above this scale"), say(muted, " far above"), nil))
	}
	a.shade(r, forecast, top, costInk)
	a.area(past, along(d.Curve, past.w, true, func(p model.Point) float64 { return float64(p.Spent) }), top, float64(d.Budget), costInk)
	a.drawFoot(foot, past, d, ahead > 0)
}

// footOf takes a row for the step numbers off a chart that can spare one.
func (a *app) footOf(r *rect) rect {
	if r.h < 6 {
		return rect{}
	}
	return r.cutBottom(1)
}

func (a *app) drawFoot(foot, past rect, d *model.Detail, forecast bool) {
	foot.cutLeft(past.x - foot.x)
	under := foot.cutLeft(past.w)
	if now := say(muted, fmt.Sprintf("step %d", d.Steps)); under.w >= a.width(now) {
		a.writeRight(under, now)
	}
	if forecast {
		a.writeRight(foot, a.fitting(foot.w, say(muted, "  forecast"), nil))
	}
}

// drawContext shows the size of each step's prompt, so that a jump or a compaction stands out.
func (a *app) drawContext(r rect, d *model.Detail) {
	name := say(contextInk|bold, "Context ").add(bold, d.Context.String())
	title := name.add(contextInk, " "+signed(d.Growth)).add(muted, "/step")
	forms := []line{title}
	if used := share(d.Context, d.Window); d.Window > 0 {
		short := slices.Clone(title).add(muted, " · ").add(heat(used, muted), percent(used))
		forms = []line{
			slices.Clone(short).add(muted, " of "+d.Window.String()+" window"), slices.Clone(short).add(muted, " of "+d.Window.String()), short, title,
		}
	}
	a.write(r.cutTop(1), a.fitting(r.w, forms...))
	if r.h < 2 {
		return
	}
	top := d.Context
	for _, p := range d.Curve {
		top = max(top, model.Count(p.Context))
	}
	foot := a.footOf(&r)
	r = a.axis(r, map[int]string{0: top.String(), r.h - 1: "0"})
	sizes := along(d.Curve, r.w, false, func(p model.Point) float64 { return float64(p.Context) })
	if each := min(r.w/max(len(d.Curve), 1), 8); each >= 3 {
		// Few steps are drawn as separate bars.
		sizes = sizes[:0]
		for _, p := range d.Curve {
			sizes = append(append(sizes, slices.Repeat([]float64{float64(p.Context)}, each-1)...), 0)
		}
		r.w = max(len(sizes)-1, 0)
	}
	a.area(r, sizes, float64(top)*float64(r.h)/(float64(r.h)-0.5), float64(d.Window), contextInk)
	a.drawFoot(foot, r, d, false)
}

// drawProgress sets what the agent says it has achieved beside how stuck the detector finds it.
func (a *app) drawProgress(r rect, d *model.Detail) {
	chart := func(r rect, title line, ink style, top string, value func(model.Point) float64) {
		a.write(r.cutTop(1), title)
		r = a.axis(r, map[int]string{0: top, r.h - 1: "0"})
		values := along(d.Curve, r.w+1, false, value)
		for i, v := range values {
			if v < 0 {
				values[i] = math.NaN()
			}
		}
		a.plot(r, values, ink)
	}
	if progress, reported := progressOf(d); reported {
		chart(r.cutLeft(r.w*53/100), say(good|bold, "Progress ").add(bold, percent(progress)).add(muted, " by its own account"), good, "100%",
			func(p model.Point) float64 { return float64(p.Progress) })
		r.cutLeft(2)
	}
	chart(r, say(warn|bold, "Stagnation ").add(bold, percent(d.Stagnation)).add(muted, " of what trips"), warn, "trip",
		func(p model.Point) float64 { return float64(p.Stagnation) })
}

func progressOf(d *model.Detail) (progress float64, reported bool) {
	if len(d.Curve) == 0 {
		return 0, false
	}
	progress = float64(d.Curve[len(d.Curve)-1].Progress)
	return progress, progress >= 0
}
