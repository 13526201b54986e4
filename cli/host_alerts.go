package cli

import (
	"fmt"
	"net/http"
	"slices"

	"github.com/spf13/cobra"

	"github.com/reins-guard/reins/bus/alerts"
	"github.com/reins-guard/reins/bus/metrics"
)

// alertOptions holds addresses as text, because a flag's own error would print the secret in them.
type alertOptions struct{ plain, slack []string }

func (o *alertOptions) addFlags(cmd *cobra.Command) {
	cmd.Flags().StringArrayVar(&o.plain, "webhook", nil, "`URL` that gets alerts as JSON; can be repeated")
	cmd.Flags().StringArrayVar(&o.slack, "slack-webhook", nil, "`URL` that gets alerts in Slack's format; REINS_SLACK_WEBHOOK keeps it out of ps")
}

func (o *alertOptions) webhooks() ([]alerts.Webhook, error) {
	var webhooks []alerts.Webhook
	for i, address := range slices.Concat(o.plain, o.slack) {
		slack := i >= len(o.plain)
		webhook, err := alerts.ParseWebhook(address, slack)
		if err != nil {
			return nil, exitWith(exitUsage, fmt.Errorf("--%swebhook %w", when(slack, "slack-"), err))
		}
		if !slices.Contains(webhooks, webhook) {
			webhooks = append(webhooks, webhook)
		}
	}
	return webhooks, nil
}

// startAlerts returns the handler for /metrics, which reports on the alerts too.
func (h *host) startAlerts(webhooks []alerts.Webhook) http.Handler {
	alerter := alerts.New(h.operator, h.guard.Leading, webhooks, h.log)
	h.background.Go(func() { alerter.Run(h.ctx) })
	return metrics.Handler(h.operator, metrics.Options{Leading: h.guard.Leading, Alerts: alerter.Counts})
}
