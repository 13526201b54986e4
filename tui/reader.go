package tui

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf16"

	"github.com/reins-guard/reins/model"
)

// reader is a page of text that scrolls: a step, a session's facts, the help.
type reader struct {
	title string
	text  func(width int) []line
	// live text is made again for each frame, and other text only for a new width.
	live bool
	// about is set when the text concerns the session in focus, so that actions still apply.
	about bool
	// approval is the one that the text shows, which a and d then act on.
	approval *model.Approval

	lines              []line
	width, top, height int
}

func (r *reader) move(by int) { r.top = clamp(r.top+by, 0, len(r.lines)-r.height) }

func (r *reader) page() int { return max(r.height-1, 1) }

func (a *app) drawReader(frame rect) {
	rd, r := a.reader, a.box(frame, accent).inset(1, 0)
	if rd.live || rd.width != r.w {
		rd.lines, rd.width = rd.text(r.w), r.w
	}
	rd.height = r.h
	rd.move(0)
	a.caption(frame.row(0), say(bold, rd.title), nil)
	if len(rd.lines) > r.h {
		a.caption(frame.row(frame.h-1), nil, say(muted, fmt.Sprintf("↑↓ lines %d-%d of %d", rd.top+1, rd.top+r.h, len(rd.lines))))
	}
	a.writeLines(&r, rd.lines[min(rd.top, len(rd.lines)):])
}

// sheet builds text of one width.
type sheet struct {
	canvas *canvas
	width  int
	lines  []line
}

// item adds a named value, unless it is empty.
func (s *sheet) item(name, value string) {
	const margin = 13
	if value == "" {
		return
	}
	for _, l := range s.canvas.wrap(plain, value, s.width-margin) {
		s.lines, name = append(s.lines, append(say(muted, fmt.Sprintf("%-*s", margin, name)), l...)), ""
	}
}

func (s *sheet) heading(l line) { s.lines = append(s.lines, nil, l) }

// sentence adds text, unless it is empty.
func (s *sheet) sentence(ink style, text string) {
	if text != "" {
		s.lines = append(s.lines, s.canvas.wrap(ink, text, s.width)...)
	}
}

// block quotes an agent's text behind a bar, so that it cannot pass for the dashboard's own.
func (s *sheet) block(text string) {
	for row := range strings.Lines(text) {
		for _, l := range s.canvas.wrap(plain, strings.TrimSuffix(strings.TrimSuffix(row, "\n"), "\r"), s.width-2) {
			s.lines = append(s.lines, append(say(border, "┃ "), l...))
		}
	}
}

// exactJSON lays a value out without changing it, and spells out characters that would be invisible.
func exactJSON(value json.RawMessage) string {
	var indented bytes.Buffer
	// Indenting deeply nested JSON takes space in proportion to the square of its length.
	if bytes.Count(value, []byte("["))+bytes.Count(value, []byte("{")) <= 1000 && json.Indent(&indented, value, "", "  ") == nil {
		value = indented.Bytes()
	}
	var out strings.Builder
	for _, r := range string(value) {
		if r < 0x7f || unicode.IsPrint(r) && !unicode.In(r, unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point) {
			out.WriteRune(r)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			fmt.Fprintf(&out, `\u%04x`, unit)
		}
	}
	return out.String()
}

const helpTitle = "Help"

func (a *app) toggleHelp() {
	if a.reader != nil && a.reader.title == helpTitle {
		a.reader = nil
		return
	}
	a.reader = &reader{title: helpTitle, text: a.helpText}
}

// helpText lays the key map out by section, in two columns where they fit.
func (a *app) helpText(width int) []line {
	section := func(name string) (lines []line) {
		for _, b := range a.keys {
			if b.section == name && b.Help().Key != "" {
				lines = append(lines, say(accent|bold, fmt.Sprintf("%-6s", b.Help().Key)).add(plain, b.Help().Desc))
			}
		}
		if lines == nil {
			return nil
		}
		return slices.Concat([]line{say(bold, name)}, lines, []line{nil})
	}
	sign := func(ink style, mark, meaning string) line {
		return say(ink, fmt.Sprintf("%-6s", mark)).add(plain, meaning)
	}
	left := slices.Concat(section(actSection), section(findSection))
	right := slices.Concat(section(moveSection), []line{
		say(bold, "Signs"),
		sign(warn, "▲", "running, with a warning"),
		sign(warn, "◆", "a tool call awaits approval"),
		sign(warn, "↻", "the same call as before"),
		sign(warn, "=", "a result with nothing new"),
		sign(accent, "…", "the guard has yet to confirm"),
		sign(muted, "~4m", "time until its budget is spent"),
		sign(warn, "29:41", "time until a pause is a stop"),
		sign(contextInk, "+1.2k", "context tokens added a step"),
	})
	left = left[:len(left)-1]
	half := min(width/2, 48)
	if half < 38 {
		return slices.Concat(left, []line{nil}, right)
	}
	lines := make([]line, max(len(left), len(right)))
	copy(lines, left)
	for i, l := range right {
		lines[i] = append(lines[i].add(plain, strings.Repeat(" ", max(half-a.width(lines[i]), 1))), l...)
	}
	return lines
}
