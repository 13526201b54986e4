package e2e

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/reins-guard/reins/bus"
	"github.com/reins-guard/reins/model"
)

// promisedTakeover is checked only by the long run, since a busy machine can miss it.
const promisedTakeover = 5 * time.Second

// drill is a cluster under the load of every kind of client.
type drill struct {
	*cluster
	ledger             *ledger
	freezes, nodeKills int
}

// TestFaultCluster runs its faults one after another on one cluster, so each meets what the last left behind.
func TestFaultCluster(t *testing.T) {
	t.Parallel()
	provider := newProvider(t)
	d := &drill{cluster: startCluster(t, 3, policyFlag(t, moneyOnly), "--upstream=openai="+provider.url)}
	l := newLedger(t, d.as("oncall", nil))
	d.ledger = l
	for _, n := range d.nodes {
		l.asking("nats-"+n.name, dialAgent(t, d.as("acme", n)).Ask)
		l.usingSDK("sdk-"+n.name, d.as("acme", n))
		l.watch("dashboard-"+n.name, d.as("oncall", n), 200*time.Millisecond)
	}
	l.asking("http", overHTTP(d.anyHTTP))
	l.proxied("proxy", provider, d.anyHTTP, dialAgent(t, d.as("acme", nil)))
	l.publishing("publisher", d.as("acme", nil))
	l.operate()
	history := recordHistory(l, d.as("acme", nil))

	faults := []struct {
		name string
		// cause returns how long verdicts stopped, and how to undo it.
		cause    func() (outage time.Duration, undo func())
		takeover bool
	}{
		{"partition", d.partition, false},
		{"guard killed", d.killGuard, true},
		{"guard frozen", d.freezeGuard, true},
		{"NATS leader killed", d.killNATSLeader, false},
		{"slow dashboard", d.stallDashboard, false},
		{"guard stopped", d.stopGuard, true},
	}
	l.flows()
	for range sized(1, 4) {
		for _, fault := range faults {
			start := time.Now()
			outage, undo := fault.cause()
			l.flows() // while the fault lasts
			t.Logf("%s: first verdict after %.1f s, every client going again after %.1f s", fault.name, outage.Seconds(), time.Since(start).Seconds())
			if long && fault.takeover && outage > promisedTakeover {
				t.Errorf("%s: the takeover took %s", fault.name, outage)
			}
			undo()
			d.settle()
			l.flows()
		}
	}
	l.balance()
	history.check(t)
	d.checkWriters()
}

// outage asks a node again and again from now, and returns when the first verdict came.
func (d *drill) outage(at *node) time.Duration {
	start := time.Now()
	cfg := d.as("agents", nil)
	if at != nil {
		cfg.Server = at.listen
	}
	conn, err := cfg.Connect(bus.RoleAgent)
	must(d.t, err)
	defer conn.Close()
	replies, err := conn.SubscribeSync(conn.NewInbox())
	must(d.t, err)
	eventually(d.t, "a guard answers", func() bool {
		_ = conn.PublishRequest(bus.AskSubject("probe"), replies.Subject, []byte(`{"session":"probe","type":"status"}`)) // it is repeated
		reply, err := replies.NextMsg(30 * time.Millisecond)
		if err == nil {
			_, err = readVerdict(reply.Data)
		}
		return err == nil
	})
	return time.Since(start)
}

func (d *drill) killGuard() (time.Duration, func()) {
	at := d.leader()
	d.guards[at].end(syscall.SIGKILL)
	return d.outage(nil), func() { d.startGuard(at) }
}

// stopGuard is one step of a rolling upgrade.
func (d *drill) stopGuard() (time.Duration, func()) {
	at := d.leader()
	start := time.Now()
	d.guards[at].signal(syscall.SIGTERM)
	eventually(d.t, "another guard leads", func() bool { return d.leader() != at })
	return time.Since(start) + d.outage(nil), func() {
		if code := d.guards[at].end(syscall.SIGTERM); code != 0 {
			d.t.Errorf("a clean stop exited %d", code)
		}
		d.startGuard(at)
	}
}

// freezeGuard kills a session behind the frozen leader's back, and queues questions about it for the thaw.
func (d *drill) freezeGuard() (time.Duration, func()) {
	t, frozen := d.t, d.guards[d.leader()]
	d.freezes++
	victim := model.Key{Tenant: "acme", Session: fmt.Sprint("victim-", d.freezes)}
	_, err := insist(t.Context(), overHTTP(d.anyHTTP), step(victim, "1", model.Cent))
	must(t, err)
	agent, err := d.as("agents", nil).Connect(bus.RoleAgent)
	must(t, err)
	operator, err := d.as("oncall", nil).Connect(bus.RoleOperator, nats.CustomInboxPrefix(bus.OperatorInbox+"oncall"))
	must(t, err)

	frozen.signal(syscall.SIGSTOP)
	outage := d.outage(nil)
	_, err = insist(t.Context(), d.ledger.operator.Do, kill(victim))
	must(t, err)

	// Both guards get these, and every answer is heard.
	key, err := bus.Encode(victim)
	must(t, err)
	verdicts, details := askAll(t, agent, bus.AskSubject("acme"), fmt.Appendf(nil, `{"session":%q,"type":"status"}`, victim.Session)),
		askAll(t, operator, bus.ControlSubject(bus.RequestShow, "oncall"), key)
	var direct sync.WaitGroup
	direct.Go(func() {
		v, err := insist(t.Context(), overHTTP(func() string { return frozen.httpURL }), event(victim, model.EventCheck, "2"))
		if err != nil || v.Action != model.Kill {
			t.Errorf("the thawed guard's HTTP port answered %q, %v", v.Action, err)
		}
	})
	return outage, func() {
		defer agent.Close()
		defer operator.Close()
		frozen.signal(syscall.SIGCONT)
		direct.Wait()
		for _, data := range verdicts() {
			if v, err := readVerdict(data); err == nil && v.Action != model.Kill {
				t.Errorf("a killed session heard %s", data)
			}
		}
		for _, data := range details() {
			var detail model.Detail
			if bus.Decode(data, &detail) == nil && detail.State != model.Killed {
				t.Errorf("a killed session was shown as %s", detail.State)
			}
		}
	}
}

