package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os/exec"

	"github.com/spf13/cobra"

	"github.com/reins-guard/reins/bus"
	"github.com/reins-guard/reins/cli/child"
	"github.com/reins-guard/reins/model"
)

func init() { register(newRunCommand) }

// A shell's exit codes.
const (
	exitCannotRun = 126
	exitNoProgram = 127
	exitKilled    = 137
)

// run is one command as one guarded session.
type run struct {
	cmd *cobra.Command
	connection
	key           model.Key
	agent, preset string
	budget        model.Money
	policyFile    string
	upstreams     []string

	// outer is the run that this one is a child of, or zero.
	outer outerRun
	link  *bus.Link
	// operator is nil where the credentials are only an agent's.
	operator *bus.Operator
}

func newRunCommand() *cobra.Command {
	r := new(run)
	r.cmd = &cobra.Command{
		Use:   "run [flags] -- COMMAND...",
		Short: "Run an unmodified agent as one guarded session",
		Long: `Run a command as one guarded session, with its OpenAI, Anthropic and Gemini base URLs pointed at the proxy.

It uses the running guard, or starts one that leaves when nothing needs it. A pause holds the
command's model calls, and a kill ends its whole process tree. The exit code is the command's.`,
		Example: `  reins run --usd 2 -- python my_agent.py
  reins run --agent nightly --preset strict -- ./triage.sh`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) == 0 {
				return errors.New("name the command to run, as in: reins run --usd 2 -- python my_agent.py")
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, args []string) error { return r.run(cmd.Context(), args) },
	}
	r.addFlags(r.cmd)
	flags := r.cmd.Flags()
	flags.SetInterspersed(false) // what follows the command is the command's
	flags.Func("usd", "the session's budget in `dollars` (default: the policy's)", func(text string) (err error) {
		if r.budget, err = model.ParseMoney(text); err == nil && r.budget == 0 {
			return errors.New("a budget must be more than 0")
		}
		return err
	})
	flags.StringVar(&r.key.Session, "session", "", "session `name` (default: a new one)")
	flags.StringVar(&r.agent, "agent", "", "agent `name` (default: the script's or the program's)")
	flags.StringVar(&r.key.Tenant, "tenant", "", "tenant `name`")
	flags.StringVar(&r.preset, "preset", "", "`name` of the preset for this session")
	flags.StringVar(&r.policyFile, "policy", "", "policy `file`, if a guard has to be started")
	flags.StringSliceVar(&r.upstreams, "upstream", nil, "`NAME=URL` of a provider, where no base-URL variable names it")
	return r.cmd
}

func (r *run) run(ctx context.Context, args []string) error {
	path, err := exec.LookPath(args[0])
	if err != nil && !errors.Is(err, exec.ErrDot) {
		return cannotStart(args[0], err)
	}
	if err := r.name(args); err != nil {
		return misuse(r.cmd, err)
	}
	if err := r.connect(ctx); err != nil {
		return err
	}
	defer r.disconnect()
	gate, err := r.startGate(ctx)
	if err != nil {
		return err
	}
	defer gate.close()
	watch, err := r.watch(gate)
	if err != nil {
		return err
	}
	defer watch.stop()
	verdict, err := r.open(ctx, args)
	if err != nil {
		return err
	}
	watch.hear(verdict)

	// From here on signals are the command's, and its end must be recorded whatever comes.
	ctx = context.WithoutCancel(ctx)
	args, ownProvider := pointCodex(args, gate.environment)
	if ownProvider {
		remark(r.cmd, "reins: Codex has a provider of its own, so its calls are guarded only if that base URL is a reins proxy")
	}
	command, err := child.Start(path, args, gate.environment)
	if err != nil {
		r.finish(ctx, model.OutcomeFailure)
		return cannotStart(args[0], err)
	}
	exit := command.Wait(watch.kill)
	gate.close()
	watch.stop()
	// A refused call can end the command before the kill reaches us.
	status, away := r.link.Ask(ctx, r.event(model.EventStatus))
	if status.Action == model.Kill && !exit.Killed {
		command.EndTree()
	}
	outcome := model.OutcomeFailure
	switch {
	case exit.Killed || status.State == model.Killed:
		outcome, exit.Code = model.OutcomeStopped, exitKilled
	case status.State == model.Stopped: // an agent that wraps up exits cleanly
		outcome = model.OutcomeStopped
	case exit.Code == 0:
		outcome = model.OutcomeSuccess
	}
	if away == nil {
		r.endChildren(gate)
		r.finish(ctx, outcome)
	} else {
		r.unrecorded(away)
	}
	if exit.Interrupted {
		child.Interrupt()
	}
	if exit.Code != 0 {
		return exitWith(exit.Code, nil)
	}
	return nil
}

