package main

import (
	"compress/gzip"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
)

func (r *run) writeTrace(sessions int) string {
	path := filepath.Join(r.dir, "trace.jsonl.gz")
	file := must(os.Create(path))
	packed := gzip.NewWriter(file)
	var line []byte
	for session := range sessions {
		for step := 1; step <= stepsEach; step++ {
			line = append(appendStep(line[:0], session, step, usualEvent), '\n')
			must(packed.Write(line))
		}
		must(fmt.Fprintf(packed, `{"session":"task-%d","type":"end","outcome":"success"}`+"\n", session))
	}
	check(packed.Close())
	check(file.Close())
	return path
}

func (r *run) replay() {
	for _, sessions := range []int{300, 3000} {
		trace := r.writeTrace(sessions)
		var unpacked, replayed, tuned []time.Duration
		for range r.rounds {
			unpacked = append(unpacked, timeEach(1, func(int) { finish(exec.Command("gzip", "-dc", trace)) })...)
			replayed = append(replayed, timeEach(1, func(int) { finish(r.command("replay", "--json", trace)) })...)
			tuned = append(tuned, timeEach(1, func(int) { finish(r.command("tune", trace)) })...)
		}
		size := sessions * stepsEach * usualEvent / 1e6
		timeRow(fmt.Sprintf("`reins replay`, %d MB", size), median(replayed), median(unpacked), "`gzip -dc`")
		timeRow(fmt.Sprintf("`reins tune`, %d MB", size), median(tuned), median(unpacked), "`gzip -dc`")
	}
}

// appendExchange adds one model call and its tool's result, as Claude Code writes them.
func appendExchange(to []byte, n int) []byte {
	const common = `"sessionId":"long","timestamp":"%s","uuid":"%s%d"`
	now := time.Now().UTC().Format(time.RFC3339Nano)
	to = fmt.Appendf(to, `{"type":"assistant",`+common+`,"requestId":"req_%[3]d","message":{"id":"msg_%[3]d","role":"assistant","model":"claude-sonnet-4-5",`+
		`"content":[{"type":"tool_use","id":"toolu_%[3]d","name":"Read","input":{"file_path":"src/module_%[3]d.py"}}],`+
		`"usage":{"input_tokens":5,"cache_read_input_tokens":20000,"cache_creation_input_tokens":900,"output_tokens":120}}}`+"\n", now, "a", n)
	to = fmt.Appendf(to, `{"type":"user",`+common+`,"message":{"role":"user","content":[{"type":"tool_result","tool_use_id":"toolu_%[3]d","content":"`, now, "u", n)
	return append(appendOutput(to, n*401, 10_000), `"}]}}`+"\n"...)
}

func (r *run) hook() {
	p := r.serve("", "")
	path := filepath.Join(r.dir, "long.jsonl")
	transcript := must(os.Create(path))
	defer transcript.Close()
	n := 0
	grow := func() int {
		n++
		return must(transcript.Write(appendExchange(nil, n)))
	}
	call := func(int) {
		cmd := r.command("hook", "claude", "--data", p.data)
		cmd.Stdin = strings.NewReader(fmt.Sprintf(`{"session_id":"long","transcript_path":%q,"cwd":"/","hook_event_name":"PreToolUse",`+
			`"tool_name":"Read","tool_input":{"file_path":"src/module_%[2]d.py"},"tool_use_id":"toolu_%[2]d"}`, path, n))
		if out := must(cmd.Output()); len(out) > 0 {
			fail("the hook objected: %s", out)
		}
	}
	for size := 0; size < 50e6; {
		size += grow()
	}
	row("`reins hook claude`, first sight of a 50 MB transcript", brief(timeEach(1, call)[0]))
	late := median(timeEach(50, func(i int) {
		grow()
		call(i)
	}))
	timeRow("`reins hook claude`, late in it", late, median(timeEach(50, func(int) { finish(r.command("--version")) })), "`--version`")
	timeRow("`reins run -- true`", median(timeEach(20, func(int) { finish(r.command("run", "--data", p.data, "--", "true")) })),
		median(timeEach(20, func(int) { finish(exec.Command("true")) })), "`true`")
}
