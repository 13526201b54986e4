package tui

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"

	"github.com/reins-guard/reins/model"
)

// commandPatience outlasts the client's own retries, which know better what became of a command.
const commandPatience = time.Minute

// action is a command that the guard has not confirmed yet.
type action struct {
	model.Command
	sessions map[model.Key]bool
}

func (a *app) send(command model.Command) tea.Cmd {
	sent := &action{command, map[model.Key]bool{}}
	for _, key := range command.Sessions {
		sent.sessions[key] = true
	}
	a.pending = append(a.pending, sent)
	return fetch(a, commandPatience, func(ctx context.Context) (model.Receipt, error) { return a.source.Do(ctx, command) },
		func(receipt model.Receipt, err error) tea.Cmd {
			a.pending = slices.DeleteFunc(a.pending, func(other *action) bool { return other == sent })
			a.report(&command, receipt, err)
			a.audit.outdated, a.audit.fetched, a.pace.urgent = true, time.Time{}, true
			return a.poll()
		})
}

// report says what the guard made of a command. Anything short of full success stays up until the next key.
func (a *app) report(c *model.Command, receipt model.Receipt, err error) {
	// The guard's remedies name flags of the commands.
	forScreen := func(message string) string {
		message, remedy, found := strings.Cut(message, "; grant ")
		if found && strings.Contains(remedy, " with --") {
			return message + ". Press g to raise it."
		} else if found {
			message += "; grant " + remedy
		}
		return fullStop(message)
	}
	blocked := slices.ContainsFunc(receipt.Results, func(r model.Result) bool { return r.Blocked != "" })
	switch {
	case errors.Is(err, context.DeadlineExceeded):
		a.tell(bad, "✕ The guard did not confirm the "+string(c.Verb)+" of "+targetName(c)+". Check Audit (6) before you repeat it.")
	case err != nil:
		a.tell(bad, "✕ "+capital(c.Verb)+" of "+targetName(c)+" failed: "+forScreen(err.Error()))
	case blocked:
		a.tell(warn, "▲ "+forScreen(receipt.Message))
	default:
		a.tell(good, "✓ "+fullStop(receipt.Message))
	}
}

func (a *app) pendingWhere(concerns func(*action) bool) model.Verb {
	if at := slices.IndexFunc(a.pending, concerns); at >= 0 {
		return a.pending[at].Verb
	}
	return ""
}

func (a *app) pendingOn(row *model.Summary) model.Verb {
	return a.pendingWhere(func(sent *action) bool {
		return sent.sessions[row.Key] || inGroup(row, model.GroupKey{Tenant: sent.Tenant, Agent: sent.Agent})
	})
}

func (a *app) pendingOnGroup(key model.GroupKey) model.Verb {
	return a.pendingWhere(func(sent *action) bool { return sent.Tenant == key.Tenant && sent.Agent == key.Agent })
}

func (a *app) pendingOnApproval(id string) model.Verb {
	return a.pendingWhere(func(sent *action) bool { return sent.Approval == id })
}

// notice is a sentence above the footer.
type notice struct {
	text  string
	ink   style
	since time.Time
}

func (n *notice) serious() bool { return n.ink == bad || n.ink == warn }

// tell shows a notice. Good news does not replace bad news that may be unread.
func (a *app) tell(ink style, text string) {
	next := notice{text, ink, a.clock()}
	if a.notice.text == "" || !a.notice.serious() || next.serious() {
		a.notice = next
	}
	a.dirty = true
}

// dismissNotice answers a key. One that was already on its way does not remove bad news.
func (a *app) dismissNotice() {
	if !a.notice.serious() || a.clock().Sub(a.notice.since) > 2*time.Second {
		a.notice = notice{}
	}
}

func (a *app) expireNotice() {
	if a.notice.text != "" && !a.notice.serious() && a.clock().Sub(a.notice.since) > 6*time.Second {
		a.notice, a.dirty = notice{}, true
	}
}

func (a *app) drawNotice(r rect) {
	ink, text := a.notice.ink, a.notice.text
	if n := len(a.pending); n > 0 && (text == "" || !a.notice.serious()) {
		sent := a.pending[n-1]
		ink, text = accent, "… "+string(sent.Verb)+" "+targetName(&sent.Command)+": waiting for the guard to confirm"
	}
	if text == "" {
		return
	}
	lines := atMost(a.wrap(ink|badge|bold, text, r.w-2), 3)
	strip := r.cutBottom(len(lines))
	for y, l := range lines {
		a.fill(strip.row(y), plain)
		a.rule(strip.row(y), " ", ink|badge)
		a.write(strip.row(y).inset(1, 0), l)
	}
}
