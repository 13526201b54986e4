package cli

import (
	"github.com/spf13/cobra"

	"github.com/reins-guard/reins/model"
)

func init() { register(newPauseCommand) }

func newPauseCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "pause SESSION...",
		Short: "Hold sessions until they are resumed",
		Long: `Hold sessions before their next call. An operator's pause never runs out.

With only --agent or --tenant, it also holds the sessions that start later.`,
		Example: "  reins pause ticket-81\n  reins pause --agent support-bot --why \"bad release\"",
	}
	newAction(cmd, model.VerbPause).onSessions(func(row *model.Summary) bool { return row.State == model.Running || row.State == model.Paused })
	return cmd
}
