package tui

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"

	"github.com/reins-guard/reins/model"
)

// verbQuit is a prompt's verb that is never sent.
const verbQuit model.Verb = "quit"

// sweepFrom is how many sessions make a kill need a typed word.
const sweepFrom = 10

// prompt asks before an action. Its target is fixed when it opens, whatever the table does next.
type prompt struct {
	command model.Command
	// session is set when the target is one session, and approval when it is a tool call.
	session  *entry
	approval *model.Approval
	marked   bool
	preface  string
	// reason goes into the audit log unless the operator types one.
	reason string

	// main takes the amount, the hint or the confirming word; mainName is empty if y confirms instead.
	main, why field
	mainName  string
	onWhy     bool
	grant     granting
	// undoes is set once the operator has been told that a resume undoes a kill.
	undoes bool
	// objection answers a key that could not be obeyed.
	objection string
	// quoted caches the approval's arguments, laid out.
	quoted reader
}

func (p *prompt) group() model.GroupKey {
	return model.GroupKey{Tenant: p.command.Tenant, Agent: p.command.Agent}
}

func (p *prompt) focused() *field {
	switch {
	case p.onWhy:
		return &p.why
	case p.mainName != "":
		return &p.main
	}
	return nil
}

// target is what a verb would act on now: the marked rows, or else what is selected. If nothing, refusal says why.
func (a *app) target(verb model.Verb) (p *prompt, refusal string) {
	p = &prompt{command: model.Command{Verb: verb}}
	switch e := a.focus(); {
	case verb == model.VerbApprove || verb == model.VerbDeny:
		if p.approval = a.approvalInFocus(); p.approval == nil {
			return nil, "No tool call is waiting here. Approvals (4) lists those that are."
		}
		p.command.Approval = p.approval.ID
	case a.reader != nil && !a.reader.about:
		return nil, "Press esc, and select what to " + string(verb) + "."
	case len(a.marks()) > 0 && a.reader == nil:
		p.marked, p.reason = true, "marked on the dashboard"
	case e != nil:
		p.session, p.command.Sessions = e, []model.Key{e.Key}
		if refusal := cannot(verb, e); refusal != "" {
			return nil, e.Session + " " + refusal + "."
		}
	case a.groupTable() != nil && len(a.groupTable().rows) > 0:
		up, _ := a.groupTable().selected()
		p.command.Tenant, p.command.Agent = up.Tenant, up.Agent
		p.reason = fmt.Sprintf("%s spent %s, %s", up.Spent, capWindow(up.GroupKey), counted(up.Live, "live session"))
	default:
		return nil, "Select a session, agent or tenant to " + string(verb) + "."
	}
	return p, ""
}

// cannot says why a verb makes no sense for a session, if it does not.
func cannot(verb model.Verb, e *entry) string {
	switch {
	case e.gone:
		return "is no longer retained"
	case verb == model.VerbKill && e.State == model.Killed && e.HeldBy == "":
		return "is already killed"
	case verb == model.VerbPause && (e.State == model.Killed || e.State == model.Stopped):
		return "is already " + string(e.State)
	case verb == model.VerbPause && e.State == model.Paused && e.HoldUntil == 0 && e.HeldBy == "" && !e.NeedsPerson():
		return "is already paused"
	}
	return ""
}

// offers reports whether the footer should show a verb.
func (a *app) offers(verb model.Verb) bool {
	p, _ := a.target(verb)
	if p == nil || p.session == nil {
		return p != nil
	}
	switch e := p.session; verb {
	case model.VerbResume:
		return e.State != model.Running && e.State != model.Done && e.State != model.Lost
	case model.VerbPause:
		return e.State == model.Running
	case model.VerbGrant:
		return e.State != model.Done && e.State != model.Killed && a.tab != approvalsTab
	default:
		return e.State != model.Done
	}
}

// begin opens the prompt for a verb.
func (a *app) begin(verb model.Verb) tea.Cmd {
	p, refusal := a.target(verb)
	if p != nil && p.marked {
		refusal = a.takeMarks(p)
	}
	if refusal != "" {
		a.tell(muted, refusal)
		return nil
	}
	a.prompt = p
	if e := p.session; e != nil {
		p.reason = fmt.Sprintf("%s, %s spent", cmp.Or(reasonWords(e.Reason), string(e.State)), e.Spent)
	}
	switch {
	case verb == model.VerbGrant:
		p.mainName = "amount"
		return a.prepareGrant(p)
	case verb == model.VerbResume:
		p.mainName, p.undoes = "hint", p.session != nil && p.session.State == model.Killed
	case verb == model.VerbKill && (p.command.Tenant != "" || len(p.command.Sessions) >= sweepFrom):
		p.mainName = "confirm"
	}
	return nil
}

