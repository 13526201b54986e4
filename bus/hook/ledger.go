package hook

import (
	"cmp"
	"crypto/rand"
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/reins-guard/reins/model"
)

// openCalls is how many model calls of a session and its subagents can still gain usage and results.
const openCalls = 128

// ledger turns lines of transcripts and results from hooks into steps, so that each message
// and each result is reported once. Transcripts lag, so a tool may be heard of before its message.
type ledger struct {
	// Seen has a digest of every message's id, since a subagent's transcript can copy its parent's.
	Seen []uint64
	Open []*call

	seen  map[uint64]bool
	steps []*model.Event
}

// call is one model call.
type call struct {
	// ID is what the guard knows it by: the message's id, or a stand-in while Message is unknown.
	ID, Message, Subagent string
	Tokens                model.Count
	// Tools says for each of its tool calls whether the result has been reported.
	Tools map[string]bool
	// Sent is set once the guard knows of it.
	Sent bool

	step *model.Event
}

// message takes one part of a model's message.
func (l *ledger) message(subagent string, part *model.Event) {
	c := l.find(subagent, func(c *call) bool { return c.Message == part.Call })
	if c == nil {
		if !l.first(part.Call) {
			return
		}
		c = l.open(subagent, part.Call)
		c.Message = part.Call
	}
	for _, tool := range part.Tools {
		if standIn := l.holding(subagent, tool.ID); standIn != nil && standIn.Message == "" {
			c = l.adopt(c, standIn)
		}
	}
	if part.Usage != nil && part.Usage.Tokens() <= c.Tokens {
		part.Usage = nil
	} else if part.Usage != nil {
		c.Tokens = part.Usage.Tokens()
	}
	part.Tools = slices.DeleteFunc(part.Tools, func(t model.Tool) bool { return c.Tools[t.ID] })
	for _, tool := range part.Tools {
		c.Tools[tool.ID] = false
	}
	step := l.step(c)
	step.Model = cmp.Or(part.Model, step.Model)
	step.Extend(part)
}

// adopt joins a message to the stand-in for it, unless the guard knows the message by its own id already.
func (l *ledger) adopt(c, standIn *call) *call {
	if c.Sent || c.ID != c.Message {
		return c
	}
	standIn.Message, standIn.Tokens = c.Message, c.Tokens
	for id, reported := range c.Tools {
		standIn.Tools[id] = standIn.Tools[id] || reported
	}
	if c.step != nil {
		l.step(standIn).Extend(c.step)
		l.steps = slices.DeleteFunc(l.steps, func(e *model.Event) bool { return e == c.step })
	}
	l.Open = slices.DeleteFunc(l.Open, func(other *call) bool { return other == c })
	return standIn
}

// expect notes a tool that is about to run. Those that start before any has finished are taken for one message's.
func (l *ledger) expect(subagent, tool string) *call {
	c := l.holding(subagent, tool)
	if c != nil {
		return c
	}
	c = l.find(subagent, func(*call) bool { return true })
	if c == nil || c.Message != "" || c.answered() {
		c = l.open(subagent, cmp.Or(tool, rand.Text()))
	}
	c.Tools[tool] = false
	return c
}

// result takes a tool's outcome. A hook's replaces the transcript's, so that like is compared with like.
func (l *ledger) result(subagent string, result model.Tool, fromHook bool) {
	c := l.holding(subagent, result.ID)
	if c == nil && fromHook {
		c = l.expect(subagent, result.ID)
	}
	if c == nil {
		return
	}
	var entry *model.Tool
	if c.step != nil {
		entry = c.step.Tool(result.ID)
	}
	switch {
	case entry != nil && (!entry.Finished() || fromHook && result.OK != nil):
		entry.OK, entry.Result, entry.Seconds = result.OK, result.Result, result.Seconds
	case !c.Tools[result.ID]:
		l.step(c).Extend(&model.Event{Tools: []model.Tool{result}})
	}
	c.Tools[result.ID] = true
}

func (c *call) answered() bool {
	for _, reported := range c.Tools {
		if reported {
			return true
		}
	}
	return false
}

func (l *ledger) holding(subagent, tool string) *call {
	return l.find(subagent, func(c *call) bool { _, has := c.Tools[tool]; return has && tool != "" })
}

func (l *ledger) find(subagent string, match func(*call) bool) *call {
	for _, c := range slices.Backward(l.Open) {
		if c.Subagent == subagent && match(c) {
			return c
		}
	}
	return nil
}

func (l *ledger) open(subagent, id string) *call {
	c := &call{ID: id, Subagent: subagent, Tools: map[string]bool{}}
	l.Open = append(l.Open[max(len(l.Open)+1-openCalls, 0):], c)
	return c
}

// first reports whether this is the first sight of a message.
func (l *ledger) first(message string) bool {
	if l.seen == nil {
		l.seen = make(map[uint64]bool, len(l.Seen))
		for _, digest := range l.Seen {
			l.seen[digest] = true
		}
	}
	digest := xxh3.HashString(message)
	if l.seen[digest] {
		return false
	}
	l.seen[digest], l.Seen = true, append(l.Seen, digest)
	return true
}

// step is the event that will report c's news. Its Session is for now the subagent's id.
func (l *ledger) step(c *call) *model.Event {
	if c.step == nil {
		c.step = &model.Event{Type: model.EventStep, Session: c.Subagent, Call: c.ID}
		l.steps = append(l.steps, c.step)
	}
	return c.step
}

// input notes, in its place among the steps, that a person spoke.
func (l *ledger) input(e *model.Event) {
	l.steps = append(l.steps, &model.Event{Type: model.EventInput, Task: e.Task})
}

// take returns the events that are still to be reported.
func (l *ledger) take() []*model.Event {
	for _, c := range l.Open {
		c.Sent, c.step = c.Sent || c.step != nil, nil
	}
	steps := slices.DeleteFunc(l.steps, func(e *model.Event) bool {
		return e.Type == model.EventStep && e.Usage == nil && e.Text == "" && len(e.Tools) == 0
	})
	l.steps = nil
	return steps
}
