package e2e

import (
	"net"
	"sync"
	"sync/atomic"
	"testing"
)

// relay is a loopback link that can be cut. A cut link neither delivers nor hangs up, as in a real partition.
type relay struct {
	address string
	// shut has it hang up on new connections.
	shut atomic.Bool
	mu   sync.Mutex
	// whole is closed while the link delivers.
	whole chan struct{}
}

func newRelay(t *testing.T, to string) *relay {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	r := &relay{address: listener.Addr().String(), whole: make(chan struct{})}
	r.mend()
	t.Cleanup(func() { _ = listener.Close(); r.mend() })
	go func() {
		for {
			near, err := listener.Accept()
			if err != nil {
				return
			}
			if r.shut.Load() {
				_ = near.Close() // nothing was read
				continue
			}
			go func() {
				far, err := net.Dial("tcp", to)
				if err != nil {
					_ = near.Close() // as if refused
					return
				}
				go r.carry(near, far)
				r.carry(far, near)
			}()
		}
	}()
	return r
}

func (r *relay) carry(from, to net.Conn) {
	defer to.Close()
	for buffer := make([]byte, 32<<10); ; {
		n, err := from.Read(buffer)
		r.mu.Lock()
		whole := r.whole
		r.mu.Unlock()
		<-whole
		if _, writeErr := to.Write(buffer[:n]); err != nil || writeErr != nil {
			return
		}
	}
}

func (r *relay) cut() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.whole = make(chan struct{})
}

// mend delivers what the cut held back, however late it is by now.
func (r *relay) mend() {
	r.mu.Lock()
	defer r.mu.Unlock()
	select {
	case <-r.whole:
	default:
		close(r.whole)
	}
}
