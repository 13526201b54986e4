package cli

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/reins-guard/reins/model"
)

// move is a command that fits a session's state, ready to paste.
type move struct {
	To      string `json:"to"`
	Command string `json:"command"`
}

// nextMoves suggests what to run next. address is added to each command.
func nextMoves(d *model.Detail, address []string) []move {
	var moves []move
	on := func(key model.Key, to, verb string, flags ...string) {
		moves = append(moves, move{to, key.CommandLine(verb, append(flags, address...)...)})
	}
	other := func(to string, words ...string) {
		moves = append(moves, move{to, "reins " + strings.Join(append(words, address...), " ")})
	}
	for _, a := range d.Pending {
		other("let that call run", "approve", model.ShellWord(a.ID))
		other("refuse it", "deny", model.ShellWord(a.ID))
	}
	tenant, held := model.ShellWord(d.Tenant), d.State == model.Paused || d.State == model.Stopped
	switch {
	case d.HeldBy != "":
		on(model.Key{Tenant: d.Tenant, Session: d.HeldBy}, "see the session that holds it", "show")
	case d.PausedWith.Agent != "":
		other("let its agent go on", "resume", "--tenant", tenant, "--agent", model.ShellWord(d.PausedWith.Agent))
	case d.PausedWith.Tenant != "":
		other("let its tenant go on", "resume", "--tenant", tenant)
	case d.State == model.Killed:
		on(d.Key, "undo the kill", "resume")
	case held && d.Reason == model.ReasonAgentCost:
		other("raise its agent's cap for this hour", "grant", "--tenant", tenant, "--agent", model.ShellWord(d.Agent), "--usd", "+50%")
	case held && d.Reason == model.ReasonTenantCost:
		other("raise its tenant's cap for today", "grant", "--tenant", tenant, "--usd", "+50%")
	case held && d.Reason.Loop():
		on(d.Key, "let it go on, with advice for its model", "resume", "--hint", "'Try another approach.'")
	case held && (d.Reason == model.ReasonOperator || d.Reason == model.ReasonToolTime || d.Suggested == model.Amounts{}):
		on(d.Key, "let it go on", "resume")
	case held:
		to := "let it go on"
		if d.Forecast.Next > 0 || d.Suggested.USD == 0 { // without a forecast, nobody knows what money buys
			to += fmt.Sprintf(" for about %s", model.Plural(int(d.SuggestedSteps), "more step"))
		}
		on(d.Key, to, "grant", grantFlags(d.Suggested)...)
	case d.State == model.Running && len(d.Pending) == 0:
		on(d.Key, "follow it", "tail")
	}
	if d.Ended() {
		on(d.Key, "get its full trace", "export")
	} else if d.State != model.Killed {
		on(d.Key, "stop it now", "kill")
	}
	return moves
}

// grantFlags writes amounts exactly, where their String methods would round.
func grantFlags(a model.Amounts) []string {
	var flags []string
	add := func(set bool, flag, amount string) {
		if set {
			flags = append(flags, flag, amount)
		}
	}
	add(a.USD > 0, "--usd", strconv.FormatFloat(a.USD.Dollars(), 'f', -1, 64))
	add(a.Steps > 0, "--steps", strconv.FormatInt(int64(a.Steps), 10))
	add(a.Tokens > 0, "--tokens", strconv.FormatInt(int64(a.Tokens), 10))
	add(a.ToolCalls > 0, "--tool-calls", strconv.FormatInt(int64(a.ToolCalls), 10))
	add(a.Time > 0, "--time", fmt.Sprintf("%dm", (a.Time+model.Minute-1)/model.Minute))
	return flags
}
