// Package clients runs real SDKs and agents through the built proxy. Start it with check.sh.
package clients

import (
	"context"
	"encoding/json"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"
)

func TestMain(m *testing.M) {
	links, _ := net.Interfaces()
	for _, link := range links {
		if link.Flags&net.FlagUp != 0 && link.Flags&net.FlagLoopback == 0 {
			log.Fatal("these checks run only without a network: start them with check.sh")
		}
	}
	os.Exit(m.Run())
}

// stage is `reins serve` between a mock provider and a hop that counts the client's requests.
type stage struct {
	*testing.T
	data, url string
	requests  atomic.Int32
	upgrades  atomic.Int32
	header    atomic.Pointer[http.Header]
}

func newStage(t *testing.T, p *provider, policy string, flags ...string) *stage {
	s := &stage{T: t, data: t.TempDir()}
	mock := httptest.NewServer(p)
	t.Cleanup(func() { mock.CloseClientConnections(); mock.Close() })
	free := httptest.NewServer(nil)
	free.Close()
	address, _ := url.Parse(free.URL)
	file := filepath.Join(t.TempDir(), "policy.yaml")
	if err := os.WriteFile(file, []byte(policy), 0o600); err != nil {
		t.Fatal(err)
	}
	serve := exec.Command("reins", append(flags, "serve", "--data", s.data, "--listen", "127.0.0.1:0", "--http", address.Host, "--policy", file, "--drain", "1s",
		"--upstream", "openai="+mock.URL, "--upstream", "anthropic="+mock.URL, "--upstream", "gemini="+mock.URL)...)
	if err := serve.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = serve.Process.Signal(syscall.SIGTERM); _ = serve.Wait() })
	s.await("the guard", func() bool {
		answer, err := http.Get(free.URL + "/healthz")
		return err == nil && answer.Body.Close() == nil && answer.StatusCode == http.StatusOK
	})

	onward := &httputil.ReverseProxy{Rewrite: func(r *httputil.ProxyRequest) { r.SetURL(address) }, ErrorLog: log.New(io.Discard, "", 0)}
	hop := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodPost {
			s.requests.Add(1)
			s.header.Store(new(r.Header.Clone()))
		} else if r.Header.Get("Upgrade") != "" {
			s.upgrades.Add(1)
		}
		_ = http.NewResponseController(w).EnableFullDuplex()
		onward.ServeHTTP(w, r)
	}))
	t.Cleanup(func() { hop.CloseClientConnections(); hop.Close() })
	s.url = hop.URL
	return s
}

func (s *stage) await(what string, holds func() bool) {
	s.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(30 * time.Millisecond) {
		if time.Now().After(deadline) {
			s.Fatal("gave up waiting for ", what)
		}
	}
}

func (s *stage) reins(args ...string) []byte {
	s.Helper()
	out, err := exec.Command("reins", append(args, "--data", s.data)...).Output()
	if err != nil {
		s.Fatalf("reins %v: %v", args, err)
	}
	return out
}

type row struct {
	ID, Session, Agent, State, Reason string
	Steps                             int
}

// first waits for a command's first line of JSON to match.
func (s *stage) first(command string, match func(row) bool) (r row) {
	s.Helper()
	s.await("a line of "+command, func() bool {
		line, _, _ := strings.Cut(string(s.reins(command, "--json")), "\n")
		return json.Unmarshal([]byte(line), &r) == nil && match(r)
	})
	return r
}

func (s *stage) session(state string) row {
	s.Helper()
	return s.first("ls", func(r row) bool { return r.State == state })
}

// agent calls the model at base until it asks for no tool, and returns what it then has to say.
type agent func(ctx context.Context, base string) (string, error)

// start returns a function that waits for the agent to end.
func (s *stage) start(run agent) (wait func() (string, error)) {
	ctx, cancel := context.WithTimeout(s.Context(), 2*time.Minute)
	var said string
	var err error
	go func() {
		defer cancel()
		said, err = run(ctx, s.url)
	}()
	return func() (string, error) {
		if <-ctx.Done(); ctx.Err() == context.DeadlineExceeded {
			s.Fatal("the agent did not end")
		}
		return said, err
	}
}

func program(args ...string) agent {
	return func(ctx context.Context, base string) (string, error) {
		cmd := exec.CommandContext(ctx, args[0])
		for _, arg := range args[1:] {
			cmd.Args = append(cmd.Args, strings.ReplaceAll(arg, "$BASE", base))
		}
		cmd.WaitDelay = time.Second
		cmd.Env = append(os.Environ(), "OPENAI_API_KEY=k", "ANTHROPIC_API_KEY=k", "GEMINI_API_KEY=k",
			"OPENAI_BASE_URL="+base+"/openai/v1", "ANTHROPIC_BASE_URL="+base+"/anthropic", "GOOGLE_GEMINI_BASE_URL="+base+"/gemini")
		out, err := cmd.CombinedOutput()
		return string(out), err
	}
}
