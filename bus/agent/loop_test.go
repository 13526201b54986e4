package agent_test

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/reins-guard/reins/bus/agent"
	"github.com/reins-guard/reins/model"
)

// noLoops keeps these dull scripts from being taken for loops.
const noLoops = "loops: {stagnation: off}\n"

// counter is a model that calls one tool with 1, 2, 3... and answers after the last.
type counter struct {
	last    int
	tool    string
	prompts []agent.Prompt
	ran     []string
}

func (c *counter) loop() *agent.Loop {
	run := func(_ context.Context, args string) (string, error) {
		c.ran = append(c.ran, args)
		return "did " + args, nil
	}
	return &agent.Loop{Model: "gpt-4o", Think: c.think, Tools: map[string]agent.Handler{
		"read":   {Run: run},
		"refund": {Run: run, Write: true},
		"hang":   {Run: func(context.Context, string) (string, error) { time.Sleep(generous); return "", nil }},
	}}
}

func (c *counter) think(ctx context.Context, p agent.Prompt) (agent.Step, error) {
	c.prompts = append(c.prompts, p)
	n := 0
	if len(p.Rounds) > 0 {
		n, _ = strconv.Atoi(p.Rounds[len(p.Rounds)-1].Tools[0].Args)
	}
	step := agent.Step{Usage: agent.Usage{Input: int64(1000 + 1000*len(p.Rounds)), Output: 10}, Text: fmt.Sprint("at ", n)}
	if p.NoTools {
		time.Sleep(100 * time.Millisecond) // long enough for a status to say kill
	}
	if n < c.last { // even when told not to
		step.Tools = []agent.Tool{{Name: c.tool, Args: strconv.Itoa(n + 1)}}
	}
	return step, ctx.Err()
}

func (c *counter) toolFree() (n int) {
	for _, p := range c.prompts {
		if p.NoTools {
			n++
		}
	}
	return n
}

func (r *rig) run(loop *agent.Loop, token string) (answer string, err error) {
	err = r.client.Run(r.t.Context(), agent.Info{Session: "s"}, func(ctx context.Context, s *agent.Session) (err error) {
		if token != "" {
			answer, err = loop.Resume(ctx, s, token)
		} else {
			answer, err = loop.Run(ctx, s, "count")
		}
		return err
	})
	return answer, err
}

func TestLoopWarnsWrapsUpOnceAndResumesWithTheHint(t *testing.T) {
	r := newRig(t, noLoops+"session: {steps: 10}\nhold: 0\nhandover: Over to Support.", agent.StatusEvery(10*time.Millisecond))
	first, token := &counter{last: 13, tool: "read"}, ""
	loop := first.loop()
	loop.SaveToken = func(newest string) error { token = newest; return nil }
	answer, err := r.run(loop, "")
	if stop := stopIn(t, err); stop.Killed || stop.Reason != model.ReasonSteps || stop.Handover != "Over to Support." || strings.Contains(stop.Message, "best answer") || answer != "at 10" {
		t.Errorf("answer %q, stop %+v", answer, stop)
	}
	if len(first.prompts) != 11 || first.toolFree() != 1 || !first.prompts[10].NoTools {
		t.Fatalf("%d calls, %d of them without tools", len(first.prompts), first.toolFree())
	}
	if first.prompts[2].Notice != "" || first.prompts[9].Notice == "" {
		t.Errorf("the early notice is %q and the late one %q", first.prompts[2].Notice, first.prompts[9].Notice)
	}
	stopped := r.show("s")
	if stopped.State != model.Stopped || !stopped.Obeyed || stopped.Steps != 11 {
		t.Errorf("the session is %+v", stopped.Summary)
	}

	second := &counter{last: 13, tool: "read"}
	_, err = r.run(second.loop(), token)
	if stopIn(t, err); len(second.prompts) > 0 {
		t.Error("the token lifted a limit")
	}
	r.do("s", model.Command{Verb: model.VerbGrant, Grant: model.Amounts{Steps: 50}, Hint: "only three more"})
	if _, err := r.run(second.loop(), "not-the-token"); err == nil || len(second.prompts) > 0 {
		t.Errorf("a wrong token gave %v", err)
	}
	answer, err = r.run(second.loop(), token)
	must(t, err)
	resumed := second.prompts[0]
	if answer != "at 13" || resumed.Task != "count" || len(resumed.Rounds) != 10 || !strings.Contains(resumed.Notice, "only three more") {
		t.Errorf("answer %q, first prompt %+v", answer, resumed)
	}
	if d := r.show("s"); d.Spent <= stopped.Spent || d.Steps != 15 || d.Outcome != model.OutcomeSuccess {
		t.Errorf("the session is %+v", d.Summary)
	}
}

func TestLoopTrims(t *testing.T) {
	r := newRig(t, noLoops+"context: {trim_to: 3}")
	c := &counter{last: 8, tool: "read"}
	answer, err := r.run(c.loop(), "")
	must(t, err)
	for _, p := range c.prompts {
		if len(p.Rounds) > 3 || p.Notice != "" {
			t.Errorf("a prompt has %d rounds and the notice %q", len(p.Rounds), p.Notice)
		}
	}
	if answer != "at 8" {
		t.Errorf("the answer is %q", answer)
	}
}

