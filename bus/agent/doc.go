// Package agent puts a Go agent under the guard of reins.
//
// A [Client] is the connection, and a [Session] is one piece of work. Before each model
// call the agent asks [Session.Check], and afterwards it tells [Call.Report]. A pause
// blocks Check until an operator lets the session go on. A kill cancels the session's
// context at once, with a [*Stop] as its cause.
//
// [Loop] is a whole agent loop built from those parts. It needs only a function that
// calls your model, and your tools.
package agent
