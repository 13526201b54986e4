package policyfile

import (
	"bytes"
	"context"
	"time"

	"github.com/reins-guard/reins/model"
)

// Watch calls changed with the file's policy, or with the reason why it has none, once it
// has settled and after each change. It blocks until ctx ends.
func Watch(ctx context.Context, path, preset string, changed func(*model.Policy, error)) {
	var seen, told []byte
	for ticks := time.Tick(250 * time.Millisecond); path != ""; {
		select {
		case <-ctx.Done():
			return
		case <-ticks:
		}
		source, _ := read(path)
		if len(source) > 0 && bytes.Equal(source, seen) && !bytes.Equal(source, told) {
			told = source
			changed(parse(path, source, preset))
		}
		seen = source
	}
}
