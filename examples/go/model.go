package main

import (
	"context"
	"fmt"
	"strconv"
	"time"

	"github.com/reins-guard/reins/bus/agent"
)

const task = "Audit this month's invoices and send the report"

var invoices = []string{
	"Paper and toner, paid on time", "Cloud hosting, billed twice", "Legal advice, no purchase order",
	"Office chairs, delivered late", "Train tickets, receipts attached", "Catering, above the limit",
	"Window cleaning, yearly contract", "Laptops, serial numbers missing", "Translation, paid in euros",
	"Insurance, premium raised", "Courier, wrong cost centre", "Training, two seats unused",
}

// think stands in for a model. A real one turns prompt into its provider's messages, leaves out
// the tools if prompt.NoTools is set, and passes ctx on so that a kill cuts the call short.
func think(ctx context.Context, prompt agent.Prompt) (agent.Step, error) {
	if prompt.Notice != "" {
		fmt.Println("told:", prompt.Notice)
	}
	select {
	case <-time.After(time.Second):
	case <-ctx.Done():
		return agent.Step{}, ctx.Err()
	}
	var last agent.Tool
	if n := len(prompt.Rounds); n > 0 {
		last = prompt.Rounds[n-1].Tools[0]
	}
	read, _ := strconv.Atoi(last.Args) // 0 before the first invoice
	step := agent.Step{Usage: agent.Usage{Input: int64(3000 + 1500*len(prompt.Rounds)), Output: 150}}
	switch {
	case last.Name == "send_report":
		step.Text = "The audit is done. " + last.Result
	case prompt.NoTools:
		step.Text = fmt.Sprintf("I have read %d of %d invoices.", read, len(invoices))
	case read < len(invoices):
		step.Tools = []agent.Tool{{Name: "read_invoice", Args: strconv.Itoa(read + 1)}}
	default:
		step.Tools = []agent.Tool{{Name: "send_report", Args: `{"to":"finance@example.com"}`}}
		fmt.Println("asking to send the report: see `reins approvals`")
	}
	return step, nil
}

func readInvoice(_ context.Context, args string) (string, error) {
	n, err := strconv.Atoi(args)
	if err != nil || n < 1 || n > len(invoices) {
		return "", fmt.Errorf("there is no invoice %q", args)
	}
	fmt.Println("read invoice", n)
	return invoices[n-1], nil
}

func sendReport(context.Context, string) (string, error) { return "The report was sent.", nil }
