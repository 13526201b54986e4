package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"os/signal"
	"sync"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/reins-guard/reins/bus"
	"github.com/reins-guard/reins/bus/demo"
	"github.com/reins-guard/reins/guard/policyfile"
	"github.com/reins-guard/reins/guard/replay"
	"github.com/reins-guard/reins/model"
	"github.com/reins-guard/reins/tui"
)

func init() { register(newDemoCommand) }

type demoFlags struct {
	dashboardFlags
	sessions           int
	headless           bool
	policyFile, preset string
}

func newDemoCommand() *cobra.Command {
	var f demoFlags
	cmd := &cobra.Command{
		Use:   "demo [FILE...]",
		Short: "Try the dashboard on a simulated fleet, or on recorded runs",
		Long: `Open the dashboard on a simulated fleet. Its agents call no model and cost
nothing, but they really stop when killed and go on after a grant.

With files or folders, play those recorded runs instead: anything that
'reins replay' reads.

The demo has a temporary store and free ports, and leaves your own guard alone.
Other commands reach it with the --data folder that it shows.`,
		Example: `  reins demo
  reins demo --sessions 10000
  reins demo --preset strict ~/.claude/projects`,
		RunE: f.run,
	}
	flags := cmd.Flags()
	f.add(flags)
	flags.IntVar(&f.sessions, "sessions", 0, fmt.Sprintf("`number` of sessions at work at once (default %d, or %d recorded runs)", demo.DefaultSessions, demo.DefaultAtOnce))
	flags.BoolVar(&f.headless, "headless", false, "run without the dashboard until interrupted, to try the other commands")
	flags.StringVar(&f.policyFile, "policy", "", "policy `file` to use instead of the demo's own")
	flags.StringVar(&f.preset, "preset", "", "`name` of the preset that the policy starts from")
	typedOnly(cmd, "policy", "preset") // the variables are meant for the user's own guard
	return cmd
}

// production is what a demo puts on.
type production struct {
	banner string
	policy []byte
	host   hostOptions
	play   func(context.Context, bus.Guard)
	// unread says that some recorded lines were left out, which need not stop the rest.
	unread error
}

func (f *demoFlags) run(cmd *cobra.Command, files []string) (err error) {
	if cmd.Flags().Changed("sessions") && (f.sessions < 1 || f.sessions > demo.MaxSessions) {
		return misuse(cmd, fmt.Errorf("--sessions must be from 1 to %d", demo.MaxSessions))
	}
	var look tui.Options
	if !f.headless {
		if look, err = f.options(); err != nil {
			return fmt.Errorf("%w\n`reins demo --headless` runs the demo for the other commands", err)
		}
	}
	var p *production
	if len(files) == 0 {
		fleet := demo.NewFleet(cmp.Or(f.sessions, demo.DefaultSessions), rand.Uint64())
		p = &production{banner: "SIMULATED FLEET", policy: fleet.Policy(), host: hostOptions{clock: fleet.Clock.Now}, play: fleet.Run}
	} else if p, err = recordedRuns(cmd, files, cmp.Or(f.sessions, demo.DefaultAtOnce)); err != nil {
		return err
	}
	if f.policyFile != "" {
		p.host.policy, err = policyfile.Load(f.policyFile, f.preset)
	} else {
		p.host.policy, err = model.ParsePolicy(p.policy, f.preset)
	}
	if err != nil {
		return err
	}
	return cmp.Or(p.stage(cmd.Context(), func(ctx context.Context, h *host) error {
		if f.headless {
			fmt.Fprintf(cmd.OutOrStdout(), "%s at %s and %s\nTry: reins ls --data %s\n", p.banner, h.natsURL, h.httpURL, h.config.Data)
			<-ctx.Done()
			return nil
		}
		look.Banner, look.Locate, look.Data = p.banner, h.addresses, h.config.Data
		return tui.Run(ctx, h.operator, look)
	}), p.unread)
}

func recordedRuns(cmd *cobra.Command, files []string, atOnce int) (*production, error) {
	var recording demo.Recording
	reading := newTraceReport(cmd)
	err := replay.Read(cmd.Context(), files, reading.options(), func(e *model.Event) error { recording.Add(e); return nil })
	p := &production{banner: "RECORDED RUNS", policy: []byte(demo.RecordedPolicy), unread: reading.finish()}
	p.play = func(ctx context.Context, guard bus.Guard) { recording.Play(ctx, guard, atOnce) }
	if err == nil && recording.Len() == 0 {
		err = errors.New("there are no recorded runs in those files")
	}
	if p.unread != nil {
		p.banner += ", SOME LINES UNREAD"
	}
	return p, err
}

// stage runs the guard and its agents for as long as watch does, and leaves nothing behind.
func (p *production) stage(ctx context.Context, watch func(context.Context, *host) error) error {
	ctx, stop := signal.NotifyContext(ctx, syscall.SIGHUP) // a closed terminal
	defer stop()
	folder, err := os.MkdirTemp("", "reins-demo-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(folder)
	p.host.Data, p.host.listen, p.host.http = folder, "127.0.0.1:0", "127.0.0.1:0"
	h, err := startHost(ctx, p.host)
	if err != nil {
		return err
	}
	defer h.close()
	link, err := bus.Dial(h.config)
	if err != nil {
		return err
	}
	defer link.Close()

	ctx, finish := context.WithCancel(ctx)
	var agents sync.WaitGroup
	agents.Go(func() { p.play(ctx, link) })
	defer agents.Wait()
	defer finish()
	return watch(ctx, h)
}
