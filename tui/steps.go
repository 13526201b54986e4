package tui

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/reins-guard/reins/model"
)

// stepRow is one tool call of a step, or a step that made none.
type stepRow struct {
	step *model.Step
	call int
}

type stepKey struct{ step, call int }

func (r stepRow) key() stepKey { return stepKey{r.step.Number, r.call} }

func (r stepRow) tool() *model.StepTool {
	if len(r.step.Tools) == 0 {
		return nil
	}
	return &r.step.Tools[r.call]
}

// stepRows lists the latest step first.
func stepRows(steps []model.Step) []stepRow {
	var rows []stepRow
	for i := range slices.Backward(steps) {
		for call := range max(len(steps[i].Tools), 1) {
			rows = append(rows, stepRow{&steps[i], call})
		}
	}
	return rows
}

func (w *watch) stepPosition() line {
	row, ok := w.steps.selected()
	if !ok || w.detail == nil {
		return nil
	}
	return say(muted, fmt.Sprintf("step %d of %d", row.step.Number, w.detail.Steps))
}

func (a *app) drawSteps(r rect, paged bool) {
	w := &a.watch
	switch {
	case w.trouble != nil && !a.feed.stale():
		a.write(r, say(bad, "Cannot read this session: "+w.trouble.Error()))
	case len(w.steps.rows) == 0 && w.had > 0 && w.detail.Steps > 0:
		a.write(r, say(muted, "Its steps are no longer in the journal."))
	case len(w.steps.rows) == 0 && w.had > 0:
		a.write(r, say(muted, "No steps yet."))
	case len(w.steps.rows) == 0:
	case r.h < 3:
		for y, row := range w.steps.rows[w.steps.cursor:] {
			if y == r.h {
				break
			}
			l := slices.Concat(say(muted, fmt.Sprintf("step %d ", row.step.Number)), noteCell(row, 0), say(plain, " "), callCell(row, 0))
			if row.tool() != nil {
				l = append(l.add(muted, " → "), resultCell(row, 0)...)
			}
			a.write(r.row(y), l)
		}
	default:
		first := func(cell func(*model.Step) string) func(stepRow, int) line {
			return func(row stepRow, _ int) line {
				if row.call > 0 {
					return nil
				}
				return say(muted, cell(row.step))
			}
		}
		r.x, r.w = r.x-1, r.w+2
		table[stepRow, stepKey]{list: &w.steps, passive: !paged, columns: []column[stepRow]{
			{title: "STEP", width: 4, right: true, cell: first(func(s *model.Step) string { return strconv.Itoa(s.Number) })},
			{title: "TIME", width: 8, from: 130, cell: first(func(s *model.Step) string { return local(s.Time).Format("15:04:05") })},
			{title: "COST", width: 6, right: true, from: 60, cell: first(func(s *model.Step) string { return stepCost(s.Cost) })},
			{title: "CTX", width: 5, right: true, from: 84, cell: first(func(s *model.Step) string { return model.Count(s.Usage.Input).String() })},
			{title: "NOTE", width: 4, most: 10, cell: noteCell},
			{title: "CALL", width: min(r.w/2, 36), most: 80, cell: callCell},
			{title: "RESULT", width: 6, most: 6 + r.w/5, greedy: true, from: 50, cell: resultCell},
		}}.draw(a, r)
	}
}

// stepCost keeps a third decimal, since steps often differ by less than a cent.
func stepCost(cost model.Money) string {
	if cost >= model.Cent/10 && cost < 9*model.Dollar {
		return fmt.Sprintf("$%.3f", cost.Dollars())
	}
	return brief(cost)
}

// noteCell marks what repeats: the same call again, or a result with nothing new in it.
func noteCell(row stepRow, _ int) line {
	switch tool := row.tool(); {
	case tool == nil:
	case tool.Repeats > 0:
		return say(warn|bold, "↻ call ×"+strconv.Itoa(tool.Repeats+1))
	case tool.Stale:
		return say(warn, "= no news")
	}
	return nil
}

func callCell(row stepRow, _ int) line {
	tool := row.tool()
	switch {
	case tool != nil:
		return say(plain, tool.Name).add(muted, " "+argsBriefly(tool.Args))
	case row.step.Text != "":
		return say(muted, "“"+head(row.step.Text)+"”")
	}
	return say(muted, "model call")
}

// argsBriefly drops an object's punctuation, so that the values that differ from call to call are in sight.
func argsBriefly(args []byte) string {
	start := string(args[:min(len(args), 1024)])
	if !strings.HasPrefix(start, "{") {
		return start
	}
	var pairs []string
	gjson.Parse(start).ForEach(func(name, value gjson.Result) bool {
		pairs = append(pairs, name.Str+"="+value.Raw)
		return true
	})
	return strings.Join(pairs, " ")
}

func resultCell(row stepRow, _ int) line {
	tool := row.tool()
	switch {
	case tool == nil:
		return nil
	case !tool.Finished():
		return say(muted, "no result")
	}
	result := strings.Join(strings.Fields(head(model.Unquote(tool.Result))), " ")
	if tool.Failed {
		return say(bad, "✕ "+result)
	}
	return say(good, "✓ ").add(muted, result)
}

func (a *app) readStep(step *model.Step) *reader {
	title := fmt.Sprintf("Step %d of %s", step.Number, a.watch.key)
	return &reader{title: title, about: true, text: func(width int) []line {
		s := sheet{canvas: &a.canvas, width: width}
		u, cost := &step.Usage, step.Cost.String()
		if step.Estimated {
			cost += ", estimated"
		}
		s.item("time", stamp(a.fleet.now(), step.Time))
		s.item("model", step.Model)
		s.item("cost", fmt.Sprintf("%s for %s tokens in (%s cached) and %s out", cost, model.Count(u.Input), model.Count(u.Cached), model.Count(u.Output)))
		s.item("verdict", strings.TrimSuffix(string(step.Action)+": "+reasonWords(step.Reason), ": "))
		if step.Text != "" {
			s.heading(say(accent|bold, "Text"))
			s.block(step.Text)
		}
		for i := range step.Tools {
			tool := &step.Tools[i]
			heading := say(accent|bold, "Call ").add(bold, tool.Name)
			if tool.Repeats > 0 {
				heading = heading.add(warn, " · ↻ repeats "+counted(tool.Repeats, "recent call"))
			}
			s.heading(heading)
			s.block(exactJSON(tool.Args))
			s.heading(resultHeading(tool))
			if len(tool.Result) > 0 && tool.Result[0] == '"' {
				s.block(model.Unquote(tool.Result))
			} else {
				s.block(exactJSON(tool.Result))
			}
		}
		return s.lines
	}}
}

func resultHeading(tool *model.StepTool) line {
	heading := say(accent|bold, "Result ")
	switch {
	case !tool.Finished():
		return heading.add(muted, "none was reported")
	case tool.Failed:
		heading = heading.add(bad|bold, "✕ failed")
	default:
		heading = heading.add(good, "✓ ok")
	}
	if tool.Seconds > 0 {
		heading = heading.add(muted, " in "+model.Seconds(tool.Seconds).String())
	}
	if tool.Stale {
		heading = heading.add(warn, " · = nothing new in it")
	}
	return heading
}
