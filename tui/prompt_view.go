package tui

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"

	"github.com/reins-guard/reins/model"
)

// drawPrompt draws the prompt over the middle of the screen. In a small window its story is cut, never its fields or keys.
func (a *app) drawPrompt(screen rect) {
	p, ink := a.prompt, verbInk(a.prompt.command.Verb)
	width, margin := min(screen.w, 76), 2
	if width < 50 {
		margin = 1
	}
	inner := width - 2 - 2*margin
	title := a.wrap(bold, a.question(p), inner)
	story, form := sheet{canvas: &a.canvas, width: inner}, sheet{canvas: &a.canvas, width: inner}
	a.promptStory(p, &story)
	a.promptForm(p, &form)

	air := 0
	if screen.h >= 16 {
		air = 1
	}
	title = atMost(title, max(screen.h-3-len(form.lines), 1))
	if room := screen.h - 3 - 2*air - len(title) - len(form.lines); len(story.lines) > room && room > 0 && p.approval != nil {
		more := counted(len(story.lines)-room+1, "more line")
		story.lines = append(story.lines[:room-1:room-1], say(warn|bold, more+": esc, then enter in Approvals (4), shows all"))
	} else {
		story.lines = atMost(story.lines, room)
	}
	if len(form.lines) == 0 {
		form.lines = nil
	} else {
		form.lines = append(make([]line, air), form.lines...)
	}
	lines := slices.Concat(title, story.lines, form.lines, make([]line, air))
	frame := screen.centre(width, len(lines)+3)
	a.fill(frame, onPanel)
	r := a.box(frame, ink).inset(margin, 0)
	verb := string(p.command.Verb)
	a.write(frame.row(0).inset(2, 0), say(ink|badge|bold, " "+strings.ToUpper(verb)+" "))
	a.drawPromptKeys(r.cutBottom(1), p)
	a.writeLines(&r, lines)
}

// question names the target in full.
func (a *app) question(p *prompt) string {
	switch c := &p.command; {
	case c.Verb == verbQuit && a.options.Hosting:
		return "Quit, and stop the guard?"
	case c.Verb == verbQuit:
		return "Quit?"
	case p.approval != nil:
		return fmt.Sprintf("%s %s for %s?", capital(c.Verb), p.approval.Tool, p.approval.Key)
	case c.Verb == model.VerbGrant:
		return "Grant more to " + targetName(c)
	case c.Tenant != "":
		return fmt.Sprintf("%s every session of %s?", capital(c.Verb), targetName(c))
	default:
		return fmt.Sprintf("%s %s?", capital(c.Verb), targetName(c))
	}
}

// promptStory is what the operator should know first, the most important on top.
func (a *app) promptStory(p *prompt, s *sheet) {
	c := &p.command
	s.sentence(accent, p.preface)
	if a.feed.stale() && c.Verb != verbQuit {
		s.sentence(bad, "The guard is not answering, so this may fail.")
	}
	switch {
	case c.Verb == verbQuit:
		a.quitStory(s)
	case p.approval != nil:
		if p.quoted.width != s.width {
			p.quoted = reader{width: s.width, lines: a.approvalText(p.approval, s.width)}
		}
		s.lines = append(s.lines, p.quoted.lines...)
	case p.session != nil:
		a.sessionStory(c.Verb, cmp.Or(a.fleet.entries[p.session.Key], p.session), s)
	case c.Tenant != "":
		a.groupStory(c.Verb, p.group(), s)
	default:
		a.bulkStory(c, s)
	}
}

func (a *app) quitStory(s *sheet) {
	if n := a.fleet.dependants(); a.options.Hosting && n > 0 {
		s.sentence(warn, fmt.Sprintf("This dashboard hosts the guard for %s. No agent gets a verdict until it is back.", counted(n, "live session")))
		s.sentence(muted, "Spend, grants and kills are saved. To guard without a dashboard, run reins serve.")
	}
	if len(a.pending) > 0 {
		s.sentence(warn, "The guard has not confirmed "+counted(len(a.pending), "action")+" yet.")
	}
}

func (a *app) sessionStory(verb model.Verb, e *entry, s *sheet) {
	words, ink := rowLook(e.Summary)
	s.lines = append(s.lines, say(ink, words).add(muted, " · spent ").add(plain, e.Spent.String()).
		add(muted, fmt.Sprintf(" of %s · %s · %s", e.Budget, counted(e.Steps, "step"), e.Agent)))
	now, lifts := a.fleet.now(), verb == model.VerbGrant || verb == model.VerbResume
	if lifts && !e.Listening(now) {
		s.sentence(warn|bold, deaf(e.Summary, now))
	}
	switch {
	case verb == model.VerbResume && e.State == model.Killed:
		s.sentence(warn|bold, "This undoes a kill.")
	case verb == model.VerbGrant && e.State == model.Killed:
		s.sentence(warn|bold, "It stays killed: only a resume undoes that.")
	case verb == model.VerbGrant && e.Reason.Loop():
		s.sentence(warn, "It is looping, which money does not cure. A resume (r) can carry a hint.")
	}
	if e.Why != "" {
		s.lines = append(s.lines, atMost(a.wrap(plain, whySentence(e.Summary), s.width), 3)...)
	}
	switch verb {
	case model.VerbKill:
		s.sentence(muted, "Its agent stops at once, even in mid-call, and so do its children.")
	case model.VerbPause:
		s.sentence(muted, "It spends nothing more until someone resumes it.")
	}
}

