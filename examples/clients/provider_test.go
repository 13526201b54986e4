package clients

import (
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"sync/atomic"
)

// provider is a model that asks for a tool in every reply.
type provider struct {
	// tool gives the name and JSON arguments of the nth call.
	tool func(n int, request string) (name, args string)
	// stallAt is the call that never finishes.
	stallAt         int
	calls, canceled atomic.Int32
}

func (p *provider) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.Method != http.MethodPost {
		http.NotFound(w, r)
		return
	}
	request, _ := io.ReadAll(r.Body)
	n := int(p.calls.Add(1))
	name, args := p.tool(n, string(request))
	whole, events := answer(r.URL.Path)
	fill := strings.NewReplacer("$N", strconv.Itoa(n), "$TOOL", name, "$ARGS", args, "$QUOTED", strconv.Quote(args)).Replace
	stream := strings.Contains(r.URL.Path, ":stream") || strings.Contains(strings.ReplaceAll(string(request), " ", ""), `"stream":true`)
	if !stream {
		events = nil
	}
	for i, data := range events {
		if i == 1 && n == p.stallAt {
			break
		}
		w.Header().Set("Content-Type", "text/event-stream")
		if kind, ok := strings.CutPrefix(data, `{"type":"`); ok {
			fmt.Fprintf(w, "event: %s\n", kind[:strings.IndexByte(kind, '"')])
		}
		fmt.Fprintf(w, "data: %s\n\n", fill(data))
		w.(http.Flusher).Flush()
	}
	if n == p.stallAt {
		<-r.Context().Done()
		p.canceled.Add(1)
	} else if !stream {
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprint(w, fill(whole))
	}
}

// answer returns one reply of the API at path, whole and as events.
func answer(path string) (whole string, events []string) {
	switch {
	case strings.HasSuffix(path, "/completions"):
		const head, usage = `{"id":"c$N","created":1,"model":"gpt-4o",`, `"usage":{"prompt_tokens":900,"completion_tokens":40,"total_tokens":940}}`
		const call = `"tool_calls":[{"index":0,"id":"call_$N","type":"function","function":{"name":"$TOOL","arguments":$QUOTED}}]`
		const chunk = head + `"object":"chat.completion.chunk","choices":[`
		return head + `"object":"chat.completion","choices":[{"index":0,"finish_reason":"tool_calls","message":{"role":"assistant","content":null,` + call + `}}],` + usage,
			[]string{
				chunk + `{"index":0,"delta":{"role":"assistant","content":""}}]}`, chunk + `{"index":0,"delta":{` + call + `}}]}`,
				chunk + `{"index":0,"delta":{},"finish_reason":"tool_calls"}]}`, chunk + `],` + usage, "[DONE]",
			}
	case strings.HasSuffix(path, "/responses"):
		const head, item = `{"id":"resp_$N","object":"response","created_at":1,"model":"gpt-4o",`, `{"type":"function_call","id":"fc_$N","call_id":"call_$N","name":"$TOOL","arguments":`
		whole = head + `"status":"completed","output":[` + item + `$QUOTED}],"usage":{"input_tokens":900,"output_tokens":40,"total_tokens":940}}`
		return whole, []string{
			`{"type":"response.created","sequence_number":0,"response":` + head + `"status":"in_progress","output":[]}}`,
			`{"type":"response.output_item.added","sequence_number":1,"output_index":0,"item":` + item + `""}}`,
			`{"type":"response.function_call_arguments.delta","sequence_number":2,"output_index":0,"item_id":"fc_$N","delta":$QUOTED}`,
			`{"type":"response.output_item.done","sequence_number":3,"output_index":0,"item":` + item + `$QUOTED}}`,
			`{"type":"response.completed","sequence_number":4,"response":` + whole + `}`,
		}
	case strings.HasSuffix(path, "/messages"):
		const head = `{"id":"msg_$N","type":"message","role":"assistant","model":"claude-sonnet-4-6","usage":{"input_tokens":900,"output_tokens":40},`
		const block = `{"type":"tool_use","id":"toolu_$N","name":"$TOOL","input":`
		return head + `"stop_reason":"tool_use","content":[` + block + `$ARGS}]}`, []string{
			`{"type":"message_start","message":` + head + `"content":[]}}`,
			`{"type":"content_block_start","index":0,"content_block":` + block + `{}}}`,
			`{"type":"content_block_delta","index":0,"delta":{"type":"input_json_delta","partial_json":$QUOTED}}`,
			`{"type":"content_block_stop","index":0}`,
			`{"type":"message_delta","delta":{"stop_reason":"tool_use"},"usage":{"output_tokens":40}}`, `{"type":"message_stop"}`,
		}
	}
	whole = `{"candidates":[{"content":{"role":"model","parts":[{"functionCall":{"name":"$TOOL","args":$ARGS}}]},"finishReason":"STOP"}],` +
		`"usageMetadata":{"promptTokenCount":900,"candidatesTokenCount":40},"modelVersion":"gemini-2.5-flash"}`
	return whole, []string{`{"candidates":[{"content":{"role":"model","parts":[{"text":"Looking."}]}}]}`, whole}
}
