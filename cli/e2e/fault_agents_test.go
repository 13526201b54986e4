package e2e

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/reins-guard/reins/bus"
	"github.com/reins-guard/reins/bus/agent"
	"github.com/reins-guard/reins/model"
)

// pace keeps the load within what a small machine carries beside other tests.
const pace = 4 * time.Millisecond

var errSpentAfterKill = errors.New("it was allowed a call that it asked for after its kill was answered")

type asker func(context.Context, *model.Event) (model.Verdict, error)

// asking checks and reports by hand, and holds every single verdict against its account.
func (l *ledger) asking(name string, ask asker) {
	r := random(len(l.open) + 1)
	l.agent(name, func(a *account, answered func()) error {
		send := func(e *model.Event) (model.Verdict, error) {
			killed, granted := a.killed.Load(), model.Money(a.granted.Load())
			v, err := insist(l.t.Context(), ask, e)
			switch {
			case err != nil:
			case v.Spent != a.spent:
				err = fmt.Errorf("the verdict on %s has %d nanodollars, and %d were reported", e.ID, v.Spent, a.spent)
			case v.Budget < startingBudget+granted:
				err = fmt.Errorf("the verdict on %s has a budget of %s after %s of grants", e.ID, v.Budget, granted)
			case killed && v.Action != model.Kill:
				err = errSpentAfterKill
			case v.Action == model.Kill && !a.doomed.Load():
				err = errors.New("it was killed by nobody")
			default:
				answered()
			}
			return v, err
		}
		for bus.Sleep(l.load, pace) {
			call := strconv.Itoa(a.steps)
			check := event(a.key, model.EventCheck, "check "+call)
			check.Call = call
			if v, err := send(check); err != nil || v.Action == model.Kill {
				return err
			}
			// Without a call, only its id keeps a repeated step from counting twice.
			report := step(a.key, "step "+call, model.Money(1+r.IntN(1_000_000)))
			if report.Text = words(r, 100); r.IntN(2) == 0 {
				report.Call = call
			}
			a.spent, a.steps = a.spent+*report.Cost, a.steps+1
			for range 1 + r.IntN(8)/7 {
				if _, err := send(report); err != nil {
					return err
				}
			}
		}
		return nil
	})
}

// overHTTP asks whichever guard url names at the time.
func overHTTP(url func() string) asker {
	return func(ctx context.Context, e *model.Event) (model.Verdict, error) {
		body, err := model.Marshal(e)
		if err != nil {
			return model.Verdict{}, err
		}
		_, answer, err := post(ctx, url()+"/v1/events", body)
		if err != nil {
			return model.Verdict{}, model.Refuse(model.CodeUnavailable, "%v", err)
		}
		return readVerdict(answer)
	}
}

// post gives up soon enough to try another guard, as a load balancer would.
func post(ctx context.Context, url string, body []byte) (status int, answer []byte, err error) {
	ctx, cancel := context.WithTimeout(ctx, 3*time.Second)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, url, bytes.NewReader(body))
	if err != nil {
		return 0, nil, err
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("X-Reins-Tenant", "acme")
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return 0, nil, err
	}
	defer response.Body.Close()
	answer, err = io.ReadAll(response.Body)
	return response.StatusCode, answer, err
}

func readVerdict(data []byte) (v model.Verdict, err error) {
	var refusal struct {
		Error *model.Error `json:"error"`
	}
	if model.Unmarshal(data, &refusal) == nil && refusal.Error != nil {
		return v, refusal.Error
	}
	return v, model.Unmarshal(data, &v)
}

// usingSDK leaves every retry to the SDK: any error but a kill is a failure to ride through.
func (l *ledger) usingSDK(name string, cfg bus.Config) {
	client := agent.New(dialAgent(l.t, cfg), agent.Patience(sized(2*patience, 30*time.Second)))
	l.t.Cleanup(func() { _ = client.Close() }) // it has been flushed, or the test has failed
	l.agent(name, func(a *account, answered func()) error {
		err := client.Run(l.t.Context(), agent.Info{Tenant: a.key.Tenant, Session: a.key.Session}, func(ctx context.Context, s *agent.Session) error {
			for bus.Sleep(l.load, pace) {
				killed := a.killed.Load()
				call, err := s.Check(ctx, agent.Plan{USD: 0.01})
				if err != nil {
					return err
				}
				if answered(); killed {
					return errSpentAfterKill
				}
				a.spent, a.steps = a.spent+model.Cent, a.steps+1
				_ = call.Report(agent.Step{USD: 0.01}) // the next Check has the same error
			}
			return nil
		})
		if _, stopped := errors.AsType[*agent.Stop](err); stopped && a.doomed.Load() {
			err = nil
		}
		return errors.Join(err, client.Flush(l.t.Context()))
	})
}

// publishing sends steps without ids and never repeats one. Some may be lost, but none that a verdict showed.
func (l *ledger) publishing(name string, cfg bus.Config) {
	conn, err := cfg.Connect(bus.RoleAgent)
	must(l.t, err)
	l.t.Cleanup(conn.Close)
	roamer := &bus.Roamer{Conn: conn, After: 5 * time.Second} // a plain client would stay on a node that is cut off
	l.agent(name, func(a *account, answered func()) error {
		var sent model.Money
		var heard atomic.Int64
		a.settle = func(row *model.Summary) error { return onceEach(row, sent, model.Money(heard.Load())) }
		sub, err := conn.Subscribe(bus.VerdictSubject(a.key), func(m *nats.Msg) {
			if v, err := readVerdict(m.Data); err == nil {
				roamer.Served()
				heard.Or(int64(v.Spent))
				answered()
			}
		})
		if err != nil {
			return err
		}
		for cost := model.Money(1); cost < model.Dollar && bus.Sleep(l.load, 3*pace); cost <<= 1 {
			body, _ := model.Marshal(step(a.key, "", cost))       // it has no field that can fail
			_ = conn.Publish(bus.StepSubject(a.key.Tenant), body) // lost while the connection is down
			sent |= cost
			roamer.Unserved()
		}
		// On a slow machine the verdicts come well after the last step.
		time.AfterFunc(10*time.Second, func() { _ = sub.Unsubscribe() })
		return nil
	})
}
