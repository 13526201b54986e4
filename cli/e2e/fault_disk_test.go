//go:build linux

package e2e

import (
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/reins-guard/reins/bus"
	"github.com/reins-guard/reins/model"
)

// smallDisk mounts a file system of that many MiB.
func smallDisk(t *testing.T, size int) string {
	folder := t.TempDir()
	if err := syscall.Mount("tmpfs", folder, "tmpfs", 0, fmt.Sprintf("size=%dm", size)); err != nil {
		t.Skipf("a tmpfs cannot be mounted here: %v", err)
	}
	t.Cleanup(func() { must(t, syscall.Unmount(folder, syscall.MNT_DETACH)) })
	return folder
}

// fill takes every free byte, as another program's log would.
func fill(t *testing.T, disk string) {
	file, err := os.OpenFile(filepath.Join(disk, "filler"), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	must(t, err)
	defer file.Close()
	for block := make([]byte, 1<<20); err == nil; {
		_, err = file.Write(block)
	}
	if !errors.Is(err, syscall.ENOSPC) {
		t.Fatal(err)
	}
}

func (g *guard) refusesForItsDisk() {
	g.t.Helper()
	eventually(g.t, "/healthz names the disk", func() bool {
		status, answer := g.request(http.MethodGet, "/healthz", "")
		return status == http.StatusServiceUnavailable && strings.Contains(answer, "is full")
	})
	// One that meets the restart of NATS after a failed write is refused in other words.
	eventually(g.t, "a check's refusal names the disk", func() bool {
		status, answer := g.request(http.MethodPost, "/v1/events", `{"session":"new","type":"check","call":"1"}`)
		if status != http.StatusServiceUnavailable {
			g.t.Fatalf("a check on a full disk got %d: %s", status, answer)
		}
		return strings.Contains(answer, "is full")
	})
	if !strings.Contains(g.log(), "level=ERROR msg=disk") {
		g.t.Error("the log is silent about the disk")
	}
}

func TestFaultFullDiskRefusesAndRecovers(t *testing.T) {
	t.Parallel()
	disk := smallDisk(t, 64)
	cfg, policy := bus.Config{Data: filepath.Join(disk, "data")}, policyFlag(t, moneyOnly)
	g := serve(t, embeddedAt(cfg.Data), policy)
	l := newLedger(t, cfg)
	link := dialAgent(t, cfg)
	for i := range 3 {
		l.asking(fmt.Sprint("nats", i), link.Ask)
	}
	l.usingSDK("sdk", cfg)
	l.publishing("publisher", cfg)
	l.operate()

	for round := range sized(3, 12) {
		victim := fmt.Sprint("victim-", round)
		g.post(fmt.Sprintf(`{"session":%q}`, victim))
		l.flows()
		eventually(t, "room is set aside for kills", func() bool { return folderSize(filepath.Join(cfg.Data, "ballast")) >= 4<<20 })
		fill(t, disk)
		g.refusesForItsDisk()
		switch round % 3 {
		case 1: // it is restarted, since that is what people try first
			g.end(syscall.SIGKILL)
			g = serve(t, g.address, policy)
			g.refusesForItsDisk()
			fallthrough
		case 0:
			g.run("kill", victim, "--why", strings.Repeat("more than a page ", 240))
			if v := g.post(fmt.Sprintf(`{"session":%q,"type":"status"}`, victim)); v.Action != model.Kill {
				t.Errorf("the killed session heard %s", v.Action)
			}
		case 2: // the disk fills between two looks, so that a write really fails
			eventually(t, "a write has failed", func() bool {
				must(t, os.RemoveAll(filepath.Join(disk, "filler")))
				l.flows()
				fill(t, disk)
				time.Sleep(200 * time.Millisecond)
				return strings.Contains(g.log(), "no space left")
			})
		}
		must(t, os.Remove(filepath.Join(disk, "filler")))
		g.healthy()
		l.flows()
		// Only a start from the disk shows what the disk has.
		g.end(syscall.SIGKILL)
		g = serve(t, g.address, policy)
		if state := g.sessions()[victim].State; round%3 != 2 && state != model.Killed {
			t.Errorf("the session that was killed on a full disk is %s", state)
		}
	}
	l.flows()
	l.balance()
}

func TestFaultJournalNeverFillsItsOwnDisk(t *testing.T) {
	t.Parallel()
	cfg := bus.Config{Data: filepath.Join(smallDisk(t, 128), "data")}
	serve(t, embeddedAt(cfg.Data), policyFlag(t, moneyOnly)) // the default retention is far more than the disk
	link, r, key := dialAgent(t, cfg), random(0), model.Key{Tenant: "acme", Session: "wordy"}
	state, rounds := fmt.Appendf(nil, "%q", words(r, 40_000)), sized(600, 4000)
	for i := range rounds {
		checkpoint := event(key, model.EventCheckpoint, fmt.Sprint("state ", i))
		checkpoint.State = state
		for _, e := range []*model.Event{checkpoint, step(key, fmt.Sprint(i), 1)} {
			_, err := insist(t.Context(), link.Ask, e)
			must(t, err)
		}
	}
	if row := rowsOf(t, dialOperator(t, cfg))[key]; row.Spent != model.Money(rounds) {
		t.Errorf("it has %d nanodollars of %d", row.Spent, rounds)
	}
}
