package cli

import (
	"context"
	"math"

	"github.com/spf13/cobra"

	"github.com/reins-guard/reins/model"
)

func init() { register(newApproveCommand) }

func newApproveCommand() *cobra.Command {
	return answerApprovals(model.VerbApprove, &cobra.Command{
		Use:     "approve ID...",
		Short:   "Let a waiting tool call run, once and with those arguments",
		Example: "  reins approvals\n  reins approve ID --why \"confirmed with the customer\"",
	})
}

func answerApprovals(verb model.Verb, cmd *cobra.Command) *cobra.Command {
	a := newAction(cmd, verb)
	a.plan = func(_ context.Context, ids []string) ([]model.Command, error) {
		commands := make([]model.Command, len(ids))
		for i, id := range ids {
			commands[i] = a.command
			commands[i].Approval = id
		}
		return commands, nil
	}
	cmd.Args = needs(1, math.MaxInt, "give an approval's ID; `reins approvals` lists them")
	cmd.ValidArgsFunction = a.completeLive(approvalIDs)
	return cmd
}
