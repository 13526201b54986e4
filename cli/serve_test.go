package cli

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptrace"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/reins-guard/reins/bus"
	"github.com/reins-guard/reins/guard/guardtest"
)

// served is `reins serve` in this process. Its desk runs commands against it.
type served struct {
	*desk
	http string
	// interrupt is a SIGTERM, and wait returns the log once it has exited with 0.
	interrupt context.CancelFunc
	wait      func() string
}

func startServe(t *testing.T, folder string, args ...string) *served {
	t.Helper()
	address := guardtest.FreeAddress(t)
	s := &served{desk: &desk{&guardtest.Stack{Config: bus.Config{Data: folder}}, t}, http: "http://" + address}
	ctx, interrupt := context.WithCancel(t.Context())
	var log bytes.Buffer
	exited := make(chan int, 1)
	go func() {
		exited <- execute(ctx, s.line(append([]string{"serve", "--listen", "127.0.0.1:0", "--http", address}, args...)), nil, io.Discard, &log)
	}()
	s.interrupt, s.wait = interrupt, sync.OnceValue(func() string {
		if code := <-exited; code != 0 {
			t.Errorf("serve exited %d: %s", code, &log)
		}
		return log.String()
	})
	t.Cleanup(func() { s.wait() })
	guardtest.Eventually(t, func() error { return s.answers(t.Context(), "/healthz", nil, "", `"ok"`) })
	return s
}

// answers is nil if the reply holds the text.
func (s *served) answers(ctx context.Context, path string, body io.Reader, token, text string) error {
	r, err := http.NewRequestWithContext(ctx, http.MethodPost, s.http+path, body)
	if err != nil {
		return err
	}
	r.Close = true
	r.Header.Set(bus.TokenHeader, token)
	r.Header.Set("Expect", "100-continue")
	reply, err := http.DefaultClient.Do(r)
	if err != nil {
		return err
	}
	defer func() { _ = reply.Body.Close() }()
	if got, _ := io.ReadAll(reply.Body); !strings.Contains(string(got), text) {
		return fmt.Errorf("%s answered %s, want %s", path, got, text)
	}
	return nil
}

func (s *served) eventGets(token, text string) error {
	return s.answers(s.t.Context(), "/v1/events", strings.NewReader(`{"session":"s","type":"status"}`), token, text)
}

func TestServeFinishesCallsInFlightAndKeepsTheirSpend(t *testing.T) {
	s := startServe(t, t.TempDir())
	body, send := io.Pipe()
	begun, answered := make(chan struct{}), make(chan error, 1)
	ctx := httptrace.WithClientTrace(t.Context(), &httptrace.ClientTrace{Got100Continue: func() { close(begun) }})
	go func() { answered <- s.answers(ctx, "/v1/events", body, "", `"spent_usd":1.5`) }()
	<-begun
	s.interrupt()
	guardtest.Eventually(t, func() error {
		conn, err := net.Dial("tcp", strings.TrimPrefix(s.http, "http://"))
		if err != nil {
			return nil //nolint:nilerr // the port has closed
		}
		return errors.Join(errors.New("it still takes new calls"), conn.Close())
	})
	_, err := io.WriteString(send, `{"session":"s","cost_usd":1.5}`)
	if err := errors.Join(err, send.Close(), <-answered); err != nil {
		t.Fatal(err)
	}
	s.wait()
	wantText(t, startServe(t, s.Config.Data).runs("ls", "--json"), `"spent_usd":1.5`)
}

func TestServeSaysWhatToDoAboutWhatIsInTheWay(t *testing.T) {
	s := startServe(t, t.TempDir())
	at, _ := s.Config.Running()
	other := &desk{&guardtest.Stack{Config: bus.Config{Data: t.TempDir()}}, t}
	for _, c := range []struct {
		desk       *desk
		args, want string
	}{
		{s.desk, "", "its own folder with --data"},
		{s.desk, "--server " + at.NATS, "a standby needs an outside NATS"},
		{other, "--http " + strings.TrimPrefix(s.http, "http://"), "another port with --http"},
		{other, "--http 0.0.0.0:0", "reins access add"},
		{other, "--http 4748", "such as 127.0.0.1:PORT"},
	} {
		_, stderr := c.desk.exits(exitFailure, strings.Fields("serve --listen 127.0.0.1:0 "+c.args)...)
		wantText(t, stderr, c.want)
	}
}

func TestServeFollowsItsPolicyFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "policy.yaml")
	save := func(text string) {
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	save("session: {cost_usd: 7}")
	s := startServe(t, t.TempDir(), "--policy", path, "--server", guardtest.OutsideNATS(t, "").ClientURL())
	if err := s.eventGets("", `"budget_usd":7`); err != nil {
		t.Fatal(err)
	}
	save("session: {cost_usd: 9}")
	guardtest.Eventually(t, func() error { return s.eventGets("", `"budget_usd":9`) })
}

func TestAccessTokensOpenAndCloseARunningGuard(t *testing.T) {
	s := startServe(t, t.TempDir())
	token := strings.TrimSpace(s.runs("access", "add", "--tenant", "acme"))
	if err := errors.Join(s.eventGets(token, `"tenant":"acme"`), s.eventGets("", "forbidden")); err != nil {
		t.Fatal(err)
	}
	wantText(t, s.runs("access", "ls"), "tenant", "acme")
	s.exits(exitForbidden, "ls", "--token", token)
	s.exits(exitUsage, "access", "add")
	s.exits(exitNotFound, "access", "rm", "--operator", "acme")
	wantText(t, s.runs("access", "rm", "--tenant", "acme"), "1 token")
	guardtest.Eventually(t, func() error { return s.eventGets(token, "revoked") })
}
