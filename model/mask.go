package model

import (
	"encoding/json"
	"fmt"
	"regexp"
	"sync"

	"github.com/zeebo/xxh3"
)

var keyForms = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\b(sk-|ghp_|github_pat_|xox[abp]-|AKIA|AIza)[A-Za-z0-9_-]{16,}`)
})

// MaskText replaces the secrets in text.
func MaskText(text string) string {
	return keyForms().ReplaceAllStringFunc(text, func(secret string) string {
		return fmt.Sprintf("[masked:%04x]", uint16(xxh3.HashString(secret)))
	})
}

// Mask replaces the secrets in the event's texts. It never writes to the caller's slices.
func (e *Event) Mask() {
	e.Task, e.Text = MaskText(e.Task), MaskText(e.Text)
	value := func(v json.RawMessage) json.RawMessage {
		if !keyForms().Match(v) {
			return v
		}
		return json.RawMessage(MaskText(string(v)))
	}
	e.rewriteTools(func(t *Tool) (_, _ json.RawMessage) { return value(t.Args), value(t.Result) })
}
