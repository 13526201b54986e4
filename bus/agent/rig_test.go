package agent_test

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/reins-guard/reins/bus"
	"github.com/reins-guard/reins/bus/agent"
	"github.com/reins-guard/reins/guard/guardtest"
	"github.com/reins-guard/reins/model"
)

const generous = 30 * time.Second

// wire is a real link with faults that a test can switch on.
type wire struct {
	bus.Guard
	// cut loses every ask, deaf every pushed verdict, and loseAnswers that many answers.
	cut, deaf   atomic.Bool
	loseAnswers atomic.Int64
	asks        atomic.Int64
	hearers     sync.Map
}

var errCut = model.Refuse(model.CodeUnavailable, "the wire is cut")

func (w *wire) Ask(ctx context.Context, e *model.Event) (model.Verdict, error) {
	w.asks.Add(1)
	if w.cut.Load() {
		return model.Verdict{}, errCut
	}
	v, err := w.Guard.Ask(ctx, e)
	if w.loseAnswers.Load() > 0 {
		w.loseAnswers.Add(-1)
		return model.Verdict{}, errCut
	}
	return v, err
}

func (w *wire) Send(e *model.Event, done func(model.Verdict, error)) {
	if w.cut.Load() {
		done(model.Verdict{}, errCut)
		return
	}
	w.Guard.Send(e, done)
}

func (w *wire) Watch(key model.Key, hear func(model.Verdict)) (func(), error) {
	w.hearers.Store(key.Session, hear)
	return w.Guard.Watch(key, func(v model.Verdict) {
		if !w.cut.Load() && !w.deaf.Load() {
			hear(v)
		}
	})
}

// rig is a real guard and a client of it.
type rig struct {
	*guardtest.Stack
	t      *testing.T
	wire   *wire
	client *agent.Client
}

func newRig(t *testing.T, policy string, options ...agent.Option) *rig {
	t.Parallel()
	r := &rig{t: t, Stack: guardtest.Start(t, policy)}
	r.wire = &wire{Guard: r.Link}
	r.client = agent.New(r.wire, options...)
	t.Cleanup(func() { r.wire.cut.Store(false); r.client.Close() })
	return r
}

func (r *rig) open(info agent.Info) (context.Context, *agent.Session) {
	r.t.Helper()
	ctx, s, err := r.client.Open(r.t.Context(), info)
	must(r.t, err)
	return ctx, s
}

func keyOf(session string) model.Key { return model.Key{Tenant: model.DefaultTenant, Session: session} }

func (r *rig) do(session string, cmd model.Command) {
	r.t.Helper()
	if session != "" {
		cmd.Sessions = []model.Key{keyOf(session)}
	}
	_, err := r.Operator.Do(r.t.Context(), cmd)
	must(r.t, err)
}

var (
	kill   = model.Command{Verb: model.VerbKill, Why: "it is burning money"}
	pause  = model.Command{Verb: model.VerbPause}
	resume = model.Command{Verb: model.VerbResume}
)

func grant(usd float64, hint string) model.Command {
	return model.Command{Verb: model.VerbGrant, Grant: model.Amounts{USD: model.USD(usd)}, Hint: hint}
}

// until returns the session once it is as wanted.
func (r *rig) until(session string, wanted func(*model.Detail) bool) model.Detail {
	r.t.Helper()
	for deadline := time.Now().Add(generous); ; time.Sleep(5 * time.Millisecond) {
		d, err := r.Operator.Show(r.t.Context(), keyOf(session))
		if err == nil && wanted(&d) {
			return d
		}
		if time.Now().After(deadline) {
			r.t.Fatalf("%s never got there: %+v, %v", session, d.Summary, err)
		}
	}
}

func (r *rig) show(session string) model.Detail {
	r.t.Helper()
	return r.until(session, func(*model.Detail) bool { return true })
}

func in(state model.State) func(*model.Detail) bool {
	return func(d *model.Detail) bool { return d.State == state }
}

// spend makes one call of that cost.
func spend(ctx context.Context, s *agent.Session, usd float64) error {
	call, err := s.Check(ctx, agent.Plan{USD: usd})
	if err != nil {
		return err
	}
	return call.Report(agent.Step{USD: usd})
}

func begin(work func() error) <-chan error {
	done := make(chan error, 1)
	go func() { done <- work() }()
	return done
}

func receive[T any](t *testing.T, from <-chan T) T {
	t.Helper()
	select {
	case v := <-from:
		return v
	case <-time.After(generous):
		t.Fatal("it is still waiting")
		panic("unreachable")
	}
}

func staysBlocked(t *testing.T, done <-chan error) {
	t.Helper()
	select {
	case err := <-done:
		t.Fatalf("it went on, with error %v", err)
	case <-time.After(400 * time.Millisecond):
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func stopIn(t *testing.T, err error) agent.Stop {
	t.Helper()
	stop, ok := errors.AsType[*agent.Stop](err)
	if !ok {
		t.Fatalf("got %v, want a Stop", err)
	}
	return *stop
}
