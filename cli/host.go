package cli

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/spf13/cobra"

	"github.com/reins-guard/reins/bus"
	"github.com/reins-guard/reins/bus/access"
	"github.com/reins-guard/reins/bus/embedded"
	"github.com/reins-guard/reins/bus/httpapi"
	"github.com/reins-guard/reins/guard/policyfile"
	"github.com/reins-guard/reins/guard/service"
	"github.com/reins-guard/reins/model"
)

// hostOptions says how to run a guard in this process. Its zero value has the defaults.
type hostOptions struct {
	connection
	listen, http        string // host:port; http may be "off"
	policyFile, preset  string
	serveCert, serveKey string
	alerts              alertOptions
	upstreams           []string
	// policy, if set, stands for policyFile and preset.
	policy *model.Policy
	// drain is how long calls in flight may take to finish at shutdown.
	drain time.Duration
	// clock is nil for the real one.
	clock func() time.Time
	// log is nil for silence.
	log *slog.Logger
}

// addFlags adds the connection's flags too.
func (o *hostOptions) addFlags(cmd *cobra.Command) {
	o.connection.addFlags(cmd)
	flags := cmd.Flags()
	flags.StringVar(&o.listen, "listen", bus.DefaultListen, "`address` of the embedded NATS server; port 0 takes any free one")
	flags.StringVar(&o.http, "http", bus.DefaultHTTP, "`address` for events over HTTP, the proxy, /healthz and /metrics, or off")
	flags.StringVar(&o.policyFile, "policy", "", "policy `file`, which is read again when it changes")
	flags.StringVar(&o.preset, "preset", "", "`name` of the preset that the policy starts from")
	flags.StringSliceVar(&o.upstreams, "upstream", nil, "`NAME=URL` of a provider that the proxy may reach, besides or instead of openai, anthropic and gemini")
	o.alerts.addFlags(cmd)
	flags.StringVar(&o.serveCert, "serve-cert", "", "PEM `file` of a certificate, to serve NATS and HTTP over TLS")
	flags.StringVar(&o.serveKey, "serve-key", "", "PEM `file` of that certificate's key")
}

// host is a guard in this process, with its HTTP port and, unless it joined one, its NATS server.
type host struct {
	// config reaches it as another process would.
	config           bus.Config
	natsURL, httpURL string
	// guard is the cheapest bus.Guard; its Done channel closes if it has failed.
	guard    *service.Service
	operator *bus.Operator
	// server is nil on an outside NATS.
	server *embedded.Server

	log *slog.Logger
	// ctx ends at close, which then waits for background.
	ctx        context.Context
	background sync.WaitGroup
	closers    []func()
}

// startHost returns once the guard leads or stands by. The context bounds only the start.
// If another process holds the data folder, the error is an embedded.ErrFolderInUse.
func startHost(ctx context.Context, o hostOptions) (_ *host, err error) {
	h := &host{config: o.Config, natsURL: bus.Redact(cmp.Or(o.Server, o.Context)), log: cmp.Or(o.log, slog.New(slog.DiscardHandler))}
	defer func() {
		if err != nil {
			h.close()
		}
	}()
	guardOptions := service.Options{NATS: o.Config, Policy: o.policy, Clock: o.clock, Log: h.log}
	if o.policy == nil && (o.policyFile != "" || o.preset != "") {
		if guardOptions.Policy, err = policyfile.Load(o.policyFile, o.preset); err != nil {
			return nil, err
		}
	}
	webhooks, err := o.alerts.webhooks()
	if err != nil {
		return nil, err
	}
	upstreams, err := parseUpstreams(o.upstreams)
	if err != nil {
		return nil, err
	}
	secure, err := o.serverTLS()
	if err != nil {
		return nil, err
	}

	var server *embedded.Server
	operatorConfig := o.Config
	if !o.outside() {
		if server, err = embedded.Start(embedded.Options{Data: o.Data, Listen: o.listen, TLS: secure, Log: h.log}); err != nil {
			return nil, err
		}
		h.server = server
		h.onClose(server.Close)
		spareThread()
		guardOptions.NATS, guardOptions.Sole, guardOptions.Room = server.Config(bus.RoleGuard), true, server.Room
		guardOptions.JournalRoom = server.JournalRoom()
		h.config, h.natsURL = bus.Config{Data: o.Folder(), Name: o.Name}, server.URL()
		operatorConfig = server.Config(bus.RoleOwner)
		operatorConfig.Name = o.Name
	} else if o.NamesEmbedded() {
		return nil, fmt.Errorf("%s is the embedded server of another reins, which has its own guard\nWatch it with `reins`; a standby needs an outside NATS", h.natsURL)
	}
	listener, door, err := h.listenHTTP(&o, secure)
	if err != nil {
		return nil, err
	}

	if h.guard, err = service.Start(ctx, guardOptions); err != nil {
		return nil, err
	}
	h.onClose(h.guard.Close)
	if h.operator, err = bus.DialOperator(operatorConfig); err != nil {
		return nil, err
	}
	h.onClose(h.operator.Close)
	var stop context.CancelFunc
	h.ctx, stop = context.WithCancel(context.WithoutCancel(ctx))
	h.onClose(func() { stop(); h.background.Wait() })
	if o.policy == nil {
		// Not waited for: a reload may be held up by a NATS that is away.
		go policyfile.Watch(h.ctx, o.policyFile, o.preset, h.guard.Reload)
	}

	meter := h.startProxy(upstreams)
	handler := &httpapi.Handler{Guard: h.guard, Proxy: meter, Door: door, Health: h.guard.Health, Metrics: h.startAlerts(webhooks)}
	if server != nil {
		err = server.Announce(h.httpURL, publicUpstreams(upstreams)) // before /healthz can say that all is ready
	}
	if listener != nil {
		h.serveHTTP(listener, handler, o.drain)
		h.onClose(meter.Drain)
	}
	return h, err
}

