package e2e

import (
	"context"
	"fmt"
	"io"
	"math"
	"net"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/reins-guard/reins/bus"
	"github.com/reins-guard/reins/guard/guardtest"
	"github.com/reins-guard/reins/model"
)

// flood sends a tenant's steps as fast as a socket takes them, and never waits for an answer.
type flood struct {
	// It holds back at until, which keeps a slow machine from filling the stream.
	sent, until atomic.Int64
	stop        func()
}

// startFlood writes ready-made bytes, since a client under the race detector is slower than the guard.
func startFlood(t *testing.T, url, subject string) *flood {
	const events = 500
	var block []byte
	r := random(0)
	for n := range events {
		body := fmt.Sprintf(`{"session":"runaway-%d","cost_usd":0.000001,"tools":[{"name":"read","args":%d,"result":%q}]}`, n%100, n, words(r, 200))
		block = fmt.Appendf(block, "PUB %s _INBOX.flood %d\r\n%s\r\n", subject, len(body), body)
	}
	conn, err := net.Dial("tcp", strings.TrimPrefix(url, "nats://"))
	must(t, err)
	_, err = io.WriteString(conn, `CONNECT {"verbose":false}`+"\r\n")
	must(t, err)
	f := new(flood)
	ctx, cancel := context.WithCancel(t.Context())
	var sender sync.WaitGroup
	sender.Go(func() {
		for ctx.Err() == nil {
			if f.sent.Load() > f.until.Load() {
				bus.Sleep(ctx, time.Millisecond)
			} else if _, err := conn.Write(block); err == nil {
				f.sent.Add(events)
			} else if ctx.Err() == nil {
				t.Errorf("the flood has stopped: %v", err)
				return
			}
		}
	})
	f.stop = func() { cancel(); _ = conn.Close(); sender.Wait() }
	t.Cleanup(f.stop)
	return f
}

// The flood sends far more than the guard decides, so without fairness the quiet tenant would be refused, or wait behind all of it.
func TestFaultFloodSparesOthersAndKills(t *testing.T) {
	for _, way := range []struct{ name, flood string }{{"asks", bus.AskSubject("noisy")}, {"published steps", bus.StepSubject("noisy")}} {
		t.Run(way.name, func(t *testing.T) {
			cfg := bus.Config{Data: t.TempDir()}
			g := serve(t, embeddedAt(cfg.Data), policyFlag(t, moneyOnly))
			link, operator, publisher := dialAgent(t, cfg), dialOperator(t, cfg), agentOn(t, g.natsURL)
			quiet := model.Key{Tenant: "quiet", Session: "published"}
			verdicts, err := publisher.SubscribeSync(bus.VerdictSubject(quiet))
			must(t, err)
			f := startFlood(t, g.natsURL, way.flood)
			decided := func() int64 {
				changes, err := operator.Changes(t.Context(), model.Cursor{})
				must(t, err)
				if f.until.Store(changes.Fleet.Events + 100_000); way.name == "asks" { // the refused ones are never decided
					f.until.Store(math.MaxInt64)
				}
				return changes.Fleet.Events
			}
			eventually(t, "the guard is far behind", func() bool { return f.sent.Load() > decided()+50_000 })

			var asks, kills, published []time.Duration
			timed := func(into *[]time.Duration, do func() error) {
				t.Helper()
				start := time.Now()
				must(t, do())
				*into = append(*into, time.Since(start))
			}
			before := decided()
			for start := time.Now(); time.Since(start) < sized(time.Second, 30*time.Second) || len(asks) < 5; {
				n := len(asks)
				timed(&asks, func() error {
					v, err := link.Ask(t.Context(), step(model.Key{Tenant: "quiet", Session: "asked"}, fmt.Sprint(n), 1))
					if err == nil && v.Spent != model.Money(n+1) {
						err = fmt.Errorf("the quiet tenant has %d nanodollars of %d", v.Spent, n+1)
					}
					return err
				})
				timed(&kills, func() error {
					_, err := operator.Do(t.Context(), kill(model.Key{Tenant: "noisy", Session: fmt.Sprint("runaway-", n%100)}))
					return err
				})
				timed(&published, func() error {
					must(t, publisher.Publish(bus.StepSubject(quiet.Tenant), []byte(`{"session":"published"}`)))
					_, err := verdicts.NextMsg(patience)
					return err
				})
				decided()
			}
			sent, memory, after := f.sent.Load(), residentMB(t, g), decided()
			f.stop()
			t.Logf("%d sent and %d decided; %.0f MB; slowest quiet ask %s, quiet published step %s, kill %s", sent, after, memory, slices.Max(asks), slices.Max(published), slices.Max(kills))
			// Counted in the flood's events, so that the machine's speed does not matter.
			if each := (after - before) / int64(len(asks)); each > 25_000 {
				t.Errorf("%d of the flood's events were decided for each round of the quiet tenant", each)
			}
			if row := rowsOf(t, operator)[model.Key{Tenant: "noisy", Session: "runaway-0"}]; row.State != model.Killed {
				t.Errorf("the runaway is %s", row.State)
			}
		})
	}
}

// A tenant that overtook a flood has events that are decided and still in the stream, which the next guard must skip.
func TestFaultOvertakingSurvivesACrash(t *testing.T) {
	t.Parallel()
	outside, policy := guardtest.OutsideNATS(t, ""), policyFlag(t, moneyOnly+"retention: {size: 4MB}")
	g := serve(t, outsideAt(outside), policy)
	cfg := bus.Config{Server: outside.ClientURL()}
	publisher, operator := agentOn(t, cfg.Server), dialOperator(t, cfg)
	quiet, noisy := model.Key{Tenant: "quiet", Session: "s"}, model.Key{Tenant: "noisy", Session: "s"}
	verdicts, err := publisher.SubscribeSync(bus.VerdictSubject(quiet))
	must(t, err)
	const floodSize, quietSize = 40_000, 10
	for round := 1; round <= sized(1, 6); round++ {
		g.signal(syscall.SIGSTOP) // so that the backlog does not depend on the machine's speed
		for i := range floodSize + quietSize {
			subject := bus.StepSubject(map[bool]string{true: noisy.Tenant, false: quiet.Tenant}[i < floodSize])
			must(t, publisher.Publish(subject, []byte(`{"session":"s","cost_usd":0.000001,"text":"Still working on the same thing as before."}`)))
		}
		must(t, publisher.Flush())
		g.signal(syscall.SIGCONT)
		for range quietSize {
			_, err := verdicts.NextMsg(patience)
			must(t, err)
		}
		g.end([]syscall.Signal{syscall.SIGTERM, syscall.SIGKILL}[round%2]) // with a snapshot, and without
		g = serve(t, g.address, policy)
		last := model.Key{Tenant: noisy.Tenant, Session: fmt.Sprint("last-", round)}
		must(t, publisher.Publish(bus.StepSubject(last.Tenant), fmt.Appendf(nil, `{"session":%q}`, last.Session)))
		eventually(t, "the stream is read to its end", func() bool { return rowsOf(t, operator)[last] != nil })
		if rows := rowsOf(t, operator); rows[quiet].Steps != round*quietSize || rows[noisy].Steps != round*floodSize {
			t.Fatalf("in round %d the guard has %d quiet steps and %d noisy ones", round, rows[quiet].Steps, rows[noisy].Steps)
		}
	}
}