// takeMarks aims p at the marked sessions. A resume leaves out the killed, even if only one session remains.
func (a *app) takeMarks(p *prompt) (refusal string) {
	keys, killed := slices.Collect(maps.Keys(a.marks())), 0
	keys = slices.DeleteFunc(keys, func(key model.Key) bool {
		e := a.fleet.entries[key]
		if e != nil && e.State == model.Killed && p.command.Verb == model.VerbResume {
			killed++
			return true
		}
		return e == nil
	})
	slices.SortFunc(keys, func(a, b model.Key) int {
		return cmp.Or(cmp.Compare(a.Tenant, b.Tenant), cmp.Compare(a.Session, b.Session))
	})
	switch {
	case len(keys) == 0 && killed > 0:
		return "A resume of marked rows never undoes a kill. Press esc, and resume one by itself."
	case len(keys) == 0:
		return "The marked sessions are no longer retained."
	case len(keys) > model.MaxTargets:
		return fmt.Sprintf("%s are marked, and the limit is %s. Act on their agent (2) or tenant (3) instead.", number(len(keys)), number(model.MaxTargets))
	case len(keys) == 1:
		p.session = a.fleet.entries[keys[0]]
	}
	if p.command.Sessions = keys; killed > 0 {
		p.preface = "Leaves out " + counted(killed, "killed session") + "."
	}
	return ""
}

func (a *app) quit() tea.Cmd {
	if len(a.pending) == 0 && (!a.options.Hosting || a.fleet.dependants() == 0) {
		return tea.Quit
	}
	a.prompt = &prompt{command: model.Command{Verb: verbQuit}}
	return nil
}

func (a *app) pressInPrompt(pressed tea.KeyPressMsg) tea.Cmd {
	p, name := a.prompt, pressed.Keystroke()
	quitting := p.command.Verb == verbQuit
	p.objection = ""
	switch {
	case quitting && name == "ctrl+c":
		return tea.Quit
	case name == "esc" || name == "ctrl+c":
		a.prompt = nil
	case name == "tab" && p.acceptOffer():
	case !quitting && (name == "tab" || name == "shift+tab" || name == "down" || name == "up"):
		p.onWhy = !p.onWhy
	case name == "enter" && p.mainName != "":
		return a.submit()
	case name == "enter" && p.onWhy:
		p.onWhy = false
	case name == "enter":
		p.objection = "Press y to " + string(p.command.Verb) + "."
	case p.focused() != nil:
		p.focused().press(pressed)
	case strings.EqualFold(pressed.Text, "y"):
		return a.submit()
	default:
		if a.prompt = nil; pressed.Text != "" && !strings.EqualFold(pressed.Text, "n") {
			a.stray()
		}
	}
	return nil
}

// submit sends the prompt's command, or keeps the prompt open and objects.
func (a *app) submit() tea.Cmd {
	p := a.prompt
	if p.session != nil {
		p.session = cmp.Or(a.fleet.entries[p.session.Key], p.session) // the guard may have restarted
	}
	command, typed := p.command, strings.TrimSpace(p.main.String())
	command.Why = cmp.Or(strings.TrimSpace(p.why.String()), p.reason)
	var err error
	switch command.Verb {
	case verbQuit:
		return tea.Quit
	case model.VerbGrant:
		command.Grant, err = p.amounts()
	case model.VerbResume:
		command.Hint = typed
		if e := p.session; e != nil && e.State == model.Killed && !p.undoes {
			p.undoes, p.objection = true, "It was killed while this was open. Press enter again to undo that."
			return nil
		}
	case model.VerbKill:
		if p.mainName != "" && !strings.EqualFold(typed, "yes") {
			p.objection, p.onWhy = "Type yes to kill them all.", false
			return nil
		}
	}
	if err != nil {
		p.objection, p.onWhy = fullStop(err.Error()), false
		return nil
	}
	a.prompt = nil
	if p.marked {
		clear(a.marks())
	}
	return a.send(command)
}
