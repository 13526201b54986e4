//go:build !(linux || darwin || freebsd)

package embedded

// diskSpace is unknown here, so a full disk shows only when a write fails.
func diskSpace(string) (free, size uint64) { return 0, 0 }
