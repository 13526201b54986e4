// Command go is a guarded agent built on agent.Loop. Its model is a stand-in that audits
// invoices, so it runs without a key: put your provider's call in think.
//
//	go run ./examples/go                  # start; pause, grant or kill it from the dashboard
//	go run ./examples/go -resume TOKEN    # go on from the checkpoint after a stop
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"

	"github.com/reins-guard/reins/bus/agent"
)

func main() {
	session := flag.String("session", "audit-1", "the session's name")
	budget := flag.Float64("usd", 0, "a budget below the policy's")
	token := flag.String("resume", "", "the resume token of an earlier run")
	flag.Parse()
	log.SetFlags(0)
	if err := run(agent.Info{Session: *session, Agent: "go-example", Task: task, BudgetUSD: *budget}, *token); err != nil {
		log.Fatal(err)
	}
}

func run(info agent.Info, token string) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	client, err := agent.Connect(agent.Config{})
	if err != nil {
		return err
	}
	defer client.Close()

	loop := agent.Loop{
		Model: "gpt-4o",
		Think: think,
		Tools: map[string]agent.Handler{
			"read_invoice": {Run: readInvoice},
			"send_report":  {Run: sendReport, Write: true}, // waits for `reins approve`
		},
		SaveToken: func(newest string) error { token = newest; return nil },
	}
	var answer string
	err = client.Run(ctx, info, func(ctx context.Context, s *agent.Session) (err error) {
		if token != "" {
			answer, err = loop.Resume(ctx, s, token)
		} else {
			answer, err = loop.Run(ctx, s, task)
		}
		return err
	})
	if answer != "" {
		fmt.Println("answer:", answer)
	}
	if stopped, ok := errors.AsType[*agent.Stop](err); ok {
		if stopped.Handover != "" {
			fmt.Println(stopped.Handover)
		}
		if token != "" {
			fmt.Printf("once it may run again: -session %s -resume %s\n", info.Session, token)
		}
	}
	return err
}
