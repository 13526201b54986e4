package tui

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/reins-guard/reins/model"
)

// gauge is a named bar with its figures.
type gauge struct {
	name, figures string
	share         float64
	// welcome marks one that is better the fuller it is.
	welcome bool
}

// gaugesOf lists progress, each limit that is on, and stagnation.
func gaugesOf(d *model.Detail) []gauge {
	var gauges []gauge
	if progress, reported := progressOf(d); reported {
		gauges = append(gauges, gauge{"progress", percent(progress), progress, true})
	}
	for _, g := range d.Gauges {
		figures := g.Reason.Format(g.Used) + "/" + strings.TrimSuffix(g.Reason.Format(g.Limit), ".00")
		gauges = append(gauges, gauge{name: reasonWords(g.Reason), figures: figures, share: share(g.Used, g.Limit)})
	}
	if len(d.Curve) > 0 && !slices.ContainsFunc(d.Gauges, func(g model.Gauge) bool { return g.Reason == model.ReasonStagnation }) {
		gauges = append(gauges, gauge{name: "stagnation", figures: percent(d.Stagnation), share: d.Stagnation})
	}
	return gauges
}

func (g gauge) line(width, nameWidth, figuresWidth int) line {
	bar, ink := meter(g.share, width-nameWidth-figuresWidth-2, accent), heat(g.share, plain)
	if g.welcome {
		bar[0].style, ink = good, plain
	}
	return append(say(muted, fmt.Sprintf("%-*s ", nameWidth, g.name)), bar...).add(ink, fmt.Sprintf(" %*s", figuresWidth, g.figures))
}

func (a *app) drawLimits(r rect, gauges []gauge) {
	title := say(accent|bold, "Limits")
	if hidden := len(gauges) - (r.h - 1); hidden > 0 {
		title = title.add(muted, " · ").add(accent|bold, "i").add(muted, fmt.Sprintf(" shows %d more", hidden))
	}
	a.write(r.cutTop(1), title)
	a.drawGauges(r, gauges, 1)
}

// drawGauges fills r column by column. If they do not all fit, the emptiest are left out.
func (a *app) drawGauges(r rect, gauges []gauge, across int) {
	for gauges = slices.Clone(gauges); len(gauges) > r.h*across; {
		at := slices.Index(gauges, slices.MinFunc(gauges, func(a, b gauge) int { return cmp.Compare(a.share, b.share) }))
		gauges = slices.Delete(gauges, at, at+1)
	}
	for _, column := range r.columns(across, 3) {
		shown := gauges[:min(len(gauges), r.h)]
		gauges = gauges[len(shown):]
		nameWidth, figuresWidth := 0, 0
		for _, g := range shown {
			nameWidth, figuresWidth = max(nameWidth, len(g.name)), max(figuresWidth, len(g.figures))
		}
		for y, g := range shown {
			a.write(column.row(y), g.line(column.w, nameWidth, figuresWidth))
		}
	}
}
