package tui

import (
	"math"
	"slices"
	"time"

	"charm.land/bubbles/v2/key"
	tea "charm.land/bubbletea/v2"

	"github.com/reins-guard/reins/model"
)

// binding is one key. Input, the footer and the help all come from these. One without help is covered by its opposite's.
type binding struct {
	key.Binding
	section string
	// hint is its word in the footer, where it shows while useful is true.
	hint   string
	useful func(*app) bool
	do     func(*app) tea.Cmd
}

const (
	actSection  = "Act"
	findSection = "Find"
	moveSection = "Move"
)

func bind(section, label, help string, do func(*app) tea.Cmd, keys ...string) binding {
	return binding{Binding: key.NewBinding(key.WithKeys(keys...), key.WithHelp(label, help)), section: section, do: do}
}

func (b binding) hinted(hint string, useful func(*app) bool) binding {
	b.hint, b.useful = hint, useful
	return b
}

// simply adapts a step that needs no I/O.
func simply(do func(*app)) func(*app) tea.Cmd {
	return func(a *app) tea.Cmd { do(a); return nil }
}

// keyMap lists the keys in the order of the footer.
func keyMap(readOnly bool) []binding {
	act := func(name string, verb model.Verb, help string) binding {
		return bind(actSection, name, help, func(a *app) tea.Cmd { return a.begin(verb) }, name).
			hinted(string(verb), func(a *app) bool { return a.offers(verb) })
	}
	move := func(label, help string, by func(page int) int, keys ...string) binding {
		return bind(moveSection, label, help, simply(func(a *app) { a.cursor().move(by(a.cursor().page())) }), keys...)
	}
	onTable := func(a *app) bool { return a.page == nil && a.reader == nil }
	always := func(*app) bool { return true }
	keys := []binding{
		act("x", model.VerbKill, "kill: stop it now"),
		act("g", model.VerbGrant, "grant money, steps or time"),
		act("a", model.VerbApprove, "approve the waiting tool call"),
		act("d", model.VerbDeny, "deny the waiting tool call"),
		act("r", model.VerbResume, "resume, with a hint"),
		act("p", model.VerbPause, "pause until someone resumes it"),
		bind(moveSection, "esc", "back; clear filter, then marks", simply((*app).back), "esc").hinted("back", (*app).canGoBack),
		bind(findSection, "enter", "open what is selected", (*app).open, "enter").hinted("open", (*app).canOpen),
		bind(findSection, "n", "next thing that needs a person", simply((*app).nextNeed), "n").
			hinted("next", func(a *app) bool { return a.fleet.needy > 0 }),
		bind(findSection, "b", "the biggest burner", simply((*app).toBurner), "b"),
		bind(findSection, "/", "filter as you type", simply((*app).startFilter), "/").hinted("filter", onTable),
		bind(findSection, "i", "the session's facts, in full", simply((*app).readFacts), "i").
			hinted("facts", func(a *app) bool { return a.reader == nil && a.focus() != nil }),
		bind(findSection, "s", "sort by the next column", simply((*app).nextSort), "s").
			hinted("sort", func(a *app) bool { return onTable(a) && a.sorting() != nil }),
		bind(findSection, "S", "reverse the order", simply((*app).reverseSort), "S"),
		bind(findSection, "t", "tree of children, or flat", simply((*app).toggleTree), "t"),
		bind(actSection, "space", "mark the row, to act on several", simply((*app).toggleMark), "space").
			hinted("mark", func(a *app) bool { return onTable(a) && a.sessionTable() != nil && a.focus() != nil }),
		bind(actSection, "*", "mark every row shown, or none", simply((*app).markAll), "*", "ctrl+a"),
		move("↑ ↓", "a row; also k j, or the wheel", func(int) int { return -1 }, "up", "k"),
		move("", "", func(int) int { return 1 }, "down", "j"),
		move("pgup", "a page; also pgdn", func(page int) int { return -page }, "pgup", "ctrl+b", "ctrl+u"),
		move("", "", func(page int) int { return page }, "pgdown", "ctrl+f", "ctrl+d"),
		move("home", "the first row; end, the last", func(int) int { return -math.MaxInt32 }, "home"),
		move("", "", func(int) int { return math.MaxInt32 }, "end", "G"),
		bind(moveSection, "← →", "the views; also tab, or 1 to 6", simply(func(a *app) { a.show((a.tab + 1) % tabCount) }), "tab", "right"),
		bind(moveSection, "", "", simply(func(a *app) { a.show((a.tab + tabCount - 1) % tabCount) }), "shift+tab", "left"),
		bind(moveSection, "?", "this help", simply((*app).toggleHelp), "?", "f1").hinted("help", always),
		bind(moveSection, "q", "quit", (*app).quit, "q", "ctrl+c").hinted("quit", always),
	}
	for t := range tabCount {
		keys = append(keys, bind("", "", "", simply(func(a *app) { a.show(t) }), string(rune('1'+t))))
	}
	if readOnly {
		keys = slices.DeleteFunc(keys, func(b binding) bool { return b.section == actSection })
	}
	return keys
}

func (a *app) press(pressed tea.KeyPressMsg) tea.Cmd {
	a.dismissNotice()
	switch {
	case a.prompt != nil:
		return a.pressInPrompt(pressed)
	case a.filtering && a.pressInFilter(pressed):
		return nil
	}
	matches := func(b binding) bool { return key.Matches(pressed, b.Binding) }
	at := slices.IndexFunc(a.keys, matches)
	switch {
	case at >= 0 && (a.keys[at].section != actSection || a.clock().Sub(a.strayed) > typingGap):
		return a.keys[at].do(a)
	case a.options.ReadOnly && slices.ContainsFunc(keyMap(false), matches):
		a.tell(muted, "This dashboard is read-only. Start it without --read-only to act.")
	case pressed.Text != "":
		a.stray()
	}
	return nil
}

// typingGap is the longest pause between the letters of a word.
const typingGap = 700 * time.Millisecond

// stray notes a letter that means nothing here. Someone may be typing a name without
// the slash, so the rest of the word starts no action: "proxy" must not kill.
func (a *app) stray() {
	a.strayed = a.clock()
	a.tell(muted, "Press / to filter, or ? for the keys.")
}

// pressInFilter reports whether the key was for the filter. Those that move the cursor are not.
func (a *app) pressInFilter(pressed tea.KeyPressMsg) bool {
	switch pressed.Keystroke() {
	case "up", "down", "pgup", "pgdown":
		return false
	case "enter", "tab":
		a.filtering = false
	case "esc", "ctrl+c":
		a.filtering, a.filters[a.tab] = false, field{}
		a.refilter()
	default:
		a.editFilter(func(f *field) { f.press(pressed) })
	}
	return true
}

// editFilter puts the cursor on the best match, if the row that it was on no longer matches.
func (a *app) editFilter(edit func(*field)) {
	edit(&a.filters[a.tab])
	was := a.focus()
	a.refilter()
	if a.focus() != was {
		a.cursor().move(-math.MaxInt32)
	}
}

func (a *app) paste(text string) {
	switch {
	case a.prompt != nil && a.prompt.focused() != nil:
		a.prompt.focused().insert(text)
	case a.prompt == nil && a.filtering:
		a.editFilter(func(f *field) { f.insert(text) })
	}
}