func TestLoopCompactsAndPaysForIt(t *testing.T) {
	r := newRig(t, noLoops+"context: {compact_above: 6500, compact_keep: 2}")
	c := &counter{last: 9, tool: "read"}
	answer, err := r.run(c.loop(), "")
	must(t, err)
	last := c.prompts[len(c.prompts)-1]
	if answer != "at 9" || len(c.ran) != 9 || c.toolFree() != 1 || !strings.HasPrefix(last.Summary, "at ") || len(last.Rounds) > 6 {
		t.Errorf("answer %q after %v and %d summaries; the last prompt is %+v", answer, c.ran, c.toolFree(), last)
	}
	if d := r.show("s"); d.Steps != 11 {
		t.Errorf("%d steps were counted", d.Steps)
	}
}

func TestLoopRunsOnlyWhatIsApproved(t *testing.T) {
	r := newRig(t, noLoops)
	c := &counter{last: 2, tool: "refund"}
	done := begin(func() error { _, err := r.run(c.loop(), ""); return err })
	for i, verb := range []model.Verb{model.VerbDeny, model.VerbApprove} {
		d := r.until("s", func(d *model.Detail) bool {
			return len(d.Pending) == 1 && model.Unquote(d.Pending[0].Args) == strconv.Itoa(i+1)
		})
		r.do("", model.Command{Verb: verb, Approval: d.Pending[0].ID})
	}
	must(t, receive(t, done))
	denied := c.prompts[1].Rounds[0].Tools[0]
	if fmt.Sprint(c.ran) != "[2]" || !denied.Failed || !strings.HasPrefix(denied.Result, "Not run") {
		t.Errorf("it ran %v, and the model was told %+v", c.ran, denied)
	}
	if d := r.show("s"); d.Steps != 3 || d.ToolCalls != 2 {
		t.Errorf("%d steps and %d tool calls", d.Steps, d.ToolCalls)
	}
}

func TestLoopTellsTheModelOfToolsThatHangOrDoNotExist(t *testing.T) {
	r := newRig(t, noLoops+"session: {tool_time: 200ms}\nhold: 0")
	for tool, want := range map[string]string{"hang": "timed out", "typo": "no tool named"} {
		c := &counter{last: 1, tool: tool}
		_ = r.client.Run(t.Context(), agent.Info{}, func(ctx context.Context, s *agent.Session) error {
			_, err := c.loop().Run(ctx, s, "count") // the guard's own timer may stop it too
			return err
		})
		if got := c.prompts[1].Rounds[0].Tools[0]; !got.Failed || !strings.Contains(got.Result, want) {
			t.Errorf("%s: the model was told %+v", tool, got)
		}
	}
}

func TestAToolsPanicReachesTheCallerAndEndsTheSession(t *testing.T) {
	r := newRig(t, noLoops)
	loop := (&counter{last: 1, tool: "read"}).loop()
	loop.Tools["read"] = agent.Handler{Run: func(context.Context, string) (string, error) { panic("oops") }}
	defer func() {
		if why, d := recover(), r.show("s"); !strings.HasPrefix(fmt.Sprint(why), "oops") || d.Outcome != model.OutcomeFailure {
			t.Errorf("recovered %v, and the session is %+v", why, d.Summary)
		}
	}()
	_, _ = r.run(loop, "")
}

func TestLoopFreesTheMoneyOfAFailedCall(t *testing.T) {
	r := newRig(t, "")
	ctx, s := r.open(agent.Info{Session: "s"})
	down := errors.New("503")
	loop := agent.Loop{Model: "gpt-4o", Think: func(context.Context, agent.Prompt) (agent.Step, error) { return agent.Step{}, down }}
	_, err := loop.Run(ctx, s, "")
	if d := r.show("s"); !errors.Is(err, down) || d.Steps != 0 || d.Reserved != 0 {
		t.Errorf("got %v, and the session is %+v", err, d.Summary)
	}
}

func TestLoopChargesForACallThatAKillCutShort(t *testing.T) {
	r := newRig(t, noLoops+"prices: {gpt-4o: {input: 100, output: 0}}")
	c := &counter{last: 5, tool: "read"}
	loop := c.loop()
	loop.Think = func(ctx context.Context, p agent.Prompt) (agent.Step, error) {
		if len(p.Rounds) == 0 {
			return c.think(ctx, p)
		}
		r.do("s", kill)
		<-ctx.Done()
		return agent.Step{}, ctx.Err()
	}
	_, err := r.run(loop, "")
	if d := r.show("s"); !stopIn(t, err).Killed || d.Spent != 20*model.Cent || !d.Estimated {
		t.Errorf("got %v, and the session is %+v", err, d.Summary)
	}
}

func TestAKilledLoopResumesWithoutRepeatingAToolEvenFromAHugeHistory(t *testing.T) {
	r := newRig(t, noLoops)
	c, token := &counter{last: 5, tool: "read"}, ""
	loop := c.loop()
	loop.SaveToken = func(newest string) error { token = newest; return nil }
	loop.Tools["read"] = agent.Handler{Run: func(ctx context.Context, args string) (string, error) {
		if args == "4" {
			r.do("s", kill)
			<-ctx.Done()
		}
		return strings.Repeat("page ", 80_000), nil
	}}
	_, err := r.run(loop, "")
	stopIn(t, err)
	r.do("s", resume)
	again := &counter{last: 5, tool: "read"}
	_, err = r.run(again.loop(), token)
	must(t, err)
	if fmt.Sprint(again.ran) != "[5]" || !strings.Contains(again.prompts[0].Summary, "left out") {
		t.Errorf("it ran %v with the summary %q", again.ran, again.prompts[0].Summary)
	}
}
