package guard

import (
	"bytes"
	"testing"

	"github.com/reins-guard/reins/model"
)

// FuzzEventsAndCommands feeds the core whatever parses, a line at a time. The world then checks
// that the journal restores the same state, and this checks the same of a snapshot.
func FuzzEventsAndCommands(f *testing.F) {
	f.Add([]byte(`{"session":"a","parent":"p","type":"check","call":"1","cost_usd":2,"via":"proxy"}
{"session":"a","call":"1","cost_usd":6,"usage":{"input_tokens":9},"tools":[{"id":"t","name":"x","args":{},"ok":false}]}
{"verb":"grant","id":"g","sessions":[{"session":"p"}],"grant":{"usd":5}}
{"session":"a","type":"tool","tools":[{"name":"refund","write":true}]}

{"session":"a","type":"checkpoint","state":[1]}
{"verb":"pause","tenant":"default"}
{"verb":"open","sessions":[{"tenant":"default","session":"b"}],"preset":"support"}
{"verb":"kill","sessions":[{"session":"a"}]}
{"session":"a","type":"end"}`))
	f.Fuzz(func(t *testing.T, script []byte) {
		w := newWorld(t, "retention: {age: 1h}")
		for line := range bytes.Lines(script) {
			var cmd model.Command
			if e, err := model.ParseEvent(line, ""); err == nil {
				in := Prepare(e)
				in.Token = "token"
				if v, err := w.core.Decide(in, w.now); err == nil && v.Spent < 0 {
					t.Fatalf("%s has spent %s", v.Session, v.Spent)
				}
			} else if model.Unmarshal(line, &cmd) == nil {
				_, _ = w.core.Command(&cmd, w.now) // a refusal is a fine answer
			} else {
				w.now = w.now.Add(20 * model.Minute)
				w.core.Sweep(w.now)
			}
			w.store()
		}
		var parts [][]byte
		for snapshot, done := w.core.Snapshot(), false; !done; {
			var part []byte
			part, done = snapshot.Next()
			parts = append(parts, bytes.Clone(part))
		}
		w.mustMatch(w.restored(parts, len(w.journal)))
	})
}
