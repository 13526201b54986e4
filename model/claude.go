package model

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"

	jsonv2 "github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"
	"github.com/zeebo/xxh3"
)

// ClaudeAgent is the agent name of Claude Code's sessions.
const ClaudeAgent = "claude-code"

// ClaudeSession names a Claude Code session, or one of its subagents, alike for the hook, the proxy and replay.
func ClaudeSession(session, subagent string) string {
	if subagent == "" {
		return session
	}
	return session + ":" + subagent
}

// claudeLine is what we use of one line of a transcript.
type claudeLine struct {
	Type      string `json:"type"`
	UUID      string `json:"uuid"`
	Session   string `json:"sessionId"`
	Subagent  string `json:"agentId"`
	Sidechain bool   `json:"isSidechain"`
	Meta      bool   `json:"isMeta"`
	Summary   bool   `json:"isCompactSummary"`
	Time      Time   `json:"timestamp"`
	Message   struct {
		ID      string          `json:"id"`
		Model   string          `json:"model"`
		Usage   *AnthropicUsage `json:"usage"`
		Content claudeContent   `json:"content"`
	} `json:"message"`
}

type claudeBlock struct {
	Type    string          `json:"type"`
	Text    string          `json:"text"`
	ID      string          `json:"id"`
	Name    string          `json:"name"`
	Input   json.RawMessage `json:"input"`
	Answers string          `json:"tool_use_id"`
	Content json.RawMessage `json:"content"`
	Failed  bool            `json:"is_error"`
}

// claudeContent is a list of blocks, which a string stands for when it is only text.
type claudeContent []claudeBlock

func (c *claudeContent) UnmarshalJSONFrom(decoder *jsontext.Decoder) error {
	if decoder.PeekKind() != '"' {
		return jsonv2.UnmarshalDecode(decoder, (*[]claudeBlock)(c))
	}
	*c = claudeContent{{Type: "text"}}
	return jsonv2.UnmarshalDecode(decoder, &(*c)[0].Text)
}

// ParseClaudeLine reads one line of a Claude Code transcript. It returns
//   - a step whose Call is the message's id, for a part of a model's message (join them with Extend);
//   - a check that carries tools, for results;
//   - an input whose ID is the line's, when a person spoke;
//   - nil for the many kinds of line that say nothing about spend or progress.
func ParseClaudeLine(data []byte) (*Event, error) {
	var line claudeLine
	if err := Unmarshal(data, &line); err != nil {
		if kind := gjson.GetBytes(data, "type").Str; kind != "" && kind != "user" && kind != "assistant" && gjson.ValidBytes(data) {
			return nil, nil
		}
		return nil, DecodeRefusal(err)
	}
	// Claude Code writes its own notices, such as an API error, as messages of a made-up model.
	if line.Type != "user" && line.Type != "assistant" || line.Message.Model == "<synthetic>" {
		return nil, nil
	}
	e := &Event{Session: line.Session, Time: line.Time, Agent: ClaudeAgent, Interactive: true}
	if line.Sidechain {
		e.Session, e.Parent = ClaudeSession(line.Session, cmp.Or(line.Subagent, "subagent")), line.Session
	}
	text := line.Message.Content.read(e)
	switch {
	case line.Type == "assistant":
		e.Type, e.Call, e.Model, e.Text = EventStep, cmp.Or(line.Message.ID, line.UUID), line.Message.Model, text
		if line.Message.Usage != nil {
			e.Usage = line.Message.Usage.Usage()
		}
	case len(e.Tools) > 0:
		e.Type = EventCheck
	case line.Meta || line.Summary || !ClaudePersonSpoke(text):
		return nil, nil
	default:
		e.Type, e.ID, e.Task = EventInput, line.UUID, Headline(text)
	}
	return e, nil
}

// read puts the blocks' tool calls and results in e, and returns their text.
func (c claudeContent) read(e *Event) (text string) {
	var texts []string
	for _, block := range c {
		switch block.Type {
		case "text":
			texts = append(texts, block.Text)
		case "tool_use":
			e.Tools = append(e.Tools, Tool{ID: block.ID, Name: block.Name, Args: block.Input})
		case "tool_result":
			e.Tools = append(e.Tools, Tool{ID: block.Answers, OK: new(!block.Failed), Result: BlocksText(block.Content)})
		}
	}
	return strings.Join(texts, "\n")
}

// ClaudePersonSpoke tells a person's prompt from what Claude Code writes in the user's role by itself.
func ClaudePersonSpoke(text string) bool {
	for _, prefix := range [...]string{"<command-name>", "<local-command-", "<bash-", "<task-notification>", "[Request interrupted"} {
		if strings.HasPrefix(text, prefix) {
			return false
		}
	}
	return true
}

// BlocksText turns a tool result that is a list of content blocks into one string, in which
// an image or the like is only a digest. Any other result is returned as it is.
func BlocksText(result json.RawMessage) json.RawMessage {
	if len(result) == 0 || result[0] != '[' {
		return result
	}
	var texts []string
	for _, block := range gjson.ParseBytes(result).Array() {
		kind, text := block.Get("type"), block.Get("text")
		switch {
		case text.Type == gjson.String:
			texts = append(texts, text.Str)
		case kind.Type == gjson.String:
			texts = append(texts, fmt.Sprintf("[%.40s %x]", kind.Str, xxh3.HashString(block.Raw)))
		default:
			return result
		}
	}
	return Quote(strings.Join(texts, "\n"))
}

// Headline is the start of a prompt on one line, as a session's task.
func Headline(prompt string) string {
	return strings.Join(strings.Fields(fmt.Sprintf("%.200s", strings.TrimSpace(prompt))), " ")
}

// Extend adds a later part of the same model call to the step e. Every part repeats the
// usage, and only the largest is final. A part that was written twice adds nothing.
func (e *Event) Extend(part *Event) {
	e.Time = max(e.Time, part.Time)
	if part.Usage != nil && (e.Usage == nil || part.Usage.Tokens() >= e.Usage.Tokens()) {
		e.Usage = part.Usage
	}
	if e.Text == "" {
		e.Text = part.Text
	} else if len(e.Text) < MaxEventBytes/64 && !strings.HasSuffix(e.Text, part.Text) {
		e.Text += "\n" + part.Text
	}
	for _, call := range part.Tools {
		if len(e.Tools) < MaxTools && e.Tool(call.ID) == nil {
			e.Tools = append(e.Tools, call)
		}
	}
}

// Tool returns the event's entry with this id, or nil.
func (e *Event) Tool(id string) *Tool {
	for i := range e.Tools {
		if id != "" && e.Tools[i].ID == id {
			return &e.Tools[i]
		}
	}
	return nil
}
