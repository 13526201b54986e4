package cli

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
)

const preToolUse = `{"session_id":"cc","hook_event_name":"PreToolUse","tool_name":"Bash","tool_input":{"command":"ls"},"tool_use_id":"t1"}`

func TestHookSettingsOutlastTheWaitAndHoldNoSecret(t *testing.T) {
	code, stdout, _ := piped(t, "", "hook", "claude", "--settings", "--wait", "20m", "--token", "hunter2", "--data", "my data")
	handler := gjson.Get(stdout, "hooks.PreToolUse.0.hooks.0")
	folder, _ := filepath.Abs("my data")
	if code != 0 || handler.Get("timeout").Int() <= 20*60 || !strings.Contains(handler.Get("command").Str, "--data='"+folder+"'") || strings.Contains(stdout, "hunter2") {
		t.Errorf("exit code %d, %s", code, handler.Raw)
	}
}

func TestHookWithoutAGuardFollowsThePolicyFile(t *testing.T) {
	data := t.TempDir()
	if code, stdout, _ := piped(t, preToolUse, "hook", "claude", "--data", data); code != 0 || gjson.Get(stdout, "hookSpecificOutput.permissionDecision").Str != "deny" {
		t.Errorf("exit code %d, %s", code, stdout)
	}
	if code, _, _ := piped(t, "{", "hook", "claude", "--data", data); code != exitBlocks {
		t.Errorf("bad input gave exit code %d", code)
	}
	policy := filepath.Join(data, "policy.yaml")
	if err := os.WriteFile(policy, []byte("fail_open: true\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	if code, stdout, _ := piped(t, preToolUse, "hook", "claude", "--data", data, "--policy", policy); code != 0 || stdout != "" {
		t.Errorf("exit code %d, %s", code, stdout)
	}
}

func TestHookTakesTheNamesThatTheProxyGets(t *testing.T) {
	d := newDesk(t, "")
	t.Setenv("ANTHROPIC_CUSTOM_HEADERS", "x-reins-session: named\nX-Reins-Tenant: acme")
	if code, stdout, stderr := piped(t, preToolUse, d.line([]string{"hook", "claude"})...); code != 0 || stdout != "" {
		t.Errorf("exit code %d, %s%s", code, stdout, stderr)
	}
	d.runs("show", "acme/named")
	t.Setenv("ANTHROPIC_BASE_URL", "http://127.0.0.1:1/s/outer/anthropic")
	piped(t, preToolUse, d.line([]string{"hook", "claude"})...)
	if parent := gjson.Get(d.runs("ls", "--json"), `..#(session=="outer:named").parent`).Str; parent != "outer" {
		t.Errorf("its parent is %q", parent)
	}
}
