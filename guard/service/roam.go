package service

import (
	"context"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/reins-guard/reins/bus"
)

// roamAfter outlasts most elections: a guard that moved during one could land on the very node that is cut off.
const roamAfter = 10 * time.Second

// keepTogether moves the agents' connection when the control connection stops hearing from it.
// Otherwise a guard could keep its lease on one side of a partition, and listen for agents on the other.
func (s *Service) keepTogether(ctx context.Context) {
	roamer := &bus.Roamer{Conn: s.agents, After: roamAfter}
	beat := s.control.NewInbox()
	if _, err := s.control.Subscribe(beat, func(*nats.Msg) { roamer.Served() }); err != nil {
		return // the connection is closed
	}
	for bus.Sleep(ctx, time.Second) {
		roamer.Unserved()
		_ = s.agents.Publish(beat, nil) // a beat that is not sent is one that is missed
	}
}