func (o *hostOptions) serverTLS() (*tls.Config, error) {
	if o.serveCert == "" && o.serveKey == "" {
		return nil, nil
	}
	pair, err := tls.LoadX509KeyPair(o.serveCert, o.serveKey)
	if err != nil {
		return nil, fmt.Errorf("--serve-cert and --serve-key: %w", err)
	}
	return &tls.Config{Certificates: []tls.Certificate{pair}, MinVersion: tls.VersionTLS12}, nil
}

// listenHTTP takes the port before the guard starts, so that a mistake here disturbs no cluster.
func (h *host) listenHTTP(o *hostOptions, secure *tls.Config) (net.Listener, *access.Door, error) {
	address := cmp.Or(o.http, bus.DefaultHTTP)
	if address == "off" {
		return nil, nil, nil
	}
	local, _ := o.LocalToken(bus.RoleAgent) // only an embedded server's folder has one
	door, err := access.NewDoor(o.Folder(), address, local)
	if err != nil {
		return nil, nil, err
	}
	listener, err := access.Listen(address, "--http")
	if err != nil {
		return nil, nil, err
	}
	h.onClose(func() { _ = listener.Close() }) // serving closes it first
	if secure != nil {
		h.httpURL = access.LocalURL("https", listener.Addr())
		return tls.NewListener(listener, secure), door, nil
	}
	if h.httpURL = access.LocalURL("http", listener.Addr()); !door.Loopback() {
		h.log.Warn("HTTP takes tokens and API keys from other machines without TLS; give --serve-cert and --serve-key unless the network is private")
	}
	return listener, door, nil
}

func (h *host) serveHTTP(listener net.Listener, handler http.Handler, drain time.Duration) {
	var calls sync.RWMutex // held for reading by each call, so that shutdown can wait for those that it cut off
	server := &http.Server{
		Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			calls.RLock()
			defer calls.RUnlock()
			handler.ServeHTTP(w, r)
		}),
		ReadHeaderTimeout: 30 * time.Second, IdleTimeout: 10 * time.Minute,
		ErrorLog: slog.NewLogLogger(h.log.Handler(), slog.LevelWarn),
	}
	go func() {
		if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
			h.log.Error("the HTTP port has failed", "error", err)
		}
	}()
	h.onClose(func() {
		ctx, cancel := context.WithTimeout(context.Background(), cmp.Or(drain, 2*time.Second))
		defer cancel()
		if server.Shutdown(ctx) == nil {
			return
		}
		h.log.Warn("cutting off the calls that are still in flight")
		_ = server.Close() // its listener is closed already
		reported := make(chan struct{})
		go func() {
			calls.Lock()
			defer calls.Unlock()
			close(reported)
		}()
		select {
		case <-reported:
		case <-time.After(time.Second):
		}
	})
}

func (h *host) onClose(closer func()) { h.closers = append(h.closers, closer) }

// close stops in the reverse order of starting: calls in flight finish, and report, before the guard goes.
func (h *host) close() {
	for _, closer := range slices.Backward(h.closers) {
		closer()
	}
	h.closers = nil
}
