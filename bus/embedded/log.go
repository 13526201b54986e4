package embedded

import (
	"fmt"
	"log/slog"
	"strings"
	"sync/atomic"
	"time"
)

// serverLog passes on what matters of the NATS server's log, and notes when its store has given up.
type serverLog struct {
	log        *slog.Logger
	fatal      chan error
	storeEnded atomic.Bool
	last       atomic.Int64 // the second of the latest line
}

func (*serverLog) Noticef(string, ...any) {}
func (*serverLog) Debugf(string, ...any)  {}
func (*serverLog) Tracef(string, ...any)  {}

func (l *serverLog) Warnf(format string, args ...any) {
	if strings.HasPrefix(format, "Maximum payloads over") {
		return // chosen knowingly
	}
	// Any client can cause a line, so they are held to one a second.
	if now := time.Now().Unix(); l.last.Swap(now) != now {
		l.log.Warn("NATS", "says", fmt.Sprintf(format, args...))
	}
}

func (l *serverLog) Errorf(format string, args ...any) {
	switch {
	case l.storeEnded.Load(): // every retry would say the same
	case strings.Contains(strings.ToLower(format), "critical write error"):
		l.storeEnded.Store(true)
		l.log.Error("NATS", "says", fmt.Sprintf(format, args...))
	default:
		l.Warnf(format, args...)
	}
}

func (l *serverLog) Fatalf(format string, args ...any) {
	select {
	case l.fatal <- fmt.Errorf(format, args...):
	default:
	}
}
