package service

import (
	"context"
	"time"

	"github.com/tidwall/gjson"
)

// syncReport is how servers tell their JetStream settings. Only the system account may ask, unless it exports the subject.
const syncReport = "$SYS.REQ.SERVER.PING.JSZ"

// checkSync warns unless every server says that it syncs each write.
func (s *Service) checkSync(ctx context.Context) {
	const advice = `a power loss can undo verdicts, grants and kills that were answered; set jetstream { sync_interval: always }`
	answers, syncing := 0, 0
	if sub, err := s.control.SubscribeSync(s.control.NewInbox()); err == nil {
		defer func() { _ = sub.Unsubscribe() }() // it fails only on a closed connection
		listening, cancel := context.WithTimeout(ctx, 2*time.Second)
		defer cancel()
		for err = s.control.PublishRequest(syncReport, sub.Subject, nil); err == nil; {
			m, nextErr := sub.NextMsgWithContext(listening)
			if err = nextErr; err != nil || !gjson.GetBytes(m.Data, "data.config.store_dir").Exists() {
				continue
			}
			if answers++; gjson.GetBytes(m.Data, "data.config.sync_always").Bool() {
				syncing++
			} else {
				s.log.Warn("NATS does not sync its writes: "+advice, "server", gjson.GetBytes(m.Data, "server.name").Str)
			}
		}
	}
	if answers == 0 && ctx.Err() == nil {
		s.log.Warn("cannot tell whether NATS syncs its writes, and by default it does not: " + advice + " (examples/cluster shows how to let the guard see it)")
	} else if answers > 0 && syncing == answers {
		s.log.Info("NATS syncs every write", "servers", answers)
	}
}
