package model

import "strings"

// Describe says what a verdict other than allow or warn means.
func (v *Verdict) Describe() string {
	what := "this session is " + string(v.State)
	switch {
	case v.Action == Deny:
		what = "this tool call was denied"
	case v.Approval != "":
		what = "this tool call has not been approved"
	case v.Action == Wait:
		what = "this session must wait"
	case v.Action == Pause: // its state may be done, between turns
		what = "this session is paused"
	case v.Action == WrapUp:
		return v.Message
	}
	if v.Message == "" {
		return what
	}
	return what + ": " + v.Message
}

// Remedy tells a person which command lets the session go on, if any does. The flags
// in address name the guard, and must need no quoting.
func (v *Verdict) Remedy(address ...string) string {
	key := v.Key()
	var command string
	switch {
	case v.Action == Deny || v.Action == Wait:
		return ""
	case v.Approval != "":
		command = strings.Join(append([]string{"reins approve", ShellWord(v.Approval)}, address...), " ")
	case v.State == Killed || v.Reason == ReasonOperator || v.Reason.Loop():
		command = key.CommandLine("resume", address...)
	case v.Reason == ReasonCost:
		command = key.CommandLine("grant", append([]string{"--usd", "2"}, address...)...)
	default:
		return "To see what it needs: " + key.CommandLine("show", address...)
	}
	return "To let it go on: " + command
}
