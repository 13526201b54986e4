package model

import (
	"reflect"
	"testing"
)

func TestStepsJoinLateResultsAndUsage(t *testing.T) {
	call := Tool{ID: "t1", Name: "query", Args: []byte(`{}`)}
	answered := call
	answered.Result = []byte(`"400"`)
	got := Steps([]Record{
		{Event: &Event{Type: EventCheck}},
		{Step: 1, Time: 10, Cost: 5, Event: &Event{Type: EventStep, Model: "m", Text: "hm", Usage: &Usage{Input: 1}, Estimated: true, Tools: []Tool{call}}},
		{Step: 2, Time: 20, Cost: 9, Event: &Event{Type: EventStep, Cost: new(Money(9)), Tools: []Tool{{Name: "a"}, {Name: "a"}}}},
		{Step: 1, Time: 30, Cost: 7, Event: &Event{Type: EventStep, Usage: &Usage{Input: 2}}},
		{
			Step: 1, Event: &Event{Type: EventCheck, Usage: &Usage{Input: 99}, Tools: []Tool{{ID: "t1", Result: answered.Result}}},
			Marks: []Mark{{Failed: true}}, Verdict: &Verdict{Action: Pause, Reason: ReasonToolFailures},
		},
		{Step: 1, Event: &Event{Type: EventStep, Tools: []Tool{{ID: "t1", Result: []byte(`"sent again"`)}}}},
		{Command: &Command{Verb: VerbResume}},
	})
	want := []Step{
		{
			Number: 1, Time: 10, Model: "m", Text: "hm", Usage: Usage{Input: 2}, Cost: 7,
			Tools: []StepTool{{answered, Mark{Failed: true}}}, Action: Pause, Reason: ReasonToolFailures,
		},
		{Number: 2, Time: 20, Cost: 9, Tools: []StepTool{{Tool: Tool{Name: "a"}}, {Tool: Tool{Name: "a"}}}},
	}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got  %+v\nwant %+v", got, want)
	}
}
