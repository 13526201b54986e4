package bus

import (
	"regexp"
	"strings"
	"testing"

	"github.com/reins-guard/reins/model"
)

func TestSubjectsAreAsTheContractSays(t *testing.T) {
	if got := VerdictSubject(model.Key{Tenant: "a.b *", Session: "é>_-%"}); got != "reins.verdict.a%2Eb%20%2A.%C3%A9%3E_-%25" {
		t.Error(got)
	}
	// The longest names must stay within NATS's control line, which a server enforces by hanging up.
	longest := strings.Repeat(".", model.MaxName)
	if line := len(VerdictSubject(model.Key{Tenant: longest, Session: longest})) + len(TenantInbox+Escape(longest)) + 100; line > 4096 {
		t.Errorf("a control line can take %d bytes", line)
	}
}

func FuzzNamesHaveOneSpelling(f *testing.F) {
	for _, seed := range []string{"acme", "a b", "%61", "%2e", "%2E", "%", "工单", "\xff", ""} {
		f.Add(seed)
	}
	token := regexp.MustCompile(`^([A-Za-z0-9_-]|%[0-9A-F]{2})*$`)
	f.Fuzz(func(t *testing.T, text string) {
		name, err := Unescape("name", Escape(text))
		if !token.MatchString(Escape(text)) || (err == nil) != (model.CheckName("name", text) == nil) || err == nil && name != text {
			t.Errorf("%q became %q, then %q, %v", text, Escape(text), name, err)
		}
		if name, err := Unescape("name", text); err == nil && Escape(name) != text {
			t.Errorf("%q is a second spelling of %q", text, name)
		}
		who := Identity{RoleTenant, text}
		if got, ok := TokenIdentity(who.Token("secret")); ok != (err == nil) || ok && got != who {
			t.Errorf("the token of %q is read as %+v", text, got)
		}
	})
}

func TestRepliesGoOnlyToTheCallersInbox(t *testing.T) {
	for reply, want := range map[string]bool{
		"_INBOX.x": true, "reins.inbox.acme.x.1": true,
		"reins.inbox.acme2.x": false, "reins.inbox.globex.x": false, "reins.reply.oncall.x": false, "reins.guard.in.x": false,
		"reins.control.command.x": false, "reins.verdict.acme.s": false, JournalSubject: false, "": false,
	} {
		if MayAnswerAgent(reply, "acme") != want {
			t.Errorf("%q: want %t", reply, want)
		}
	}
}
