package tui

import (
	"slices"
	"strings"
	"unicode"

	tea "charm.land/bubbletea/v2"

	"github.com/reins-guard/reins/model"
)

// field is one line of typed text. Bubbles has one too, but importing it
// searches PATH for clipboard programs at every start of reins, hooks included.
type field struct {
	text []rune
	// tail is how many characters follow the cursor.
	tail int
}

func (f *field) String() string { return string(f.text) }

func (f *field) at() int { return len(f.text) - f.tail }

// insert takes what fits in a command's note, and turns control characters into spaces.
func (f *field) insert(text string) {
	room := model.MaxNote - len(f.String())
	text = strings.ToValidUTF8(text[:min(len(text), room)], "")
	f.text = slices.Insert(f.text, f.at(), []rune(strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return ' '
		}
		return r
	}, text))...)
}

// press edits as a shell does.
func (f *field) press(key tea.KeyPressMsg) {
	at := f.at()
	switch key.Keystroke() {
	case "left", "ctrl+b":
		f.tail = min(f.tail+1, len(f.text))
	case "right", "ctrl+f":
		f.tail = max(f.tail-1, 0)
	case "home", "ctrl+a":
		f.tail = len(f.text)
	case "end", "ctrl+e":
		f.tail = 0
	case "backspace", "ctrl+h":
		f.text = slices.Delete(f.text, max(at-1, 0), at)
	case "delete":
		if f.tail > 0 {
			f.text, f.tail = slices.Delete(f.text, at, at+1), f.tail-1
		}
	case "ctrl+u":
		f.text = f.text[at:]
	case "ctrl+k":
		f.text, f.tail = f.text[:at], 0
	case "ctrl+w":
		kept := strings.TrimRightFunc(strings.TrimRight(string(f.text[:at]), " "), func(r rune) bool { return r != ' ' })
		f.text = append([]rune(kept), f.text[at:]...)
	default:
		f.insert(key.Text)
	}
}

// line shows the text around the cursor, or the placeholder while there is none.
func (f *field) line(c *canvas, width int, placeholder string, focused bool) line {
	var l line
	at := f.at()
	switch {
	case !focused && len(f.text) > 0:
		return say(bold, f.String())
	case focused && f.tail == 0:
		l = say(accent, "█")
	case focused:
		l = say(accent|badge, string(f.text[at])).add(bold, string(f.text[at+1:]))
	}
	if len(f.text) == 0 {
		return l.add(muted, placeholder)
	}
	before := f.text[clamp(at-width, 0, at):at]
	for len(before) > 0 && c.width(say(plain, string(before))) > width-2 {
		before = before[1:]
	}
	return append(say(bold, string(before)), l...)
}
