package tui

import (
	"context"
	"time"

	tea "charm.land/bubbletea/v2"

	"github.com/reins-guard/reins/model"
)

// previewSteps is how many of its latest steps are fetched for the selected session.
const previewSteps = 40

// watch is what has been fetched about the session in focus.
type watch struct {
	key    model.Key
	detail *model.Detail
	steps  list[stepRow, stepKey]
	// want is how many steps to fetch, and had how many were asked for last time.
	want, had        int
	trouble          error
	outdated, asking bool
	fetched          time.Time
}

// aim turns to e, which may be nil. At most one fetch is in flight, however fast the cursor moves.
func (w *watch) aim(e *entry) {
	var key model.Key
	if e != nil {
		key = e.Key
	}
	if key != w.key {
		*w = watch{key: key, want: previewSteps, outdated: true, asking: w.asking}
		w.steps.keyOf = stepRow.key
	}
}

func (a *app) followSession() tea.Cmd {
	w := &a.watch
	if a.page != nil && w.steps.cursor+w.steps.height >= len(w.steps.rows) && w.had == w.want && w.detail != nil && w.detail.Steps > w.want {
		w.want, w.outdated = 4*w.want, true
	}
	// Time gauges move without any event, so they are read again with each sort.
	ageing := w.detail != nil && !w.detail.Ended() || w.trouble != nil
	if w.key == (model.Key{}) || w.asking || !w.outdated && (!ageing || !a.pace.sorted.After(w.fetched)) {
		return nil
	}
	key := w.key
	w.asking, w.outdated, w.fetched = true, false, a.clock()
	return fetch(a, patience, func(ctx context.Context) (model.Detail, error) { return a.source.Show(ctx, key) },
		func(detail model.Detail, err error) tea.Cmd {
			w.asking = false
			if key != w.key {
				return nil
			}
			current := w.detail != nil && w.detail.Batch == detail.Batch && w.had == w.want && w.trouble == nil
			a.dirty = true
			if err != nil {
				w.trouble = err
				return nil
			}
			if w.detail = &detail; current {
				return nil
			}
			return a.fetchSteps(&detail)
		})
}

func (a *app) fetchSteps(detail *model.Detail) tea.Cmd {
	w := &a.watch
	want := w.want
	w.asking = true
	return fetch(a, 3*patience, func(ctx context.Context) ([]model.Step, error) { return a.source.Steps(ctx, detail, want) },
		func(steps []model.Step, err error) tea.Cmd {
			w.asking = false
			if w.detail != detail {
				return nil
			}
			if w.trouble, a.dirty = err, true; err != nil {
				return nil
			}
			// A cursor on the latest step stays on whichever is latest.
			latest := w.steps.cursor == 0
			w.steps.replace(stepRows(steps))
			if w.had = want; latest {
				w.steps.cursor = 0
			}
			return nil
		})
}
