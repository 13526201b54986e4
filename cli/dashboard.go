package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"golang.org/x/term"

	"github.com/reins-guard/reins/bus"
	"github.com/reins-guard/reins/guard/policyfile"
	"github.com/reins-guard/reins/themes"
	"github.com/reins-guard/reins/tui"
)

func init() { registerBare(setUpDashboard) }

func setUpDashboard(root *cobra.Command) {
	var (
		hosting hostOptions
		look    dashboardFlags
	)
	look.add(root.Flags())
	hosting.addFlags(root)
	root.RunE = func(cmd *cobra.Command, _ []string) error {
		options, err := look.options()
		if err != nil {
			return err
		}
		if _, running := hosting.Running(); running || hosting.outside() {
			return attachDashboard(cmd.Context(), &hosting, options)
		}
		return hostDashboard(cmd.Context(), &hosting, options)
	}
}

// attachDashboard watches a guard that another process runs.
func attachDashboard(ctx context.Context, o *hostOptions, options tui.Options) error {
	operator, err := o.operator()
	if err != nil {
		return err
	}
	defer operator.Close()
	if err := checkPolicyInForce(ctx, o, operator); err != nil {
		return err
	}
	options.Locate = func() tui.Addresses {
		if at, running := o.Running(); running && !o.outside() {
			return tui.Addresses{Server: at.NATS, HTTP: at.HTTP}
		}
		return tui.Addresses{Server: bus.Redact(cmp.Or(o.Server, o.Context))}
	}
	return tui.Run(ctx, operator, options)
}

// checkPolicyInForce refuses a --policy or --preset that the running guard does not follow, so that nobody trusts it in vain.
func checkPolicyInForce(ctx context.Context, o *hostOptions, operator *bus.Operator) error {
	if o.policyFile == "" && o.preset == "" {
		return nil
	}
	wanted, err := policyfile.Load(o.policyFile, o.preset)
	if err != nil {
		return err
	}
	inForce, err := operator.Policy(ctx)
	if err != nil {
		return fmt.Errorf("%w\n--policy and --preset are for the guard: give them to `reins serve`", err)
	}
	if inForce.ID != wanted.ID {
		return errors.New("a guard is already running under another policy, and a dashboard cannot change that\n" +
			"Restart that guard with this --policy or --preset, or leave them out to watch it")
	}
	return nil
}

// hostDashboard runs the guard for as long as the dashboard is open.
func hostDashboard(ctx context.Context, o *hostOptions, options tui.Options) error {
	h, err := startHost(ctx, *o)
	if err != nil {
		return err
	}
	defer h.close()
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	go func() {
		select {
		case <-h.guard.Done():
			stop()
		case <-ctx.Done():
		}
	}()
	options.Hosting, options.Locate = true, h.addresses
	err = tui.Run(ctx, h.operator, options)
	select {
	case <-h.guard.Done():
		return cmp.Or(h.guard.Err(), err)
	default:
		return err
	}
}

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

func (h *host) addresses() tui.Addresses { return tui.Addresses{Server: h.natsURL, HTTP: h.httpURL} }