func (a *app) groupStory(verb model.Verb, key model.GroupKey, s *sheet) {
	live, g := 0, a.fleet.Groups[key]
	for _, e := range a.fleet.shelves[liveShelf] {
		if inGroup(e.Summary, key) && !e.Ended() {
			live++
		}
	}
	s.sentence(plain, fmt.Sprintf("%s · spent %s %s · cap %s", counted(live, "live session"), g.Spent, capWindow(key), g.Cap))
	s.sentence(muted, map[model.Verb]string{
		model.VerbKill:   "They stop at once. New sessions can still start; a pause (p) holds those.",
		model.VerbPause:  "New sessions are held too, until someone resumes it.",
		model.VerbResume: staggered,
		model.VerbGrant:  "Sessions that the cap holds go on, a few at a time.",
	}[verb])
}

const staggered = "They go on a few at a time. Killed sessions stay killed."

func (a *app) bulkStory(c *model.Command, s *sheet) {
	deafs := 0
	for _, key := range c.Sessions {
		if e := a.fleet.entries[key]; e != nil && !e.Listening(a.fleet.now()) {
			deafs++
		}
	}
	if deafs > 0 && (c.Verb == model.VerbGrant || c.Verb == model.VerbResume) {
		s.sentence(warn|bold, "No agent is listening any more in "+number(deafs)+" of them.")
	}
	s.lines = append(s.lines, atMost(a.wrap(plain, sessionNames(c.Sessions[:min(len(c.Sessions), 100)]), s.width), 4)...)
	if c.Verb == model.VerbResume {
		s.sentence(muted, staggered)
	}
}

// promptForm is the fields, and what they would do.
func (a *app) promptForm(p *prompt, s *sheet) {
	input := func(name string, f *field, placeholder string) {
		ink := muted
		if p.focused() == f {
			ink = accent | bold
		}
		s.lines = append(s.lines, append(say(ink, fmt.Sprintf("%-8s", name)), f.line(&a.canvas, s.width-8, placeholder, p.focused() == f)...))
	}
	switch p.command.Verb {
	case verbQuit:
	case model.VerbGrant:
		placeholder := ""
		if suggested := p.grant.suggested(); suggested != (model.Amounts{}) {
			placeholder = grantText(suggested) + " (suggested)"
		}
		input(p.mainName, &p.main, placeholder)
		input("why", &p.why, p.reason)
		if p.objection == "" {
			a.grantEffect(p, s)
		}
		if len(p.main.text) == 0 && p.grant.group != nil {
			s.sentence(muted, "Type 20, $20 or +50%.")
		} else if len(p.main.text) == 0 {
			s.sentence(muted, "Type 2, $2, +50%, 20 steps, 200k tokens, 10 calls or 30m.")
		}
	case model.VerbResume:
		input(p.mainName, &p.main, "optional: its model reads this")
		input("why", &p.why, p.reason)
	case model.VerbDeny:
		input("why", &p.why, "optional: its model reads this too")
	default:
		if p.mainName != "" {
			input(p.mainName, &p.main, "type yes")
		}
		input("why", &p.why, cmp.Or(p.reason, "optional, for the audit log"))
	}
	s.sentence(bad|bold, p.objection)
}

func (a *app) drawPromptKeys(r rect, p *prompt) {
	confirm := "y"
	if p.mainName != "" {
		confirm = "enter"
	}
	button := func(ink style, key, word string, do func() tea.Cmd) {
		a.link(&r, say(ink|badge|bold, " "+key+" ").add(plain, " "+word), do)
		r.cutLeft(3)
	}
	if p.onWhy && p.mainName == "" {
		button(accent, "enter", "done", func() tea.Cmd { p.onWhy = false; return nil })
	} else {
		button(verbInk(p.command.Verb), confirm, string(p.command.Verb), a.submit)
	}
	button(muted, "esc", "cancel", func() tea.Cmd { a.prompt = nil; return nil })
	switch {
	case p.onWhy || p.command.Verb == verbQuit || r.w < 14:
	case p.offer().first != "":
		button(warn, "tab", "raise those too", func() tea.Cmd { p.acceptOffer(); return nil })
	default:
		button(muted, "tab", "say why", func() tea.Cmd { p.onWhy = true; return nil })
	}
}
