package demo

import (
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/reins-guard/reins/guard/guardtest"
	"github.com/reins-guard/reins/model"
)

func record(r *Recording, session string, steps int, outcome model.Outcome) {
	for i := range steps {
		call := fmt.Sprint("c", i)
		add := func(e model.Event) {
			e.Tenant, e.Session, e.Agent, e.Call, e.Time = "t", session, "bot", call, model.Time(i+1)
			r.Add(&e)
		}
		add(model.Event{Type: model.EventCheck})
		add(model.Event{Type: model.EventStep, Cost: new(10 * model.Cent), Tools: []model.Tool{{ID: call, Name: "read", Args: model.Quote(call)}}})
		add(model.Event{Type: model.EventStep, Tools: []model.Tool{{ID: call, Result: model.Quote("page " + call)}}})
	}
	if outcome != "" {
		r.Add(&model.Event{Tenant: "t", Session: session, Type: model.EventEnd, Outcome: outcome})
	}
}

func TestRecordedRunsPlayOnceAndObey(t *testing.T) {
	t.Parallel()
	stack := guardtest.Start(t, "session: {steps: 4}\nloops: {stagnation: off}")
	r := &Recording{Pace: 2 * time.Millisecond}
	record(r, "granted", 6, model.OutcomeSuccess)
	record(r, "killed", 6, model.OutcomeSuccess)
	record(r, "failed", 2, model.OutcomeFailure)
	record(r, "unknown", 3, "")
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	played := make(chan struct{})
	go func() { r.Play(ctx, stack.Link, 3); close(played) }()

	for session, cmd := range map[string]model.Command{
		"granted": {Verb: model.VerbGrant, Grant: model.Amounts{Steps: 10}},
		"killed":  {Verb: model.VerbKill},
	} {
		cmd.Sessions = []model.Key{{Tenant: "t", Session: session}}
		for ctx.Err() == nil {
			if d, _ := stack.Operator.Show(ctx, cmd.Sessions[0]); d.State == model.Paused {
				break
			}
			time.Sleep(5 * time.Millisecond)
		}
		if _, err := stack.Operator.Do(ctx, cmd); err != nil {
			t.Fatal(err)
		}
	}
	<-played
	for session, want := range map[string]string{
		"granted": "6 $0.60 success", "killed": "4 $0.40 stopped", "failed": "2 $0.20 failure", "unknown": "3 $0.30 ",
	} {
		d, err := stack.Operator.Show(t.Context(), model.Key{Tenant: "t", Session: session})
		if got := fmt.Sprint(d.Steps, " ", d.Spent, " ", d.Outcome); err != nil || got != want || !d.Ended() || d.ToolCalls != d.Steps {
			t.Errorf("%s: got %q, want %q: %v, %+v", session, got, want, err, d.Summary)
		}
	}
}
