package clients

import (
	"fmt"
	"strings"
	"testing"
	"time"
)

func TestSDKs(t *testing.T) {
	for api, call := range goCalls {
		for _, mode := range []string{"plain", "stream"} {
			t.Run("go/"+api+"/"+mode, func(t *testing.T) { checkAll(t, goAgent(call, mode == "stream"), "killed") })
			t.Run("python/"+api+"/"+mode, func(t *testing.T) { checkAll(t, program("python", "sdks.py", api, mode), "killed") })
		}
	}
}

// TestSlowApproval waits long enough for each client to be sent the proxy's signs of life.
func TestSlowApproval(t *testing.T) {
	agents := map[string]agent{"codex": codex()}
	for api, call := range goCalls {
		agents["go/"+api], agents["python/"+api] = goAgent(call, true), program("python", "sdks.py", api, "stream")
	}
	for name, run := range agents {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newStage(t, newProvider(), `approve: ["*"]`)
			wait := s.start(run)
			pending := s.first("approvals", func(row) bool { return true })
			time.Sleep(14 * time.Second)
			s.reins("deny", pending.ID, "--why", "not today")
			s.wantSaid(wait, 1, "not today")
		})
	}
}

var langGraph = program("python", "../langgraph/agent.py", "ticket-81")

func TestLangGraph(t *testing.T) { checkAll(t, langGraph, "killed") }

func TestLangGraphEmptyOCR(t *testing.T) {
	lost := func() *provider {
		return &provider{tool: func(n int, _ string) (string, string) {
			if n == 1 {
				return "read_photo", `{"name":"receipt.jpg"}`
			}
			guesses := []string{"", "null", "None", "N/A", "unknown", "undefined", " ", "receipt"}
			return "query_order_status", fmt.Sprintf(`{"order_id":%q}`, guesses[(n-2)%len(guesses)])
		}}
	}
	t.Run("default", func(t *testing.T) {
		s := newStage(t, lost(), "")
		wait := s.start(langGraph)
		paused := s.session("paused")
		if t.Logf("%+v", paused); paused.Session != "ticket-81" || paused.Steps > 25 {
			t.Error("the thread was not paused early")
		}
		s.reins("kill", "ticket-81")
		if said, err := wait(); err == nil {
			t.Error("it went on after the kill: ", said)
		}
	})
	t.Run("support", func(t *testing.T) {
		p := lost()
		s := newStage(t, p, "", "--preset=support")
		said, err := s.start(langGraph)()
		if t.Logf("%+v", s.session("stopped")); err != nil || !strings.Contains(said, "handing it over") || p.calls.Load() > 4 {
			t.Errorf("after %d calls: %v, %s", p.calls.Load(), err, said)
		}
	})
}

func codex(settings ...string) agent {
	args := []string{"codex", "exec", "--skip-git-repo-check", "--ephemeral", "--sandbox", "read-only", "--cd", "/tmp", "--model", "gpt-4o"}
	for _, setting := range append(settings, "model_provider=reins", "model_providers.reins.name=reins",
		"model_providers.reins.base_url=$BASE/openai/v1", "model_providers.reins.env_key=OPENAI_API_KEY") {
		args = append(args, "-c", setting)
	}
	return program(append(args, prompt)...)
}

func TestCodex(t *testing.T) {
	checkAll(t, codex(), "") // in mid-stream it shows its own words for the error's code
	t.Run("is guarded by reins run", func(t *testing.T) {
		s := newStage(t, newProvider(), "session: {steps: 2}")
		wait := s.start(program("env", "-u", "OPENAI_BASE_URL", "-u", "ANTHROPIC_BASE_URL", "-u", "GOOGLE_GEMINI_BASE_URL", "CODEX_API_KEY=k",
			"reins", "run", "--data", s.data, "--", "codex", "exec", "--skip-git-repo-check", "--ephemeral", "--cd", "/tmp", "--model", "gpt-4o", prompt))
		s.reins("kill", s.session("paused").Session)
		if said, err := wait(); err == nil || s.session("killed").Steps != 2 {
			t.Errorf("%v: %s", err, said)
		}
	})
	t.Run("names its session and falls back from WebSocket", func(t *testing.T) {
		s := newStage(t, newProvider(), "session: {steps: 1}")
		s.start(codex("model_providers.reins.supports_websockets=true"))
		paused, header := s.session("paused"), *s.header.Load()
		if paused.Agent != "codex" || paused.Session != header.Get("Session-Id") || s.upgrades.Load() == 0 {
			t.Errorf("%+v after %d upgrades, from %v", paused, s.upgrades.Load(), header)
		}
		s.reins("kill", paused.Session)
	})
}

func newProvider() *provider {
	return &provider{tool: func(n int, request string) (string, string) {
		if strings.Contains(request, `"exec_command"`) {
			return "exec_command", fmt.Sprintf(`{"cmd":"echo %d"}`, n)
		}
		return "query_order_status", fmt.Sprintf(`{"order_id":"%d"}`, n)
	}}
}

// checkAll plays every way of stopping an agent. told is what it must say when it is killed in mid-call.
func checkAll(t *testing.T, run agent, told string) {
	t.Run("paused, granted, killed in mid-call", func(t *testing.T) {
		t.Parallel()
		p := newProvider()
		p.stallAt = 3
		s := newStage(t, p, "session: {steps: 2}")
		wait := s.start(run)
		name := s.session("paused").Session
		s.await("the held request", func() bool { return s.requests.Load() == 3 })
		if time.Sleep(200 * time.Millisecond); p.calls.Load() != 2 {
			t.Fatal("a paused session reached the provider")
		}
		s.reins("grant", name, "--steps", "10")
		s.await("the granted call", func() bool { return p.calls.Load() == 3 })
		s.reins("kill", name)
		s.wantStopped(wait, 3, told)
		s.await("the provider's call to be canceled", func() bool { return p.canceled.Load() == 1 })
	})
	t.Run("killed while held", func(t *testing.T) {
		t.Parallel()
		s := newStage(t, newProvider(), "session: {steps: 1}")
		wait := s.start(run)
		s.reins("kill", s.session("paused").Session)
		s.wantStopped(wait, 2, "killed")
	})
	t.Run("approved, then denied", func(t *testing.T) {
		t.Parallel()
		s := newStage(t, newProvider(), `approve: ["*"]`)
		wait := s.start(run)
		first := s.first("approvals", func(row) bool { return true })
		s.reins("approve", first.ID)
		s.reins("deny", s.first("approvals", func(r row) bool { return r.ID != first.ID }).ID, "--why", "not today")
		s.wantSaid(wait, 2, "not today")
	})
	t.Run("handed over", func(t *testing.T) {
		t.Parallel()
		s := newStage(t, newProvider(), "session: {steps: 1}\nhold: 0\nhandover: A person will take over.")
		s.wantSaid(s.start(run), 2, "A person will take over.")
	})
}

func (s *stage) wantStopped(wait func() (string, error), requests int32, text string) {
	s.Helper()
	if said, err := wait(); err == nil || s.requests.Load() != requests || !strings.Contains(said, text) {
		s.Errorf("want an error with %q after %d requests; got %v after %d:\n%s", text, requests, err, s.requests.Load(), said)
	}
}

func (s *stage) wantSaid(wait func() (string, error), requests int32, text string) {
	s.Helper()
	if said, err := wait(); err != nil || s.requests.Load() != requests || !strings.Contains(said, text) {
		s.Errorf("want %q after %d requests; got %v after %d:\n%s", text, requests, err, s.requests.Load(), said)
	}
}
