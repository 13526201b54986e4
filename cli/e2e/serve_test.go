package e2e

import (
	"context"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"

	"github.com/reins-guard/reins/model"
)

// guard is a running `reins serve`. The test's end kills it.
type guard struct {
	t *testing.T
	// address is the flags that reach it.
	address          []string
	natsURL, httpURL string
	process          *exec.Cmd
	logFile          string
}

// embeddedAt and outsideAt make the address of a guard.
func embeddedAt(folder string) []string { return []string{"--data", folder} }

func outsideAt(outside *server.Server) []string { return []string{"--server", outside.ClientURL()} }

// serve starts a guard on free ports, and returns once it leads or stands by.
func serve(t *testing.T, address []string, flags ...string) *guard {
	t.Helper()
	g := &guard{t: t, address: address, logFile: filepath.Join(t.TempDir(), "log")}
	log, err := os.Create(g.logFile)
	must(t, err)
	defer log.Close()
	g.process = command(context.Background(), t, slices.Concat([]string{"serve", "--listen", "127.0.0.1:0", "--http", "127.0.0.1:0"}, address, flags)...)
	g.process.Stdout, g.process.Stderr = log, log
	must(t, g.process.Start())
	t.Cleanup(func() {
		g.end(syscall.SIGKILL)
		if t.Failed() {
			t.Logf("the guard's log:\n%s", g.log())
		}
	})
	ready := regexp.MustCompile(`ready nats=(\S+) http=(\S+) `)
	eventually(t, "the guard is ready", func() bool {
		found := ready.FindStringSubmatch(g.log())
		if found != nil {
			g.natsURL, g.httpURL = found[1], found[2]
		}
		return found != nil
	})
	return g
}

func (g *guard) log() string {
	text, _ := os.ReadFile(g.logFile)
	return string(text)
}

// end signals the process, waits for it and returns its exit code.
func (g *guard) end(signal os.Signal) int {
	if g.process.ProcessState == nil {
		_ = g.process.Process.Signal(signal) // it may have exited by itself
		_ = g.process.Wait()                 // the exit code says the same
	}
	return g.process.ProcessState.ExitCode()
}

// healthy waits until events can be decided, which after a crash on an outside NATS takes the old lease's time.
func (g *guard) healthy() *guard {
	g.t.Helper()
	eventually(g.t, "the guard is healthy", func() bool {
		status, _ := g.request(http.MethodGet, "/healthz", "")
		return status == http.StatusOK
	})
	return g
}

func (g *guard) request(method, path, body string) (status int, answer string) {
	g.t.Helper()
	request, err := http.NewRequestWithContext(g.t.Context(), method, g.httpURL+path, strings.NewReader(body))
	must(g.t, err)
	response, err := (&http.Client{Timeout: patience}).Do(request)
	must(g.t, err)
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	must(g.t, err)
	return response.StatusCode, string(text)
}

// post sends an event over HTTP, which must be answered with a verdict.
func (g *guard) post(event string) model.Verdict {
	g.t.Helper()
	status, answer := g.request(http.MethodPost, "/v1/events", event)
	if status != http.StatusOK {
		g.t.Fatalf("HTTP %d: %s", status, answer)
	}
	return decode[model.Verdict](g.t, answer)
}

// run runs a command against the guard, which must succeed.
func (g *guard) run(args ...string) string {
	g.t.Helper()
	r := reins(g.t, slices.Concat(args, g.address)...)
	if r.code != 0 {
		g.t.Fatalf("reins %q exited %d: %s", args, r.code, r.stderr)
	}
	return r.stdout
}

// sessions is `reins ls --json`, by session name.
func (g *guard) sessions() map[string]model.Summary {
	g.t.Helper()
	rows := map[string]model.Summary{}
	for line := range strings.Lines(g.run("ls", "--json")) {
		row := decode[model.Summary](g.t, line)
		rows[row.Session] = row
	}
	return rows
}

// agentOn connects as an agent that uses only the NATS client.
func agentOn(t *testing.T, url string) *nats.Conn {
	t.Helper()
	conn, err := nats.Connect(url, nats.Timeout(patience))
	must(t, err)
	t.Cleanup(conn.Close)
	return conn
}
