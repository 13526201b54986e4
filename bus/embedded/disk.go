package embedded

import (
	"crypto/rand"
	"fmt"
	"os"
	"path/filepath"
)

const (
	// diskReserve is kept free for kills, and because NATS stops storing once a write has failed.
	diskReserve = 64 << 20
	// The ballast is room that no other program can take. It is given up once less than lastRoom is free.
	ballastFile  = "ballast"
	ballastBytes = 4 << 20
	lastRoom     = 512 << 10
)

// Room is an error while the disk is too full to take new spend.
func (s *Server) Room() error {
	free, size := diskSpace(s.folder)
	if need := min(diskReserve, size/8); free < need {
		return fmt.Errorf("the disk that holds %s is full, so new spend is refused until %d MiB are free", s.folder, need>>20+1)
	}
	return nil
}

// JournalRoom is the most that the journal may keep, whatever the policy allows: half of the disk, or 0 if that is unknown.
func (s *Server) JournalRoom() int64 {
	_, size := diskSpace(s.folder)
	return int64(size / 2)
}

// dropBallast makes room for kills on a disk that has none, and reports whether there is some now.
func (s *Server) dropBallast() bool {
	free, size := diskSpace(s.folder)
	if free < lastRoom && size > 0 && os.Remove(filepath.Join(s.folder, ballastFile)) == nil {
		free, _ = diskSpace(s.folder)
	}
	return free >= lastRoom || size == 0
}

func (s *Server) takeBallast() {
	path := filepath.Join(s.folder, ballastFile)
	if info, err := os.Stat(path); err == nil && info.Size() == ballastBytes {
		return
	}
	if free, size := diskSpace(s.folder); free < min(diskReserve, size/8)+2*ballastBytes {
		return
	}
	noise := make([]byte, ballastBytes)  // a file system that compresses would keep zeros for nothing
	_, _ = rand.Read(noise)              // it never fails
	_ = os.WriteFile(path, noise, 0o600) // it is tried again in a second
}
