package cli

import (
	"log/slog"
	"time"

	"github.com/spf13/cobra"
)

func init() { register(newServeCommand) }

func newServeCommand() *cobra.Command {
	var options hostOptions
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Run the guard without a dashboard",
		Long: `Run the guard, its HTTP port and the proxy, without a dashboard.

It embeds a NATS server unless --server or --context names one. On an outside
NATS, run several: one decides, and the others stand by and serve HTTP.`,
		Example: `  reins serve --policy policy.yaml
  reins serve --server nats://nats-1:4222,nats://nats-2:4222 --creds guard.creds`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			options.log = slog.New(slog.NewTextHandler(cmd.ErrOrStderr(), nil))
			h, err := startHost(cmd.Context(), options)
			if err != nil {
				return err
			}
			defer h.close()
			h.log.Info("ready", "nats", h.natsURL, "http", h.httpURL, "data", options.Folder())
			select {
			case <-cmd.Context().Done():
				h.log.Info("stopping once the calls in flight have finished")
				return nil
			case <-h.guard.Done():
				return h.guard.Err()
			}
		},
	}
	options.addFlags(cmd)
	cmd.Flags().DurationVar(&options.drain, "drain", 25*time.Second, "how long calls in flight may take to finish at shutdown")
	return cmd
}
