package cli

import (
	"bytes"
	"context"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/reins-guard/reins/guard/guardtest"
	"github.com/reins-guard/reins/model"
)

// desk is an operator's terminal in front of a real guard.
type desk struct {
	*guardtest.Stack
	t *testing.T
}

func newDesk(t *testing.T, policy string) *desk {
	t.Helper()
	return &desk{guardtest.Start(t, policy), t}
}

// agentSends asks with an event that is written as an agent would write it.
func (d *desk) agentSends(format string, args ...any) model.Verdict {
	d.t.Helper()
	event, err := model.ParseEvent(fmt.Appendf(nil, format, args...), "")
	if err != nil {
		d.t.Fatal(err)
	}
	verdict, err := d.Link.Ask(d.t.Context(), event)
	if err != nil {
		d.t.Fatal(err)
	}
	return verdict
}

// spends reports one step of "tenant/session".
func (d *desk) spends(name, agent string, usd float64) model.Verdict {
	d.t.Helper()
	tenant, session, _ := strings.Cut(name, "/")
	return d.agentSends(`{"tenant":%q,"session":%q,"agent":%q,"cost_usd":%g}`, tenant, session, agent, usd)
}

func (d *desk) line(args []string) []string { return append(args, "--data", d.Config.Data) }

// exits runs a command that must end with the code, and returns what it printed on both streams.
func (d *desk) exits(code int, args ...string) (stdout, stderr string) {
	d.t.Helper()
	var out, errs bytes.Buffer
	if got := execute(d.t.Context(), d.line(args), nil, &out, &errs); got != code {
		d.t.Fatalf("reins %q exited %d, want %d\n%s%s", args, got, code, &out, &errs)
	}
	return out.String(), errs.String()
}

func (d *desk) runs(args ...string) string {
	d.t.Helper()
	stdout, _ := d.exits(0, args...)
	return stdout
}

func decodeLines[T any](t *testing.T, text string) []T {
	t.Helper()
	var values []T
	for line := range strings.Lines(text) {
		var value T
		if err := model.Unmarshal([]byte(line), &value); err != nil {
			t.Fatalf("%v in %s", err, line)
		}
		values = append(values, value)
	}
	return values
}

// lists checks which sessions `ls` prints, in order.
func (d *desk) lists(want string, args ...string) {
	d.t.Helper()
	var names []string
	for _, row := range decodeLines[model.Summary](d.t, d.runs(append([]string{"ls", "--json"}, args...)...)) {
		names = append(names, row.Session)
	}
	if got := strings.Join(names, " "); got != want {
		d.t.Errorf("ls %q lists %q, want %q", args, got, want)
	}
}

func (d *desk) detail(name string) model.Detail {
	d.t.Helper()
	return decodeLines[model.Detail](d.t, d.runs("show", name, "--json"))[0]
}

func wantText(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is missing from:\n%s", part, text)
		}
	}
}

// follower is a command that is still running.
type follower struct {
	mu  sync.Mutex
	out bytes.Buffer
}

func (f *follower) Write(p []byte) (int, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.out.Write(p)
}

// follows starts a command that must exit 0 when the test interrupts it.
func (d *desk) follows(args ...string) *follower {
	ctx, interrupt := context.WithCancel(context.Background())
	f, code := new(follower), make(chan int)
	go func() { code <- execute(ctx, d.line(args), nil, f, f) }()
	d.t.Cleanup(func() {
		interrupt()
		if got := <-code; got != 0 {
			d.t.Errorf("reins %q exited %d\n%s", args, got, &f.out)
		}
	})
	return f
}

func (f *follower) await(t *testing.T, part string) (text string) {
	t.Helper()
	for start := time.Now(); time.Since(start) < time.Minute; time.Sleep(10 * time.Millisecond) {
		f.mu.Lock()
		text = f.out.String()
		f.mu.Unlock()
		if strings.Contains(text, part) {
			return text
		}
	}
	t.Fatalf("%q never came:\n%s", part, text)
	return text
}
