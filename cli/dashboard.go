package cli

import (
	"context"
	"errors"
	"os"
	"strings"

	"github.com/spf13/pflag"
	"golang.org/x/term"

	"github.com/reins-guard/reins/bus"
	"github.com/reins-guard/reins/themes"
	"github.com/reins-guard/reins/tui"
)

// dashboardFlags are the flags of every command that opens the dashboard.
type dashboardFlags struct {
	theme    string
	readOnly bool
}

func (f *dashboardFlags) add(flags *pflag.FlagSet) {
	flags.StringVar(&f.theme, "theme", themes.Auto, "`NAME` of a theme ("+strings.Join(themes.Names(), ", ")+"), or a theme file")
	flags.BoolVar(&f.readOnly, "read-only", false, "remove the dashboard's actions")
}

// options refuses a dashboard that could not open. Call it before starting anything.
func (f *dashboardFlags) options() (tui.Options, error) {
	theme, err := themes.Load(f.theme)
	if err != nil {
		return tui.Options{}, err
	}
	if !term.IsTerminal(int(os.Stdin.Fd())) || !term.IsTerminal(int(os.Stdout.Fd())) || os.Getenv("TERM") == "dumb" {
		return tui.Options{}, errors.New("the dashboard needs a terminal; `reins ls` lists the sessions, and `reins serve` runs the guard without one")
	}
	return tui.Options{Theme: theme, ReadOnly: f.readOnly}, nil
}

// runDashboard shows the dashboard until the operator quits. Nothing else may write to the terminal meanwhile.
func runDashboard(ctx context.Context, operator *bus.Operator, options tui.Options) error {
	return tui.Run(ctx, operator, options)
}