// askAll sends one request. What it returns collects the replies, of which there must be one at least.
func askAll(t *testing.T, conn *nats.Conn, subject string, body []byte) func() [][]byte {
	replies, err := conn.SubscribeSync(conn.NewInbox())
	must(t, err)
	must(t, conn.PublishRequest(subject, replies.Subject, body))
	must(t, conn.Flush())
	return func() (all [][]byte) {
		for wait := patience; ; wait = 300 * time.Millisecond {
			m, err := replies.NextMsg(wait)
			if errors.Is(err, nats.ErrTimeout) && len(all) > 0 {
				return all
			}
			must(t, err)
			all = append(all, m.Data)
		}
	}
}

func (d *drill) other(than *node) *node {
	return d.nodes[(slices.Index(d.nodes, than)+1)%len(d.nodes)]
}

func (d *drill) killNATSLeader() (time.Duration, func()) {
	leader := d.settle()
	leader.kill()
	d.nodeKills++
	// Every other time, its disk is lost too.
	restart := []func(*node){d.startEmpty, d.start}[d.nodeKills%2]
	return d.outage(d.other(leader)), func() { restart(leader) }
}

// partition cuts the node on which the leading guard started off from the other two. Its clients can still reach it.
func (d *drill) partition() (time.Duration, func()) {
	alone := d.nodes[d.leader()]
	for _, link := range alone.links {
		link.cut()
	}
	for _, n := range d.nodes {
		n.side.shut.Store(false)
	}
	return d.outage(d.other(alone)), func() {
		for _, link := range alone.links {
			link.mend()
		}
		for _, n := range d.nodes {
			n.side.shut.Store(true)
		}
	}
}

// stallDashboard has an operator ask for all there is, and then stop reading its socket.
func (d *drill) stallDashboard() (time.Duration, func()) {
	t, link := d.t, newRelay(d.t, d.nodes[0].listen)
	cfg := d.as("oncall", nil)
	cfg.Server = link.address
	conn, err := cfg.Connect(bus.RoleOperator, nats.NoReconnect())
	must(t, err)
	for _, subject := range []string{bus.VerdictPrefix + ">", bus.OperatorInbox + "oncall.slow"} {
		_, err = conn.Subscribe(subject, func(*nats.Msg) {})
		must(t, err)
	}
	must(t, conn.Flush())
	link.cut()

	// Its requests come by another way, since the cut holds both directions.
	asker, err := d.as("oncall", nil).Connect(bus.RoleOperator)
	must(t, err)
	defer asker.Close()
	everything, err := bus.Encode(model.Cursor{})
	must(t, err)
	for range 200 {
		must(t, asker.PublishRequest(bus.ControlSubject(bus.RequestChanges, "oncall"), bus.OperatorInbox+"oncall.slow", everything))
	}
	must(t, asker.Flush())
	var worst time.Duration
	for start := time.Now(); time.Since(start) < sized(time.Second, 12*time.Second); time.Sleep(50 * time.Millisecond) {
		worst = max(worst, d.outage(nil))
	}
	return worst, func() { link.mend(); conn.Close() }
}

// checkWriters reads the whole journal: once another guard has written, an earlier one never has again.
func (d *drill) checkWriters() {
	js, done := d.jetStream()
	defer done()
	ctx, cancel := context.WithTimeout(d.t.Context(), patience)
	defer cancel()
	journal, err := js.Stream(ctx, bus.JournalStream)
	must(d.t, err)
	var writers []uint64
	must(d.t, bus.Follow(ctx, journal, jetstream.OrderedConsumerConfig{}, func(m bus.Stored) error {
		header, _, err := bus.ReadBatch(m.Data, nil)
		switch at := slices.Index(writers, header.Writer); {
		case err != nil:
			return err
		case at < 0:
			writers = append(writers, header.Writer)
		case at != len(writers)-1:
			return fmt.Errorf("batch %d is by a guard that had been replaced", m.Seq)
		}
		if m.Behind == 0 {
			return bus.ErrEnough
		}
		return nil
	}))
	d.t.Logf("the journal has %d spells of leadership, none overlapping", len(writers))
}
