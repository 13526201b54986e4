package cli

import (
	"bufio"
	"context"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/reins-guard/reins/bus"
	"github.com/reins-guard/reins/guard/guardtest"
	"github.com/reins-guard/reins/model"
)

// atDemo runs a headless demo until the test ends, and then checks that it has left nothing.
func atDemo(t *testing.T, args ...string) *desk {
	own := t.TempDir()
	t.Setenv("REINS_DATA", own)
	t.Setenv("REINS_POLICY", filepath.Join(own, "absent.yaml"))
	ctx, stop := context.WithCancel(context.Background())
	printed, stdout := io.Pipe()
	exited := make(chan int, 1)
	go func() {
		exited <- execute(ctx, append([]string{"demo", "--headless"}, args...), nil, stdout, t.Output())
		stdout.Close()
	}()
	var folder string
	for lines := bufio.NewScanner(printed); folder == "" && lines.Scan(); {
		_, folder, _ = strings.Cut(lines.Text(), "--data ")
	}
	t.Cleanup(func() {
		stop()
		code := <-exited
		touched, _ := os.ReadDir(own)
		if _, err := os.Stat(folder); code != 0 || err == nil || len(touched) > 0 {
			t.Errorf("exit %d; its folder: %v; the user's has %v", code, err, touched)
		}
	})
	return &desk{&guardtest.Stack{Config: bus.Config{Data: folder}}, t}
}

func (d *desk) awaitRow(wanted func(*model.Summary) bool) model.Summary {
	d.t.Helper()
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(100 * time.Millisecond) {
		for _, row := range decodeLines[model.Summary](d.t, d.runs("ls", "--json")) {
			if wanted(&row) {
				return row
			}
		}
	}
	d.t.Fatalf("no session got there:\n%s", d.runs("ls"))
	return model.Summary{}
}

func TestDemoRunawayObeysAKillFromAnotherTerminal(t *testing.T) {
	d := atDemo(t, "--sessions", "3")
	runaway := d.awaitRow(func(s *model.Summary) bool { return s.State == model.Paused && s.Reason.Loop() })
	d.runs("kill", runaway.String())
	d.awaitRow(func(s *model.Summary) bool { return s.Key == runaway.Key && s.Obeyed })
}

func TestDemoPlaysAFile(t *testing.T) {
	file := filepath.Join(t.TempDir(), "run.jsonl")
	trace := `{"session":"old","time":"2024-01-01T00:00:00Z","cost_usd":0.25}
{"session":"old","time":"2024-01-01T09:00:00Z","type":"end","outcome":"failure"}`
	if err := os.WriteFile(file, []byte(trace), 0o600); err != nil {
		t.Fatal(err)
	}
	atDemo(t, file).awaitRow(func(s *model.Summary) bool { return s.Spent == 25*model.Cent && s.Outcome == model.OutcomeFailure })
}
