package cli

import (
	"context"
	"fmt"
	"time"

	"github.com/reins-guard/reins/bus/proxy"
)

// parseUpstreams adds NAME=URL pairs to the default upstreams.
func parseUpstreams(pairs []string) (proxy.Upstreams, error) {
	upstreams := proxy.DefaultUpstreams()
	for _, pair := range pairs {
		if err := upstreams.Set(pair); err != nil {
			return nil, fmt.Errorf("--upstream: %w", err)
		}
	}
	return upstreams, nil
}

// startProxy comes before the HTTP port is served, so that at close the last calls' spend is reported after they end.
func (h *host) startProxy(upstreams proxy.Upstreams) *proxy.Proxy {
	p := proxy.New(h.guard, proxy.Options{Upstreams: upstreams, Policy: h.guard.Policy, Log: h.log})
	h.onClose(func() {
		ctx, cancel := context.WithTimeout(context.Background(), 10*time.Second)
		defer cancel()
		if err := p.Shutdown(ctx); err != nil {
			h.log.Error("some spend was not reported; reserved calls will be charged their estimate", "error", err)
		}
	})
	return p
}
