package bus

import "testing"

func FuzzTokenIdentity(f *testing.F) {
	f.Add("reins.tenant.acme.secret")
	f.Add("reins.operator.on%20call.a.b")
	f.Fuzz(func(t *testing.T, token string) {
		who, ok := TokenIdentity(token)
		// One identity has one spelling, or a token could pass for another's.
		if prefix := who.Token(""); ok && (len(token) < len(prefix) || token[:len(prefix)] != prefix) {
			t.Fatalf("%q is read as %+v", token, who)
		}
	})
}
