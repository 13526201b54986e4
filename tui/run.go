// Package tui is the dashboard: a live table of sessions, and the prompts that act on them.
package tui

import (
	"context"
	"errors"

	tea "charm.land/bubbletea/v2"

	"github.com/reins-guard/reins/model"
	"github.com/reins-guard/reins/themes"
)

// Source is the guard, as an operator sees it. Calls run concurrently and must end with their context.
type Source interface {
	Changes(ctx context.Context, since model.Cursor) (model.Changes, error)
	Show(ctx context.Context, key model.Key) (model.Detail, error)
	Steps(ctx context.Context, detail *model.Detail, last int) ([]model.Step, error)
	Approvals(ctx context.Context) ([]model.Approval, error)
	Audit(ctx context.Context) ([]model.AuditEntry, error)
	Do(ctx context.Context, command model.Command) (model.Receipt, error)
}

// Options are what the dashboard cannot learn from its Source.
type Options struct {
	Theme themes.Theme
	// ReadOnly removes every action.
	ReadOnly bool
	// Hosting says that the guard ends with the dashboard, so quitting warns while agents depend on it.
	Hosting bool
	// Banner stays in the header.
	Banner string
	// Locate, if set, says where the guard listens. It is asked again after a restart, which may have moved it.
	Locate func() Addresses
	// Data is a data folder that the operator could not guess. It is shown in place of the address, for use in another terminal.
	Data string
}

// Addresses are the URLs at which agents connect, where known. They are shown, so they must hold no secret.
type Addresses struct{ Server, HTTP string }

// Run shows the dashboard until the operator quits or ctx ends. Nothing else may write to the terminal meanwhile.
func Run(ctx context.Context, source Source, options Options, terminal ...tea.ProgramOption) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	// A key waits at most one frame for the screen. No frame is drawn unless something changed.
	terminal = append([]tea.ProgramOption{tea.WithContext(ctx), tea.WithoutSignalHandler(), tea.WithFPS(120)}, terminal...)
	_, err := tea.NewProgram(newApp(ctx, source, options), terminal...).Run()
	if errors.Is(err, context.Canceled) {
		return nil
	}
	return err
}
