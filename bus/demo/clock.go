package demo

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/reins-guard/reins/bus"
)

const (
	// history is how long the fleet seems to have been at work when the demo opens,
	// and catchUp the real time in which that is played.
	history = 4 * time.Minute
	catchUp = 2 * time.Second
	speed   = history / catchUp
)

// Clock is behind the real time until its fleet starts, runs fast until it has caught up, and is
// the real time from then on. The guard shares it, so the demo opens on true curves, rates and ages.
type Clock struct {
	// level is when it meets the real time; nil before the start.
	level atomic.Pointer[time.Time]
}

// Now never runs backwards.
func (c *Clock) Now() time.Time {
	now, behind := time.Now(), catchUp
	if level := c.level.Load(); level != nil {
		behind = min(max(level.Sub(now), 0), catchUp)
	}
	return now.Add(-behind * (speed - 1))
}

// start returns the time at which the history begins.
func (c *Clock) start() time.Time {
	level := time.Now().Add(catchUp)
	c.level.Store(&level)
	return level.Add(-history)
}

// sleepUntil returns early with ctx's cause.
func (c *Clock) sleepUntil(ctx context.Context, t time.Time) error {
	if level := *c.level.Load(); t.Before(level) {
		t = level.Add(-level.Sub(t) / speed)
	}
	bus.Sleep(ctx, time.Until(t))
	return context.Cause(ctx)
}
