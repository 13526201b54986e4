package bus_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/nats-io/jwt/v2"
	"github.com/nats-io/nkeys"

	"github.com/reins-guard/reins/bus"
	"github.com/reins-guard/reins/guard/guardtest"
	"github.com/reins-guard/reins/guard/service"
	"github.com/reins-guard/reins/model"
)

func file(t *testing.T, path string, data []byte) string {
	must(0, os.MkdirAll(filepath.Dir(path), 0o700))(t)
	must(0, os.WriteFile(path, data, 0o600))(t)
	return path
}

// decentralized makes an operator, an account with JetStream and a user, as nsc would.
func decentralized(t *testing.T) (config, creds string) {
	operator, system, account, user := must(nkeys.CreateOperator())(t), must(nkeys.CreateAccount())(t), must(nkeys.CreateAccount())(t), must(nkeys.CreateUser())(t)
	id := func(pair nkeys.KeyPair) string { return must(pair.PublicKey())(t) }
	claims := jwt.NewAccountClaims(id(account))
	claims.Limits.DiskStorage = 200 << 20 // less than the guard would like for published events
	config = fmt.Sprintf("operator: %q\nsystem_account: %q\nresolver: MEMORY\nresolver_preload: {%q: %q, %q: %q}",
		must(jwt.NewOperatorClaims(id(operator)).Encode(operator))(t), id(system),
		id(system), must(jwt.NewAccountClaims(id(system)).Encode(operator))(t), id(account), must(claims.Encode(operator))(t))
	userJWT := must(jwt.NewUserClaims(id(user)).Encode(account))(t)
	return config, file(t, filepath.Join(t.TempDir(), "user.creds"), must(jwt.FormatUserConfig(userJWT, must(user.Seed())(t)))(t))
}

func TestEveryKindOfCredentialWorksForEveryRole(t *testing.T) {
	user := must(nkeys.CreateUser())(t)
	seed := file(t, filepath.Join(t.TempDir(), "user.nk"), must(user.Seed())(t))
	operatorMode, creds := decentralized(t)
	cert, key := guardtest.Certificate(t)
	tls := fmt.Sprintf("cert_file: %q, key_file: %q, ca_file: %[1]q, verify: true, timeout: 30", cert, key)
	for name, c := range map[string]struct {
		server string
		client bus.Config
	}{
		"password":  {"authorization {user: u, password: p}", bus.Config{User: "u", Password: "p"}},
		"token":     {"authorization {token: t}", bus.Config{Token: "t"}},
		"nkey":      {fmt.Sprintf("authorization {users: [{nkey: %s}]}", must(user.PublicKey())(t)), bus.Config{NKey: seed}},
		"creds":     {operatorMode, bus.Config{Creds: creds}},
		"tls":       {"tls {" + tls + "}", bus.Config{TLSCA: cert, TLSCert: cert, TLSKey: key}},
		"tls first": {"tls {handshake_first: true, " + tls + "}", bus.Config{TLSCA: cert, TLSCert: cert, TLSKey: key, TLSFirst: true}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			cfg := c.client
			cfg.Server = guardtest.OutsideNATS(t, c.server).ClientURL()
			if _, err := bus.Dial(bus.Config{Server: cfg.Server}); err == nil {
				t.Error("a client without them got in")
			}
			defer must(service.Start(t.Context(), service.Options{NATS: cfg}))(t).Close()
			link, operator := must(bus.Dial(cfg))(t), must(bus.DialOperator(cfg))(t)
			defer link.Close()
			defer operator.Close()
			must(link.Ask(t.Context(), &model.Event{Session: "s"}))(t)
			must(operator.Do(t.Context(), model.Command{Verb: model.VerbKill, Sessions: []model.Key{{Session: "s"}}}))(t)
		})
	}
}

func TestAContextGivesServerAndCredentials(t *testing.T) {
	url := guardtest.OutsideNATS(t, "authorization {user: oncall, password: p}").ClientURL()
	t.Setenv("XDG_CONFIG_HOME", t.TempDir())
	file(t, filepath.Join(os.Getenv("XDG_CONFIG_HOME"), "nats", "context", "prod.json"),
		fmt.Appendf(nil, `{"description": "", "url": %q, "user": "oncall", "password": "p", "creds": "", "tls_first": false}`, url))
	operator := must(bus.DialOperator(bus.Config{Context: "prod"}))(t)
	if operator.Close(); operator.Name() != "oncall" {
		t.Errorf("the operator is %q", operator.Name())
	}
	for want, cfg := range map[string]bus.Config{
		`no NATS context "test"`:    {Context: "test"},
		"refused these credentials": {Context: "prod", User: "oncall", Password: "wrong"},
		"wants credentials":         {Server: url},
		"missing.creds":             {Server: url, Creds: "missing.creds", Lazy: true},
	} {
		if _, err := bus.Dial(cfg); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	if _, err := bus.Dial(bus.Config{Server: strings.Replace(url, "://", "://oncall:hunter2@", 1)}); err == nil || strings.Contains(err.Error(), "hunter2") {
		t.Errorf("got %v", err)
	}
}

func TestTheFoldersSecretGoesOnlyToItsOwnServer(t *testing.T) {
	stack := guardtest.Start(t, "")
	own := stack.Config
	own.Server = strings.Replace(stack.URL, "127.0.0.1", "localhost", 1)
	operator := must(bus.DialOperator(own))(t)
	defer operator.Close()
	must(operator.Audit(t.Context()))(t)

	// This server admits only a client that sends the secret.
	other := stack.Config
	other.Server = guardtest.OutsideNATS(t, fmt.Sprintf("authorization {token: %q}", must(other.LocalToken(bus.RoleOwner))(t))).ClientURL()
	if _, err := bus.DialOperator(other); model.CodeOf(err) != model.CodeForbidden {
		t.Errorf("got %v", err)
	}
}
