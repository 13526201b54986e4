package bus

import (
	"sync"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/reins-guard/reins/model"
)

// roamAfter is longer than a takeover, so that one moves nobody.
const roamAfter = 5 * time.Second

// Roamer moves a connection to another node of its cluster once it has gone unserved for too long.
// A node that is cut off from the others still answers pings, so NATS alone would never leave it.
type Roamer struct {
	Conn  *nats.Conn
	After time.Duration

	unserved    atomic.Bool
	mu          sync.Mutex
	since, last time.Time
}

// Served says that something has come from beyond the node.
func (r *Roamer) Served() { r.unserved.Store(false) }

// Unserved says that something should have come, and has not.
func (r *Roamer) Unserved() {
	r.mu.Lock()
	defer r.mu.Unlock()
	now := time.Now()
	// A quiet spell is no evidence.
	if !r.unserved.Swap(true) || now.Sub(r.last) > 2*r.After {
		r.since = now
	}
	if r.last = now; now.Sub(r.since) >= r.After && r.Conn.ConnectedClusterName() != "" {
		r.since = now
		_ = r.Conn.ForceReconnect() // it fails only on a closed connection
	}
}

// heard takes the outcome of a request. A guard that can decide nothing may be cut off with the node.
func (r *Roamer) heard(err error) {
	if model.CodeOf(err) == model.CodeUnavailable {
		r.Unserved()
	} else {
		r.Served()
	}
}
