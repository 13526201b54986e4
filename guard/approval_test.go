package guard

import (
	"testing"

	"github.com/reins-guard/reins/model"
)

const refund = "'session':'s','type':'tool','tools':[{'name':'refund_order','args':{'usd':%d,'order':7}}]"

func TestOnlyTheApprovedCallRunsAndOnlyOnce(t *testing.T) {
	w := newWorld(t, "approve: ['refund*']")
	small := w.want("running pause approval", refund, 1).Approval
	large := w.want("running pause approval", refund, 82000).Approval
	same(t, "asking again", w.send(refund, 1).Approval, small)
	w.want("running allow", "'session':'s','type':'tool','tools':[{'name':'lookup'}]")
	w.want("running allow", "'session':'s','type':'check'")
	same(t, "arguments", string(w.core.Approvals()[1].Args), `{"usd":82000,"order":7}`)

	w.command(model.Command{Verb: model.VerbApprove, Approval: small})
	same(t, "pushed", w.lastPush("s").Approval, small)
	w.restart()
	same(t, "the other", w.want("running pause approval", refund, 82000).Approval, large)
	w.want("running allow", "'session':'s','type':'tool','tools':[{'name':'refund_order','args':{'order': 7, 'usd': 1}}]")
	if again := w.want("running pause approval", refund, 1).Approval; again == small {
		t.Fatal("the approval was used twice")
	}
}

func TestLostAnswerIsRepeatedOnlyUntilTheCallHasRun(t *testing.T) {
	w := newWorld(t, "")
	const pay = "'session':'s','id':'e1','type':'tool','tools':[{'id':'t','name':'pay','write':true}]"
	w.command(model.Command{Verb: model.VerbApprove, Approval: w.send(pay).Approval})
	same(t, "first", w.send(pay).Action, model.Allow)
	same(t, "retry", w.send(pay).Action, model.Allow)
	w.send("'session':'s','tools':[{'id':'t','name':'pay','ok':true}]")
	w.want("running pause approval", pay)
	same(t, "tool calls", w.show("s").ToolCalls, 1)
}

func TestApprovalIsDeniedByAPersonOrByTime(t *testing.T) {
	w := newWorld(t, "approve: ['refund*']")
	id := w.send(refund, 1).Approval
	w.send(refund, 2)
	w.command(model.Command{Verb: model.VerbDeny, Approval: id, Why: "not our order"})
	mentions(t, w.want("running deny approval", refund, 1).Message, "not our order")
	_, err := w.tryCommand(model.Command{Verb: model.VerbApprove, Approval: id})
	same(t, "approving what was denied", model.CodeOf(err), model.CodeBlocked)

	w.wait(30 * model.Minute)
	mentions(t, w.want("running deny approval", refund, 2).Message, "within 30m")
	same(t, "pending", len(w.core.Approvals()), 0)
}

func TestApprovalDoesNotOutliveAKill(t *testing.T) {
	w := newWorld(t, "approve: ['refund*']")
	w.command(model.Command{Verb: model.VerbApprove, Approval: w.send(refund, 1).Approval})
	w.act(model.VerbKill, "s")
	w.want("killed kill operator", refund, 1)
	w.act(model.VerbResume, "s")
	w.want("running pause approval", refund, 1)
}

func TestApprovalsAreBounded(t *testing.T) {
	w := newWorld(t, "approve: ['refund*']")
	for i := range 3 * MaxApprovals {
		w.command(model.Command{Verb: model.VerbDeny, Approval: w.send(refund, -i-1).Approval})
	}
	for i := range MaxApprovals {
		w.want("running pause approval", refund, i)
	}
	w.want("running wait approval", refund, 999)
}

func TestUsedApprovalIsNotRevivedByAnotherCallOfTheTool(t *testing.T) {
	w := newWorld(t, "")
	const refund = "'session':'s','id':'e%[1]d','type':'tool','tools':[{'name':'refund','args':%[1]d,'write':true}]"
	run := func(amount int) {
		w.command(model.Command{Verb: model.VerbApprove, Approval: w.send(refund, amount).Approval})
		w.want("running allow", refund, amount)
	}
	run(82000)
	w.send("'session':'s','tools':[{'name':'refund','ok':true}]")
	run(1)
	w.want("running allow", refund, 1)
	w.want("running pause approval", refund, 82000)
}

func TestWaitForAnApprovalIsNotAnEarlierToolsTime(t *testing.T) {
	w := newWorld(t, "")
	w.send("'session':'s','type':'tool','tools':[{'id':'1','name':'look_up'}]")
	id := w.send("'session':'s','type':'tool','tools':[{'id':'2','name':'refund','write':true}]").Approval
	w.wait(20 * model.Minute)
	w.command(model.Command{Verb: model.VerbDeny, Approval: id})
	w.wait(14 * model.Minute)
	same(t, "after the answer", w.show("s").State, model.Running)
	w.wait(model.Minute)
	same(t, "when it is really stuck", w.show("s").Reason, model.ReasonToolTime)
}
