package guard

import (
	"fmt"
	"testing"

	"github.com/reins-guard/reins/model"
)

func TestKillReachesEveryDescendant(t *testing.T) {
	w := newWorld(t, "")
	names := []string{"n0"}
	w.send("'session':'n0'")
	for i := 1; i <= 12; i++ {
		names = append(names, fmt.Sprint("n", i))
		w.send("'session':'n%d','parent':'n%d'", i, (i-1)/3)
	}
	w.act(model.VerbKill, "n0")
	for _, name := range names {
		same(t, "pushed to "+name, brief(w.lastPush(name)), "killed kill operator")
		w.want("killed kill operator", "'session':%q,'type':'check','call':'c'", name)
	}
	w.want("killed kill operator", "'session':'new','parent':'n12','type':'status'")
	w.want("killed kill operator", "'session':'new','parent':'n12','type':'check'")
	_, err := w.tryCommand(model.Command{Verb: model.VerbResume}, "n5")
	mentions(t, err.Error(), "n0 is killed")
	w.grant("n5", usd(1))
	w.want("killed kill operator", "'session':'n5','type':'check'")
}

func TestChildrenShareTheirRootsBudget(t *testing.T) {
	w := newWorld(t, "")
	w.send("'session':'root','type':'input','budget_usd':1")
	const check = "'session':'c%d','parent':'root','type':'check','call':'c','cost_usd':0.4"
	for i, want := range []string{"running allow", "running allow", "running wait reserved", "running wait reserved"} {
		w.want(want, check, i)
	}
	w.send("'session':'c0','call':'c','cost_usd':0.4")
	w.send("'session':'c1','call':'c','cost_usd':0.4")
	mentions(t, w.want("paused pause cost", check, 2).Message, "root")
	w.want("paused pause cost", check, 3)

	told := w.lastPush("root")
	same(t, "the parent's verdict", fmt.Sprint(brief(told), " ", told.Spent), "paused pause cost $0.80")
	mentions(t, told.Message, "sub-agent", "$0.40")
	same(t, "held by", w.show("c3").HeldBy, "root")
	same(t, "a grant to the child", w.grant("c3", usd(5)).Results[0].Blocked, model.ReasonCost)

	w.grant("root", usd(5))
	same(t, "pushed", brief(w.lastPush("c3")), "running allow")
}

func TestParentMayReportAfterItsChildren(t *testing.T) {
	w := newWorld(t, "")
	w.send("'session':'leaf','parent':'mid','cost_usd':1")
	w.send("'session':'leaf','type':'check','call':'c','cost_usd':0.5")
	w.send("'session':'mid','parent':'root','agent':'planner','cost_usd':0.25")
	d := w.show("root")
	same(t, "root", fmt.Sprint(d.Spent, d.Reserved), "$1.25 $0.50")
	same(t, "agent", w.show("mid").Agent, "planner")

	_, err := w.try("'session':'root','parent':'leaf','cost_usd':1")
	mentions(t, err.Error(), "parent", "descendant")
	same(t, "after the refusal", w.show("root").Spent, d.Spent)
}

func TestDepthIsBoundedFromEitherEnd(t *testing.T) {
	for _, step := range []int{1, -1} {
		w := newWorld(t, "")
		for i := range MaxDepth {
			_, err := w.try("'session':'n%d','parent':'n%d'", i*step, i*step-1)
			same(t, fmt.Sprint("refused at ", i), err != nil, i == MaxDepth-1)
		}
	}
}

func TestParentLivesWhileItsChildrenWork(t *testing.T) {
	w := newWorld(t, "")
	w.send("'session':'root','type':'tool','tools':[{'name':'delegate'}]")
	for range 6 {
		w.wait(10 * model.Minute)
		w.want("running allow", "'session':'child','parent':'root'")
	}
	same(t, "root", w.show("root").State, model.Running)
}
