package tui

import (
	"fmt"
	"math"
	"slices"

	"github.com/reins-guard/reins/model"
)

func (a *app) drawCharts(r rect, d *model.Detail) {
	if r.w < 56 {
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

// drawCost shows spend so far as a solid curve, and the forecast as a dashed one, under the budget's line.
func (a *app) drawCost(r rect, d *model.Detail) {
	title := say(costInk|bold, "Cost ").add(bold, d.Spent.String())
	used := share(d.Spent, d.Budget)
	if d.Budget == model.Off {
		title = title.add(muted, " · no budget")
	} else {
		title = title.add(muted, " of "+d.Budget.String()+" · ").add(heat(used, muted), percent(used))
	}
	a.write(r.cutTop(1), a.fitting(r.w, slices.Clone(title).add(muted, " · next "+d.Forecast.Next.String()), title))
	if r.h < 2 {
		return
	}

	steps, ahead := model.Count(max(d.Steps, 1)), model.Count(0)
	if !d.Ended() && d.State != model.Killed && d.Forecast.Next > 0 {
		// Far enough to meet the budget, if that leaves room for the past.
		ahead = max(steps/4, 1)
		if reach := d.Forecast.Buys(d.Budget - d.Spent); reach < 2*steps {
			ahead = max(ahead, reach+1)
		}
	}
	peak := model.Sum(d.Spent, d.Forecast.Cost(ahead))
	// A curve far below its budget would be a flat line, so the axis is broken instead.
	broken := d.Budget != model.Off && peak < d.Budget/3
	top, budgetRow := peak, -1
	if d.Budget != model.Off {
		budgetRow = 0
		if !broken {
			top = max(d.Budget, d.Spent)
			budgetRow = int(math.Round((1 - share(d.Budget, top)) * float64(r.h-1)))
		}
	}
	foot := a.footOf(&r)
	budgetRow = min(budgetRow, r.h-1)
	labels := map[int]string{r.h - 1: "$0", 0: round(top)}
	if broken {
		labels[1] = round(top)
	}
	if budgetRow >= 0 {
		labels[budgetRow] = round(d.Budget)
	}
	r = a.axis(r, labels)
	budget := r.row(budgetRow)
	a.rule(budget, "╌", bad)
	a.write(budget, say(bad, "╌ budget "))
	if broken {
		a.set(r.x-1, r.y, "≈", muted)
		a.writeRight(budget, a.fitting(r.w-10, say(muted, " above this scale "), nil))
		r.cutTop(1)
	}

	past := r.cutLeft(int(math.Round(float64(r.w) * share(steps, steps+ahead))))
	// The dashed lines run through the middle of a row, so a full-height curve ends there too.
	ceiling := float64(top) * float64(r.h) / (float64(r.h) - 0.5)
	if len(d.Curve) > 0 {
		spent := along(d.Curve, past.w, true, func(p model.Point) float64 { return float64(p.Spent) })
		a.area(past, spent, ceiling, func(v float64) style { return heat(share(v, float64(d.Budget)), costInk) })
		forecast := make([]float64, r.w+1)
		for x := range forecast {
			n := float64(ahead) * float64(x) / float64(max(r.w, 1))
			forecast[x] = float64(d.Spent) + n*float64(d.Forecast.Next) + max(n*(n-1)/2, 0)*float64(d.Forecast.Rise)
			if x > 1 && forecast[x-2] > float64(top) || math.IsNaN(forecast[max(x-2, 0)]) {
				forecast[x] = math.NaN()
			}
		}
		a.plot(r, forecast, ceiling/float64(2*r.h), float64(top), costInk, true)
	}
	a.drawFoot(foot, past, d, ahead > 0)
}

// footOf takes a row for the step numbers off a chart that can spare one.
func (a *app) footOf(r *rect) rect {
	if r.h < 7 {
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
		a.writeRight(foot, a.fitting(foot.w, say(muted, " forecast"), nil))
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
	if top == 0 {
		a.write(r.row(r.h/2), say(muted, "No token counts reported."))
		return
	}
	foot := a.footOf(&r)
	r = a.axis(r, map[int]string{0: top.String(), r.h - 1: "0"})
	sizes := along(d.Curve, r.w, false, func(p model.Point) float64 { return float64(p.Context) })
	a.area(r, sizes, float64(top)*float64(r.h)/(float64(r.h)-0.5), func(v float64) style { return heat(share(v, float64(d.Window)), contextInk) })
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
		a.plot(r, values, 0, 1, ink, false)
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
