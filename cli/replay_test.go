package cli

import (
	"bytes"
	"strings"
	"testing"

	"github.com/reins-guard/reins/guard/replay"
)

// piped runs a command on standard input.
func piped(t *testing.T, stdin string, args ...string) (code int, stdout, stderr string) {
	t.Helper()
	var out, errs bytes.Buffer
	code = execute(t.Context(), args, strings.NewReader(stdin), &out, &errs)
	return code, out.String(), errs.String()
}

func TestReplaySaysWhatItWouldSaveAndWhatItLeftOut(t *testing.T) {
	trace := strings.Repeat(`{"session":"dear\u001b[2J","cost_usd":1}`+"\n", 10) + "oops\n" + `{"session":"dear\u001b[2J","type":"end","outcome":"success"}`
	code, stdout, stderr := piped(t, trace, "replay", "-")
	if code != exitFailure || !strings.Contains(stderr, "standard input:11: ") || strings.Contains(stdout, "\x1b") {
		t.Errorf("exit code %d, %q, %q", code, stdout, stderr)
	}
	for _, want := range []string{"$10.00 spent", "stopped 1, and saved up to $", "cut short 1 of the 1"} {
		if !strings.Contains(stdout, want) {
			t.Errorf("no %q in\n%s", want, stdout)
		}
	}
}

func TestAnExportReplaysUnderAnotherPreset(t *testing.T) {
	d := newDesk(t, "")
	for range 25 {
		d.spends("acme/s", "bot", 0.01)
	}
	code, stdout, stderr := piped(t, d.runs("export", "acme/s"), "replay", "--json", "--preset", "strict", "-")
	rows := decodeLines[replay.Session](t, stdout)
	if code != 0 || len(rows) != 1 || rows[0].Steps != 25 || rows[0].StoppedAt == nil || *rows[0].StoppedAt != 20 || rows[0].Saved.String() != "$0.05" {
		t.Errorf("exit code %d, %s%s", code, stdout, stderr)
	}
}
