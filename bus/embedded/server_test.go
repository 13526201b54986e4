package embedded

import (
	"crypto/tls"
	"errors"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"

	"github.com/reins-guard/reins/bus"
	"github.com/reins-guard/reins/bus/access"
	"github.com/reins-guard/reins/guard/service"
	"github.com/reins-guard/reins/model"
)

func started(t *testing.T) *Server {
	t.Helper()
	s, err := Start(Options{Data: filepath.Join(t.TempDir(), "data"), Listen: "127.0.0.1:0"})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(s.Close)
	if err := s.Announce(""); err != nil {
		t.Fatal(err)
	}
	return s
}

func TestAFolderOrPortInUseSaysWhatToDo(t *testing.T) {
	s := started(t)
	_, err := Start(Options{Data: s.folder, Listen: "127.0.0.1:0"})
	if !errors.Is(err, ErrFolderInUse) || !strings.Contains(err.Error(), strconv.Itoa(os.Getpid())) || !strings.Contains(err.Error(), "--data") {
		t.Errorf("the folder: %v", err)
	}
	other := t.TempDir()
	for range 2 { // a failed start releases its folder
		if _, err = Start(Options{Data: other, Listen: s.address.String()}); err == nil || !strings.Contains(err.Error(), "--listen") {
			t.Errorf("the port: %v", err)
		}
	}
}

func TestAddressesLeftByACrashAreNotBelieved(t *testing.T) {
	s := started(t)
	image := t.TempDir()
	if err := os.CopyFS(image, os.DirFS(s.folder)); err != nil {
		t.Fatal(err)
	}
	at, live := bus.Config{Data: s.folder}.Running()
	if _, stale := (bus.Config{Data: image}).Running(); stale || !live || at.NATS != s.URL() {
		t.Errorf("live: %t at %+v; stale: %t", live, at, stale)
	}
}

func TestListeningBeyondLoopbackNeedsCredentials(t *testing.T) {
	for _, address := range []string{"0.0.0.0:0", ":0", "[::]:0"} {
		if _, err := Start(Options{Data: t.TempDir(), Listen: address}); err == nil || !strings.Contains(err.Error(), "reins access add") {
			t.Errorf("%s: %v", address, err)
		}
	}
}

func TestWritesAreSyncedAndFilesArePrivate(t *testing.T) {
	s := started(t)
	guard, err := service.Start(t.Context(), service.Options{NATS: s.Config(bus.RoleGuard), Sole: true})
	if err != nil {
		t.Fatal(err)
	}
	_, askErr := guard.Ask(t.Context(), &model.Event{Session: "s"})
	_, addErr := access.Add(s.folder, bus.Identity{Role: bus.RoleTenant, Name: "acme"})
	guard.Close()
	if !s.current.Load().nats.JetStreamConfig().SyncAlways {
		t.Error("writes are not synced")
	}
	walkErr := filepath.Walk(s.folder, func(path string, info fs.FileInfo, err error) error {
		if err == nil && info.Mode().Perm()&0o077 != 0 {
			t.Errorf("%s is %s", path, info.Mode())
		}
		return nil
	})
	if err := errors.Join(askErr, addErr, walkErr); err != nil {
		t.Fatal(err)
	}
}

func TestNATSIsRestartedWhenItsStoreHasStopped(t *testing.T) {
	s := started(t)
	guard, err := service.Start(t.Context(), service.Options{NATS: s.Config(bus.RoleGuard), Sole: true})
	if err != nil {
		t.Fatal(err)
	}
	defer guard.Close()
	if _, err := guard.Ask(t.Context(), &model.Event{Session: "s", Cost: new(model.Cent)}); err != nil {
		t.Fatal(err)
	}
	// What NATS does to itself when it runs out of space.
	if err := s.current.Load().nats.ShutdownJetStream(); err != nil {
		t.Fatal(err)
	}
	for attempt := 0; ; attempt++ {
		v, err := guard.Ask(t.Context(), &model.Event{Session: "s", ID: "again", Cost: new(model.Cent)})
		if err == nil && v.Spent == 2*model.Cent {
			return
		}
		if err == nil || attempt == 1000 {
			t.Fatalf("got %+v, %v", v, err)
		}
		time.Sleep(50 * time.Millisecond)
	}
}

// remoteClient is a client on another machine, as the server describes it.
type remoteClient struct {
	server.ClientAuthentication
	token string
	tls   *tls.ConnectionState
}

func (c remoteClient) GetOpts() *server.ClientOpts                 { return &server.ClientOpts{Token: c.token} }
func (c remoteClient) GetTLSConnectionState() *tls.ConnectionState { return c.tls }
func (remoteClient) RemoteAddress() net.Addr                       { return &net.TCPAddr{IP: net.IPv4(192, 0, 2, 1)} }
func (remoteClient) RegisterUser(*server.User)                     {}
func (remoteClient) Kind() int                                     { return server.CLIENT }
func (remoteClient) GetID() uint64                                 { return 1 }

func TestOtherMachinesNeedATokenAndTLSWhereItIsOn(t *testing.T) {
	folder := t.TempDir()
	token, addErr := access.Add(folder, bus.Identity{Role: bus.RoleOperator, Name: "oncall"})
	door, err := access.NewDoor(folder, "0.0.0.0:0")
	if err := errors.Join(addErr, err); err != nil {
		t.Fatal(err)
	}
	p := &porter{door: door, needTLS: true, inside: map[uint64]string{}}
	secure := new(tls.ConnectionState)
	if p.Check(remoteClient{token: token}) || p.Check(remoteClient{tls: secure}) || !p.Check(remoteClient{token: token, tls: secure}) {
		t.Error("only a token over TLS may get in")
	}
}
