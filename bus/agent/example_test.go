package agent_test

import (
	"context"
	"log"

	"github.com/reins-guard/reins/bus/agent"
)

func callModel(ctx context.Context, _ string) (text string, usage agent.Usage, err error) {
	return "done", agent.Usage{Input: 9200, Cached: 8000, Output: 80}, ctx.Err()
}

func Example() {
	ctx := context.Background()
	client, err := agent.Connect(agent.Config{})
	if err != nil {
		log.Fatal(err)
	}
	defer client.Close()
	err = client.Run(ctx, agent.Info{Session: "ticket-81", Agent: "support-bot"}, func(ctx context.Context, s *agent.Session) error {
		call, err := s.Check(ctx, agent.Plan{Model: "gpt-4o"}) // blocks while paused
		if err != nil {
			return err
		}
		text, usage, err := callModel(ctx, call.Notice) // a kill cancels ctx
		_ = call.Report(agent.Step{Text: text, Usage: usage})
		return err
	})
	log.Print(err)
}
