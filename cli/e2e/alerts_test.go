package e2e

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"syscall"
	"testing"

	"github.com/reins-guard/reins/guard/guardtest"
)

func TestOnlyTheLeadingGuardPagesAndReportsTheFleet(t *testing.T) {
	t.Parallel()
	pages := make(chan string, 10)
	pager := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		pages <- string(body)
	}))
	defer pager.Close()
	address, webhook := outsideAt(guardtest.OutsideNATS(t, "")), "--webhook="+pager.URL+"/hush"
	leader := serve(t, address, webhook).healthy()
	standby := serve(t, address, webhook).healthy()
	standby.post(`{"session":"s","agent":"support","cost_usd":6}`)

	for g, want := range map[*guard]bool{leader: true, standby: false} {
		if _, text := g.request(http.MethodGet, "/metrics", ""); strings.Contains(text, `reins_trips_total{reason="cost"} 1`) != want {
			t.Errorf("leading is %v, and /metrics is:\n%s", want, text)
		}
	}
	// Stopping sends whatever is unsent, so no page can come later.
	standby.end(syscall.SIGTERM)
	leader.end(syscall.SIGTERM)
	if len(pages) != 1 || !strings.Contains(<-pages, "support: 1 session tripped on cost") {
		t.Errorf("want exactly one page; %d more came", len(pages))
	}
	mistyped := reins(t, "serve", "--data", t.TempDir(), "--listen", "127.0.0.1:0", "--http", "off", "--slack-webhook", "example.invalid/hush")
	if mistyped.refused(t, "--slack-webhook"); strings.Contains(leader.log()+mistyped.stderr, "hush") {
		t.Error("a webhook's address was printed")
	}
}
