package model

// Record is one decision, as the journal keeps it: the facts that came in, and what
// the guard made of them. Restoring it consults neither policy nor prices.
//
// Its Key is empty for a command's audit record, and has no Session for a change to a
// tenant or an agent; the effect's Name is then the agent.
type Record struct {
	Key
	Seq  uint64 `json:"seq"`
	Time Time   `json:"time"`
	// Prev is the journal batch that holds the session's previous record, or 0.
	Prev uint64 `json:"prev,omitzero"`

	// Event has been clipped and masked. Its State is for the agent alone: never show or export it.
	Event *Event `json:"event,omitzero"`
	// Cost is what a step's usage was priced at.
	Cost Money `json:"cost_usd,omitzero"`
	// Fallback marks a Cost at the price for unknown models.
	Fallback bool `json:"fallback_price,omitzero"`
	// Step is the number of the step that the event made or added to, and Marks has one entry for each of its Tools.
	Step  int    `json:"step,omitzero"`
	Marks []Mark `json:"marks,omitzero"`
	// Stagnation is the detector's score after that step, as a share of the score that trips.
	Stagnation float32 `json:"stagnation,omitzero"`

	Command *Command `json:"command,omitzero"`
	// Result is the message of the command's receipt.
	Result string `json:"result,omitzero"`

	Effects []Effect `json:"effects,omitzero"`
	// Verdict, if set, is published once the record is durable.
	Verdict *Verdict `json:"verdict,omitzero"`
	// Policy is set on the first record after another policy has been applied to the live sessions.
	Policy string `json:"-" cbor:"policy,omitzero"`
	// Ahead is set on a published event that was decided out of turn, so that it is not decided again in its turn.
	Ahead Place `json:"-" cbor:"ahead,omitzero"`
	// Transient marks a record that changed nothing: its verdict is published, but it is not stored.
	Transient bool `json:"-"`
}

// Place is where a published event stands in its stream, and when it got there.
type Place struct {
	Seq  uint64 `json:"seq"`
	Time Time   `json:"time"`
}

// Mark is the guard's reading of one tool call.
type Mark struct {
	// Failed is the call's ok, or what its result suggests.
	Failed bool `json:"failed,omitzero"`
	// Repeats is how many recent calls had the same name and arguments.
	Repeats int `json:"repeats,omitzero"`
	// Stale is set when the result held nothing new.
	Stale bool `json:"stale,omitzero"`
}

// EffectKind names a change that the guard decided on.
type EffectKind string

// The kinds of effect, with the fields that each uses.
const (
	EffectPause    EffectKind = "pause"    // Trip, Until
	EffectStop     EffectKind = "stop"     // the hold ran out
	EffectKill     EffectKind = "kill"     // Trip
	EffectResume   EffectKind = "resume"   // Text is the hint; it may go on at Until
	EffectClear    EffectKind = "clear"    // stagnation evidence is dropped
	EffectLose     EffectKind = "lose"     // long silence
	EffectShadow   EffectKind = "shadow"   // Trip would have paused it
	EffectGrant    EffectKind = "grant"    // Amounts, ID of the command; a group's lapses at Until
	EffectOpen     EffectKind = "open"     // Name is the agent, ID the preset, Text the task, Amounts.USD the budget
	EffectOutcome  EffectKind = "outcome"  // Name
	EffectReserve  EffectKind = "reserve"  // ID is the call; Amounts, Until; Name is the event's Via
	EffectExpire   EffectKind = "expire"   // ID is the call whose reservation ran out
	EffectClosing  EffectKind = "closing"  // ID is the one call allowed after a stop, Name the descendant that makes it
	EffectRunTool  EffectKind = "run_tool" // the event's tool may run; ID is the approval that it used up, Text its binding
	EffectToken    EffectKind = "token"    // Text is the resume token: never show or export it
	EffectAsk      EffectKind = "ask"      // approval ID is pending until Until; Text binds it to the call
	EffectApprove  EffectKind = "approve"  // ID; it can be used until Until
	EffectDeny     EffectKind = "deny"     // ID; Text says why
	EffectWithdraw EffectKind = "withdraw" // approval ID was never used
	EffectForget   EffectKind = "forget"   // retention removed the session
	EffectShed     EffectKind = "shed"     // retention removed its history, and kept its spend and state
)

// Effect is one change.
type Effect struct {
	Kind    EffectKind `json:"kind"`
	Trip    *Trip      `json:"trip,omitzero"`
	Until   Time       `json:"until,omitzero"`
	Amounts Amounts    `json:"amounts,omitzero"`
	ID      string     `json:"id,omitzero"`
	Name    string     `json:"name,omitzero"`
	Text    string     `json:"text,omitzero"`
}
