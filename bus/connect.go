package bus

import (
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/reins-guard/reins/model"
)

const dialTimeout = 5 * time.Second

// Connect opens a plain connection in a role. It reconnects for ever, and holds nothing back while
// it is away: a request that arrived after its sender gave up would reserve money for no one.
func (c Config) Connect(role Role, more ...nats.Option) (*nats.Conn, error) {
	c, err := c.withContext()
	if err != nil {
		return nil, err
	}
	options := []nats.Option{
		nats.Name("reins " + string(role)), nats.Timeout(dialTimeout),
		nats.MaxReconnects(-1), nats.IgnoreAuthErrorAbort(), nats.ReconnectBufSize(-1), nats.RetryOnFailedConnect(c.Lazy),
		nats.ReconnectWait(200 * time.Millisecond), nats.ReconnectJitter(100*time.Millisecond, 300*time.Millisecond),
		nats.PingInterval(2 * time.Second), nats.MaxPingsOutstanding(3), nats.FlusherTimeout(10 * time.Second),
		nats.ErrorHandler(func(*nats.Conn, *nats.Subscription, error) {}), // the default writes over the dashboard
	}
	url, route, err := c.route(role)
	if err != nil {
		return nil, err
	}
	credentials, err := c.credentials()
	if err != nil {
		return nil, err
	}
	options = append(append(append(options, route...), credentials...), more...)
	conn, err := nats.Connect(url, options...)
	switch {
	case err == nil:
		return conn, nil
	case errors.Is(err, nats.ErrAuthorization) && !c.hasCredentials():
		return nil, model.Refuse(model.CodeForbidden, "NATS at %s wants credentials: give --token, --creds, --nkey, --user or --context", Redact(url))
	case errors.Is(err, nats.ErrAuthorization):
		return nil, model.Refuse(model.CodeForbidden, "NATS at %s refused these credentials", Redact(url))
	}
	return nil, model.Refuse(model.CodeUnavailable, "cannot reach NATS at %s: %s", Redact(url), Redact(err.Error()))
}

// route finds the server. The data folder's secret goes only to the server that holds that folder.
func (c Config) route(role Role) (url string, options []nats.Option, err error) {
	if c.InProcess != nil {
		return "", []nats.Option{nats.InProcessServer(c.InProcess)}, nil
	}
	at, running := c.Running()
	switch {
	case c.Server != "" && !c.NamesEmbedded():
		return c.Server, nil, nil
	case c.Server == "" && !running && c.Data == "" && (role == RoleAgent || c.hasCredentials()):
		return "nats://" + DefaultListen, nil, nil // perhaps another user's, or not started yet
	case !running && c.locksOut():
		return "", nil, model.Refuse(model.CodeForbidden, "the data folder %s belongs to another user: run as that user, or give --server and --token", c.Folder())
	case !running && !c.Lazy:
		return "", nil, model.Refuse(model.CodeUnavailable,
			"no guard is running on the data folder %s: start one with `reins` or `reins serve`, or name another with --data or --server", c.Folder())
	}
	options = []nats.Option{nats.SetCustomDialer(folderDialer{c}), nats.SkipHostLookup()}
	if at.Certificate != "" {
		options = append(options, c.trustFolder)
	}
	if !c.hasCredentials() {
		if role != RoleAgent {
			role = RoleOwner
		}
		options = append(options, nats.TokenHandler(func() string {
			token, _ := c.LocalToken(role) // without it, the server says what is missing
			return token
		}))
	}
	if c.Server != "" {
		return c.Server, options, nil
	}
	return at.NATS, options, nil
}

// NamesEmbedded reports whether Server is the address of the server that holds the data folder.
func (c Config) NamesEmbedded() bool {
	at, running := c.Running()
	return running && hostPort(c.Server) == hostPort(at.NATS)
}

// folderDialer looks the address up for each attempt, since a restarted server may have another port.
type folderDialer struct{ cfg Config }

func (d folderDialer) Dial(network, _ string) (net.Conn, error) {
	at, running := d.cfg.Running()
	if !running {
		return nil, fmt.Errorf("no guard is running on %s", d.cfg.Folder())
	}
	return net.DialTimeout(network, strings.TrimPrefix(at.NATS, "nats://"), dialTimeout)
}

// trustFolder accepts only the certificate that the folder names. That one need not be for 127.0.0.1.
func (c Config) trustFolder(o *nats.Options) error {
	o.TLSConfig = &tls.Config{InsecureSkipVerify: true, VerifyConnection: func(state tls.ConnectionState) error { //nolint:gosec // pinned instead
		if at, _ := c.Running(); Fingerprint(state.PeerCertificates[0].Raw) != at.Certificate {
			return errors.New("the server's certificate is not the one that its data folder names")
		}
		return nil
	}}
	return nil
}

func hostPort(url string) string {
	return strings.Replace(strings.Trim(strings.TrimPrefix(url, "nats://"), "/ "), "localhost:", "127.0.0.1:", 1)
}

func (c Config) credentials() ([]nats.Option, error) {
	var options []nats.Option
	add := func(wanted bool, option nats.Option) {
		if wanted {
			options = append(options, option)
		}
	}
	add(c.Token != "", nats.Token(c.Token))
	add(c.User != "", nats.UserInfo(c.User, c.Password))
	add(c.Creds != "", nats.UserCredentials(c.Creds))
	add(c.TLSCA != "", nats.RootCAs(c.TLSCA))
	add(c.TLSCert != "" || c.TLSKey != "", nats.ClientCert(c.TLSCert, c.TLSKey))
	add(c.TLSFirst, nats.TLSHandshakeFirst())
	if c.NKey != "" {
		nkey, err := nats.NkeyOptionFromSeed(c.NKey)
		if err != nil {
			return nil, fmt.Errorf("nkey file %s: %w", c.NKey, err)
		}
		options = append(options, nkey)
	}
	// A file that cannot be read is a mistake to report now, not a server that is away.
	var trial nats.Options
	for _, option := range options {
		if err := option(&trial); err != nil {
			return nil, err
		}
	}
	return options, nil
}

// Redact removes the passwords and tokens from the URLs in text.
func Redact(text string) string {
	return regexp.MustCompile(`[^\s,/"]*@`).ReplaceAllString(text, "")
}

// deniedSubject reads the subject out of the server's report of a permissions violation.
func deniedSubject(err error) (string, bool) {
	_, rest, _ := strings.Cut(err.Error(), ` to "`)
	subject, _, found := strings.Cut(rest, `"`)
	return subject, found && errors.Is(err, nats.ErrPermissionViolation)
}

func forbidden(subject, advice string) error {
	return model.Refuse(model.CodeForbidden, "these credentials may not use %s: %s", strconv.Quote(subject), advice)
}

func noResponders(m *nats.Msg) bool { return len(m.Data) == 0 && m.Header.Get("Status") == "503" }

func errNoGuard() error {
	return model.Refuse(model.CodeUnavailable, "NATS is up but no guard is deciding: start `reins serve`, or wait for a standby to take over")
}

func sendRefusal(err error) error {
	if errors.Is(err, nats.ErrMaxPayload) {
		return model.Refuse(model.CodeTooLarge, "the message is larger than this NATS server's max_payload")
	}
	return model.Refuse(model.CodeUnavailable, "the connection to NATS is down")
}
