package model

import (
	"encoding/json"
	"fmt"
	"unicode/utf8"

	"github.com/zeebo/xxh3"
)

// Sizes to which an event's texts are clipped, as they are written in JSON.
const (
	ClipBytes     = 8 << 10
	clipTaskBytes = 1 << 10
	// clipApprovalBytes is for a tool event's arguments, which an approver must be able to read.
	clipApprovalBytes = 256 << 10
	// clipToolsBytes is shared by all the arguments and results of one event.
	clipToolsBytes = 192 << 10
)

// Clip shortens long texts to their head and tail, around a marker with the size and a
// hash of the whole. A clipped value becomes a JSON string. Clipping twice changes nothing,
// and the caller's slices are never written to.
func (e *Event) Clip() {
	e.Task = clipText(e.Task, clipTaskBytes)
	e.Text = clipText(e.Text, ClipBytes)
	each := min(ClipBytes, clipToolsBytes/max(1, 2*len(e.Tools)))
	args := each
	if e.Type == EventTool {
		args = clipApprovalBytes
	}
	e.rewriteTools(func(t *Tool) (_, _ json.RawMessage) { return clipValue(t.Args, args), clipValue(t.Result, each) })
}

// rewriteTools replaces arguments and results, copying the list at the first change.
func (e *Event) rewriteTools(rewrite func(*Tool) (args, result json.RawMessage)) {
	same := func(a, b []byte) bool { return len(a) == len(b) && (len(a) == 0 || &a[0] == &b[0]) }
	copied := false
	for i := range e.Tools {
		args, result := rewrite(&e.Tools[i])
		if same(args, e.Tools[i].Args) && same(result, e.Tools[i].Result) {
			continue
		}
		if !copied {
			e.Tools, copied = append([]Tool(nil), e.Tools...), true
		}
		e.Tools[i].Args, e.Tools[i].Result = args, result
	}
}

func clipText(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	return clip(text, limit)
}

func clipValue(value json.RawMessage, limit int) json.RawMessage {
	if len(value) <= limit {
		return value
	}
	return Quote(clip(Unquote(value), limit))
}

// clip returns text that is at most limit bytes long as a JSON string.
func clip(text string, limit int) string {
	marker := fmt.Sprintf("\n[clipped: %d bytes, hash %016x]\n", len(text), xxh3.HashString(text))
	room := (limit - len(marker) - 8) / 2
	head, tail := 0, len(text)
	for left := room; head < tail; {
		r, size := utf8.DecodeRuneInString(text[head:])
		if left -= quotedSize(r, size); left < 0 {
			break
		}
		head += size
	}
	for left := room; head < tail; {
		r, size := utf8.DecodeLastRuneInString(text[head:tail])
		if left -= quotedSize(r, size); left < 0 {
			break
		}
		tail -= size
	}
	return text[:head] + marker + text[tail:]
}

func quotedSize(r rune, size int) int {
	switch {
	case r == '"' || r == '\\' || r == '\n' || r == '\t' || r == '\r':
		return 2
	case r < ' ':
		return 6
	case r == utf8.RuneError:
		return 3
	}
	return size
}
