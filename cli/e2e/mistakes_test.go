package e2e

import (
	"net"
	"net/http"
	"strings"
	"testing"

	"github.com/reins-guard/reins/model"
)

func TestAMalformedEventNamesItsFieldAndDisturbsNothing(t *testing.T) {
	t.Parallel()
	g := serve(t, embeddedAt(t.TempDir()))
	agent := agentOn(t, g.natsURL)
	g.post(`{"session":"s","cost_usd":1}`)
	for body, field := range map[string]string{
		`{"cost_usd":1}`:                                  "session",
		`{"session":"s","cost_usd":-1}`:                   "cost_usd",
		`{"session":"s","type":"stop"}`:                   "type",
		`{"session":"new","usage":{"input_tokens":"9"}}`:  "usage.input_tokens",
		`{"session":"s","cost_usd":1,"tools":[{"ok":1}]}`: "tools[0].ok",
		`{"session":"` + strings.Repeat("订", 100) + `"}`:  "session",
		`not json`: "event",
	} {
		must(t, agent.Publish("reins.step.default", []byte(body)))
		reply, err := agent.Request("reins.ask.default", []byte(body), patience)
		must(t, err)
		status, answer := g.request(http.MethodPost, "/v1/events", body)
		if status/100 != 4 {
			t.Errorf("%s: HTTP %d", body, status)
		}
		for _, text := range []string{string(reply.Data), answer} {
			if refusal := decode[map[string]model.Error](t, text)["error"]; refusal.Code == "" || !strings.HasPrefix(refusal.Message, field+":") {
				t.Errorf("%s: want a refusal of %s, got %s", body, field, text)
			}
		}
	}
	must(t, agent.Publish("reins.step.default", []byte(`{"session":"s","cost_usd":0.5}`)))
	eventually(t, "the next published event counts", func() bool { return g.sessions()["s"].Steps > 1 })
	if rows := g.sessions(); len(rows) != 1 || rows["s"].Spent != 150*model.Cent || rows["s"].State != model.Running {
		t.Errorf("sessions: %+v", rows)
	}
}

func TestASecondProcessOnAFolderIsToldWhatToDo(t *testing.T) {
	t.Parallel()
	folder := t.TempDir()
	g := serve(t, embeddedAt(folder))
	reins(t, "serve", "--data", folder, "--listen", "127.0.0.1:0", "--http", "127.0.0.1:0").refused(t, folder, "--data")
	g.post(`{"session":"s"}`)
	if len(g.sessions()) != 1 {
		t.Error("the first guard was disturbed")
	}
}

func TestAPortInUseNamesItsFlag(t *testing.T) {
	t.Parallel()
	taken, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	defer taken.Close()
	folder, address := t.TempDir(), taken.Addr().String()
	reins(t, "serve", "--data", folder, "--listen", address, "--http", "127.0.0.1:0").refused(t, address, "--listen")
	reins(t, "serve", "--data", folder, "--listen", "127.0.0.1:0", "--http", address).refused(t, address, "--http")
	serve(t, embeddedAt(folder)).post(`{"session":"s"}`)
}
