package model

import (
	"fmt"
	"strings"
)

// Amounts is a quantity of each thing that a session can run out of and be granted.
type Amounts struct {
	USD       Money    `json:"usd,omitzero"`
	Steps     Count    `json:"steps,omitzero"`
	Tokens    Count    `json:"tokens,omitzero"`
	ToolCalls Count    `json:"tool_calls,omitzero"`
	Time      Duration `json:"seconds,omitzero"`
}

// Plus adds b to a; a limit that is Off stays so.
func (a Amounts) Plus(b Amounts) Amounts {
	return Amounts{Sum(a.USD, b.USD), Sum(a.Steps, b.Steps), Sum(a.Tokens, b.Tokens), Sum(a.ToolCalls, b.ToolCalls), Sum(a.Time, b.Time)}
}

// Minus takes b from a.
func (a Amounts) Minus(b Amounts) Amounts {
	return Amounts{a.USD - b.USD, a.Steps - b.Steps, a.Tokens - b.Tokens, a.ToolCalls - b.ToolCalls, a.Time - b.Time}
}

// String lists what is not zero: "$2.00, 50 steps".
func (a Amounts) String() string {
	var parts []string
	add := func(set bool, amount fmt.Stringer, unit string) {
		if set {
			parts = append(parts, amount.String()+unit)
		}
	}
	count := func(n Count, unit string) {
		if n != 1 {
			unit += "s"
		}
		add(n != 0, n, unit)
	}
	add(a.USD != 0, a.USD, "")
	count(a.Steps, " step")
	count(a.Tokens, " token")
	count(a.ToolCalls, " tool call")
	add(a.Time != 0, a.Time, "")
	return strings.Join(parts, ", ")
}
