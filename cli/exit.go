package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/reins-guard/reins/model"
)

// Exit codes. A *model.Error anywhere in an error's chain picks one; see exitCodeOf.
const (
	exitFailure     = 1
	exitUsage       = 2 // the command line, or a value on it, is wrong
	exitNotFound    = 3 // the name fits nothing, or several things
	exitBlocked     = 4 // a limit or the session's state is in the way
	exitUnavailable = 5 // no guard answered
	exitForbidden   = 6
	exitInterrupted = 130
)

type exitError struct {
	code  int
	cause error
}

func (e *exitError) Unwrap() error { return e.cause }

func (e *exitError) Error() string {
	if e.cause == nil {
		return fmt.Sprintf("exit status %d", e.code)
	}
	return e.cause.Error()
}

// exitWith chooses the exit code. With a nil cause nothing is printed, as when passing on a child's code.
func exitWith(code int, cause error) error { return &exitError{code, cause} }

// misuse reports a wrong command line, and points to the command's help.
func misuse(cmd *cobra.Command, cause error) error {
	if _, chosen := errors.AsType[*exitError](cause); chosen {
		return cause
	}
	return exitWith(exitUsage, fmt.Errorf("%w\nSee '%s --help'", cause, cmd.CommandPath()))
}

// report prints err and returns the exit code. An error may quote an agent, so its
// text is made printable, and its later lines are indented.
func report(stderr io.Writer, err error) int {
	if err == nil {
		return 0
	}
	if chosen, ok := errors.AsType[*exitError](err); ok && chosen.cause == nil {
		return chosen.code
	}
	prefix := "reins: "
	for line := range strings.SplitSeq(err.Error(), "\n") {
		if line != "" {
			fmt.Fprintln(stderr, prefix+model.Printable(line))
			prefix = "  "
		}
	}
	return exitCodeOf(err)
}

func exitCodeOf(err error) int {
	if chosen, ok := errors.AsType[*exitError](err); ok {
		return chosen.code
	}
	if errors.Is(err, context.Canceled) {
		return exitInterrupted
	}
	switch model.CodeOf(err) {
	case model.CodeInvalid, model.CodeTooLarge:
		return exitUsage
	case model.CodeNotFound, model.CodeAmbiguous:
		return exitNotFound
	case model.CodeBlocked:
		return exitBlocked
	case model.CodeUnavailable, model.CodeOverloaded:
		return exitUnavailable
	case model.CodeForbidden:
		return exitForbidden
	}
	return exitFailure
}
