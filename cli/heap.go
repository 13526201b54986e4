package cli

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

// Go's default lets the heap double between collections. That collects a small guard hundreds
// of times a second, and doubles the memory of a large one, whose state is long-lived.
const (
	leastGarbage = 64 << 20
	leastPercent = 12
	// The runtime takes a smaller heap for this size.
	smallestHeap = 4 << 20
)

func gcPercent(live uint64) int {
	return max(int(100*leastGarbage/max(live, smallestHeap)), leastPercent)
}

// paceCollector sets the collector's target, and again after each collection. GOGC turns it off.
func paceCollector() {
	if os.Getenv("GOGC") != "" {
		return
	}
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	var afterCollection func(struct{})
	watch := func(liveBytes uint64) {
		debug.SetGCPercent(gcPercent(liveBytes))
		runtime.AddCleanup(new(*byte), afterCollection, struct{}{})
	}
	afterCollection = func(struct{}) {
		metrics.Read(live)
		watch(live[0].Value.Uint64())
	}
	watch(0)
}
