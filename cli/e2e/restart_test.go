package e2e

import (
	"fmt"
	"strings"
	"syscall"
	"testing"

	"github.com/reins-guard/reins/guard/guardtest"
	"github.com/reins-guard/reins/model"
)

func TestACrashKeepsSpendGrantsAndKills(t *testing.T) {
	t.Parallel()
	g := serve(t, embeddedAt(t.TempDir()))
	g.post(`{"session":"granted","id":"1","cost_usd":5.25}`)
	g.post(`{"session":"killed","cost_usd":0.5}`)
	g.post(`{"session":"paused","cost_usd":7}`)
	g.run("grant", "granted", "--usd", "20", "--id", "once")
	g.run("kill", "killed", "--why", "it loops")

	// The second start follows a crash, and the third a clean stop.
	for _, signal := range []syscall.Signal{syscall.SIGKILL, syscall.SIGTERM} {
		if code := g.end(signal); signal == syscall.SIGTERM && code != 0 {
			t.Errorf("a clean stop exited %d", code)
		}
		if r := reins(t, append([]string{"kill", "granted"}, g.address...)...); r.code != 5 {
			t.Errorf("with no guard, kill exited %d: %s", r.code, r.stderr)
		}
		g = serve(t, g.address)
		g.post(`{"session":"granted","id":"1","cost_usd":5.25}`)
		g.run("grant", "granted", "--usd", "20", "--id", "once")
		rows := g.sessions()
		for name, want := range map[string]string{"granted": "running $5.25 $25.00", "killed": "killed $0.50 $5.00", "paused": "paused $7.00 $5.00"} {
			if got := fmt.Sprintf("%s %s %s", rows[name].State, rows[name].Spent, rows[name].Budget); got != want {
				t.Errorf("after %v, %s is %s, want %s", signal, name, got, want)
			}
		}
		if verdict := g.post(`{"session":"killed","type":"check"}`); verdict.Action != model.Kill {
			t.Errorf("after %v, the killed session heard %s", signal, verdict.Action)
		}
		if audit := g.run("audit", "--json"); strings.Count(audit, "\n") != 2 || !strings.Contains(audit, "it loops") {
			t.Errorf("after %v, the audit is:\n%s", signal, audit)
		}
	}
}

func TestEventsPublishedWhileNoGuardIsUpCountOnce(t *testing.T) {
	t.Parallel()
	outside := guardtest.OutsideNATS(t, "")
	agent, published := agentOn(t, outside.ClientURL()), 0
	// The events have no ids, so only the guard's place in the stream can keep them from counting twice.
	publish := func(n int) {
		for range n {
			must(t, agent.Publish("reins.step.acme", []byte(`{"session":"s","cost_usd":0.01}`)))
		}
		must(t, agent.Flush())
		published += n
	}
	g := serve(t, outsideAt(outside)).healthy()
	for round := range 2 {
		publish(20)
		g.end(syscall.SIGKILL)
		publish(30)
		g = serve(t, g.address).healthy()

		last := fmt.Sprint("last-", round)
		must(t, agent.Publish("reins.step.acme", fmt.Appendf(nil, `{"session":%q}`, last)))
		eventually(t, "the stream is read to its end", func() bool { return g.sessions()[last].Steps > 0 })
		if row := g.sessions()["s"]; row.Steps != published || row.Spent != model.Money(published)*model.Cent {
			t.Fatalf("%d were published; the guard has %d steps and %s", published, row.Steps, row.Spent)
		}
	}
}