func cannotStart(program string, err error) error {
	code := exitCannotRun
	if errors.Is(err, exec.ErrNotFound) || errors.Is(err, fs.ErrNotExist) {
		code = exitNoProgram
	}
	return exitWith(code, fmt.Errorf("cannot run %s: %w", program, cmp.Or(errors.Unwrap(err), err)))
}

func (r *run) event(kind model.EventType) *model.Event {
	return &model.Event{Tenant: r.key.Tenant, Session: r.key.Session, Type: kind, Agent: r.agent, Parent: r.outer.Session}
}

// open starts the session. An agent's credentials can lower the policy's budget, and no more.
func (r *run) open(ctx context.Context, args []string) (verdict model.Verdict, err error) {
	first := r.event(model.EventCheck)
	first.Task = model.Headline(maskedCommand(args))
	if r.operator != nil {
		_, err = r.operator.Do(ctx, model.Command{
			Verb: model.VerbOpen, Sessions: []model.Key{r.key}, Agent: r.agent, Preset: r.preset, Task: first.Task,
			Grant: model.Amounts{USD: r.budget},
		})
		if model.CodeOf(err) == model.CodeForbidden {
			r.operator.Close()
			r.operator = nil
		} else if err != nil {
			return verdict, err
		}
	}
	if r.operator == nil && r.preset != "" {
		return verdict, model.Refuse(model.CodeForbidden, "--preset needs an operator's credentials; an override in the policy can give this agent one instead")
	}
	if r.operator == nil && r.budget != 0 {
		first.Budget = &r.budget
	}
	switch verdict, err = r.link.Ask(ctx, first); {
	case err != nil:
	case verdict.Action == model.Kill:
		err = model.Refuse(model.CodeBlocked, "the command was not started, because %s\n%s", verdict.Describe(), verdict.Remedy(addressFlags(r.cmd)...))
	case verdict.Budget < r.budget:
		remark(r.cmd, "reins: the budget is %s; only an operator can raise it", verdict.Budget)
	}
	return verdict, err
}

// finish records the outcome, and prints the closing line.
func (r *run) finish(ctx context.Context, outcome model.Outcome) {
	end := r.event(model.EventEnd)
	end.Outcome = outcome
	verdict, err := r.link.Ask(ctx, end)
	if err != nil {
		r.unrecorded(err)
		return
	}
	line := fmt.Sprintf("reins: %s spent %s", r.key, verdict.Spent)
	if verdict.Budget != model.Off {
		line += fmt.Sprintf(" of %s", verdict.Budget)
	}
	if r.operator != nil {
		if d, err := r.operator.Show(ctx, r.key); err == nil {
			line += costDetail(&d)
		}
	}
	if verdict.State == model.Killed || verdict.State == model.Stopped {
		line += fmt.Sprintf("; it was %s (%s)", verdict.State, verdict.Reason)
	}
	remark(r.cmd, "%s", line)
}

func (r *run) unrecorded(cause error) {
	remark(r.cmd, "reins: the end of %s was not recorded, and its cost is unknown: %v", r.key, cause)
}

func costDetail(d *model.Detail) string {
	switch {
	case d.Steps == 0 && d.Spent == 0:
		return "; no model call came through the proxy"
	case d.Steps == 0:
		return ""
	case d.Estimated || d.Fallback:
		return " in " + model.Plural(d.Steps, "step") + ", partly estimated"
	}
	return " in " + model.Plural(d.Steps, "step")
}
