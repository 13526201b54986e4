package guardtest

import (
	"fmt"
	"math/rand/v2"
	"net"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
)

// OutsideNATS starts a server as `nats-server -js` would, with more lines of configuration.
func OutsideNATS(t testing.TB, config string) *server.Server {
	t.Helper()
	return NATS(t, fmt.Sprintf("listen: \"127.0.0.1:-1\"\njetstream { store_dir: %q }\n%s", t.TempDir(), config))
}

// NATS starts a server from a whole configuration. The test's end stops it.
func NATS(t testing.TB, config string) *server.Server {
	t.Helper()
	path := filepath.Join(t.TempDir(), "nats.conf")
	if err := os.WriteFile(path, []byte(config), 0o600); err != nil {
		t.Fatal(err)
	}
	options, err := server.ProcessConfigFile(path)
	if err != nil {
		t.Fatal(err)
	}
	options.NoSigs, options.NoLog = true, true
	s, err := server.NewServer(options)
	if err != nil {
		t.Fatal(err)
	}
	s.Start()
	t.Cleanup(func() {
		s.Shutdown()
		s.WaitForShutdown()
	})
	if !s.ReadyForConnections(time.Minute) {
		t.Fatal("NATS did not start")
	}
	return s
}

// FreeAddress is a loopback address that stays free until the test ends, for a server that must be told its port.
// It lies below the ports that systems hand out, and a UDP socket of the same number keeps other tests off it.
func FreeAddress(t testing.TB) (address string) {
	t.Helper()
	Eventually(t, func() error {
		address = fmt.Sprint("127.0.0.1:", 20_000+rand.IntN(10_000))
		claim, err := net.ListenPacket("udp", address)
		if err != nil {
			return err
		}
		t.Cleanup(func() { _ = claim.Close() }) // nothing was sent
		listener, err := net.Listen("tcp", address)
		if err != nil {
			return err
		}
		return listener.Close()
	})
	return address
}

// Eventually waits until check is nil, for long enough that only a fault fails it.
func Eventually(t testing.TB, check func() error) {
	t.Helper()
	for deadline := time.Now().Add(3 * time.Minute); ; time.Sleep(10 * time.Millisecond) {
		err := check()
		if err == nil {
			return
		}
		if time.Now().After(deadline) {
			t.Fatalf("still, after three minutes: %v", err)
		}
	}
}
