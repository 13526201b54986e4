//go:build linux || darwin || freebsd

package embedded

import "syscall"

// diskSpace is the free and the whole size of a folder's file system, or zeros if they are unknown.
func diskSpace(folder string) (free, size uint64) {
	var fs syscall.Statfs_t
	if syscall.Statfs(folder, &fs) != nil {
		return 0, 0
	}
	return uint64(fs.Bavail) * uint64(fs.Bsize), uint64(fs.Blocks) * uint64(fs.Bsize) //nolint:unconvert // the types differ by system
}
