package e2e

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/reins-guard/reins/bus"
	"github.com/reins-guard/reins/model"
)

func TestFaultKillsUnderLoadLoseNothing(t *testing.T) {
	t.Parallel()
	cfg := bus.Config{Data: t.TempDir()}
	// So small a journal is snapshotted and trimmed all the time.
	policy := policyFlag(t, moneyOnly+"retention: {size: 1MB}")
	var current atomic.Pointer[guard]
	current.Store(serve(t, embeddedAt(cfg.Data), policy))

	// Checkpoints make a snapshot long enough to be cut short.
	link, r := dialAgent(t, cfg), random(0)
	for i := range 12 {
		e := event(model.Key{Tenant: "ballast", Session: fmt.Sprint(i)}, model.EventCheckpoint, "1")
		e.State = fmt.Appendf(nil, "%q", words(r, 50_000))
		_, err := insist(t.Context(), link.Ask, e)
		must(t, err)
	}

	l := newLedger(t, cfg)
	for i := range 4 {
		l.asking(fmt.Sprint("nats", i), link.Ask)
	}
	l.asking("http", overHTTP(func() string { return current.Load().httpURL }))
	l.usingSDK("sdk", cfg)
	l.publishing("publisher", cfg)
	l.operate()
	l.watch("dashboard", cfg, 100*time.Millisecond)

	rounds, inSnapshot, inStart := sized(4, 100), 0, 0
	for round := range rounds {
		began := time.Now()
		l.flows()
		time.Sleep(time.Duration(r.IntN(200)) * time.Millisecond)
		if round%2 == 0 {
			awaitSnapshot(cfg.Data)
		}
		if current.Load().end(syscall.SIGKILL); snapshotUnfinished(cfg.Data, began) {
			inSnapshot++
		}
		if round%4 == 3 { // and once more, while it recovers
			starting := command(t.Context(), t, "serve", "--listen=127.0.0.1:0", "--http=off", "--data", cfg.Data, policy)
			must(t, starting.Start())
			time.Sleep(time.Duration(r.IntN(120)) * time.Millisecond)
			must(t, starting.Process.Kill())
			_ = starting.Wait() // it was killed
			inStart++
		}
		current.Store(serve(t, embeddedAt(cfg.Data), policy))
	}
	l.flows()
	l.balance()
	t.Logf("%d kills, %d of them with a snapshot half written; %d more during start-up", rounds, inSnapshot, inStart)
	if long && inSnapshot == 0 {
		t.Error("no kill met a snapshot in flight")
	}
}

func snapshotFolder(data string) string {
	return filepath.Join(data, "jetstream", "$G", "streams", "REINS_SNAPSHOTS", "msgs")
}

// awaitSnapshot returns as soon as a snapshot's chunk is stored, or after a while without one.
func awaitSnapshot(data string) {
	size := folderSize(snapshotFolder(data))
	for start := time.Now(); time.Since(start) < 2*time.Second; time.Sleep(time.Millisecond) {
		now := folderSize(snapshotFolder(data))
		if now > size {
			return
		}
		size = now
	}
}

// snapshotUnfinished reports whether the last thing in the snapshots' stream is a chunk that came after written.
func snapshotUnfinished(data string, written time.Time) bool {
	var newest []byte
	blocks, _ := filepath.Glob(filepath.Join(snapshotFolder(data), "*.blk")) // the pattern is well formed
	for _, block := range blocks {
		if info, err := os.Stat(block); err == nil && info.ModTime().After(written) {
			written = info.ModTime()
			newest, _ = os.ReadFile(block) // nothing else has the folder now
		}
	}
	return bytes.LastIndex(newest, []byte("reins.snapshot.chunk")) > bytes.LastIndex(newest, []byte("reins.snapshot.manifest"))
}
