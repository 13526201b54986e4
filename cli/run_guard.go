package cli

import (
	"context"
	"fmt"
	"log/slog"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"
	"github.com/spf13/cobra"

	"github.com/reins-guard/reins/bus"
	"github.com/reins-guard/reins/cli/child"
	"github.com/reins-guard/reins/guard/policyfile"
	"github.com/reins-guard/reins/model"
)

func init() { register(newBackgroundCommand) }

const (
	backgroundCommand = "background-guard"
	// startLock is held by a run until it has connected, and by a background guard from when it decides to leave.
	startLock = "start.lock"
	// startPatience allows for a guard that has a long journal to read.
	startPatience = time.Minute
)

// connect reaches the guard, after starting one if it has to.
func (r *run) connect(ctx context.Context) (err error) {
	r.Patient = true
	started := false
	if !r.outside() {
		ctx, cancel := context.WithTimeout(ctx, startPatience)
		defer cancel()
		lock := flock.New(filepath.Join(r.Folder(), startLock))
		if err := os.MkdirAll(r.Folder(), 0o700); err != nil {
			return fmt.Errorf("cannot make the data folder: %w", err)
		}
		if _, err := lock.TryLockContext(ctx, 5*time.Millisecond); err != nil {
			return fmt.Errorf("waiting for another run to start the guard: %w", err)
		}
		defer lock.Close()
		// Without --data, this also finds another user's guard on the usual port.
		if r.link, err = r.connection.link(); model.CodeOf(err) == model.CodeUnavailable {
			started, err = true, r.startGuard(ctx)
		}
	}
	if r.link == nil && err == nil {
		r.link, err = r.connection.link()
	}
	if err != nil {
		return err
	}
	r.operator, _ = r.connection.operator() // an agent's credentials do for most runs
	if r.policyFile != "" && !started {
		if err = r.comparePolicy(ctx); err != nil {
			r.disconnect()
		}
	}
	return err
}

func (r *run) disconnect() {
	r.link.Close()
	if r.operator != nil {
		r.operator.Close()
	}
}

// comparePolicy refuses to run under other rules than those asked for.
func (r *run) comparePolicy(ctx context.Context) error {
	wanted, err := policyfile.Load(r.policyFile, "")
	if err != nil || r.operator == nil {
		return err
	}
	inForce, err := r.operator.Policy(ctx)
	if err != nil || inForce.ID == wanted.ID || inForce.Source == string(wanted.Source) {
		return nil //nolint:nilerr // opening the session reports a guard that does not answer
	}
	return model.Refuse(model.CodeBlocked, "the guard that is running has another policy than %s\nLeave out --policy to use it, or give this run a guard of its own with --data DIR", r.policyFile)
}

func (r *run) startGuard(ctx context.Context) error {
	program, err := os.Executable()
	if err != nil {
		return err
	}
	if _, err := policyfile.Load(r.policyFile, ""); err != nil {
		return err
	}
	logPath := filepath.Join(r.Folder(), "guard.log")
	log, err := os.OpenFile(logPath, os.O_CREATE|os.O_WRONLY|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	defer log.Close()
	guard := exec.Command(program, backgroundCommand, "--data", r.Folder(), "--policy", r.policyFile)
	guard.Stderr = log
	child.Detach(guard)
	if err := guard.Start(); err != nil {
		return fmt.Errorf("cannot start a guard: %w", err)
	}
	ended := make(chan struct{}, 1)
	go func() {
		_ = guard.Wait() // its log says more
		ended <- struct{}{}
	}()
	for ticks, failed := time.Tick(5*time.Millisecond), false; ; {
		if _, running := r.Running(); running {
			return nil
		}
		// If someone else has taken the folder meanwhile, theirs will do.
		if failed && !folderHeld(r.Folder()) {
			said, _ := os.ReadFile(logPath)
			return fmt.Errorf("the guard did not start:\n%s", strings.TrimPrefix(string(said), "reins: "))
		}
		select {
		case <-ended:
			failed = true
		case <-ticks:
		case <-ctx.Done():
			return fmt.Errorf("waiting for the guard to start (see %s): %w", logPath, ctx.Err())
		}
	}
}

func folderHeld(folder string) bool {
	lock := flock.New(filepath.Join(folder, bus.LockFile))
	defer lock.Close()
	free, err := lock.TryRLock()
	return !free && err == nil
}

func newBackgroundCommand() *cobra.Command {
	var options hostOptions
	cmd := &cobra.Command{Use: backgroundCommand, Short: "The guard that `reins run` starts", Hidden: true, Args: cobra.NoArgs}
	options.addFlags(cmd)
	idle := cmd.Flags().Duration("idle", time.Minute, "how long to stay after the last use")
	typedOnly(cmd, "server", "context", "preset") // the run's preset is for its own session
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		options.log = slog.New(slog.NewTextHandler(cmd.ErrOrStderr(), &slog.HandlerOptions{Level: slog.LevelWarn}))
		// The usual ports belong to the usual folder, and nobody is here to be told that one is taken.
		for name, address := range map[string]*string{"listen": &options.listen, "http": &options.http} {
			if !cmd.Flags().Changed(name) && (options.Folder() != bus.DefaultData() || !portFree(*address)) {
				*address = "127.0.0.1:0"
			}
		}
		h, err := startHost(cmd.Context(), options)
		if err != nil {
			return err
		}
		lock := flock.New(filepath.Join(options.Folder(), startLock))
		defer lock.Close()
		defer h.close()
		return h.awaitIdle(cmd.Context(), *idle, lock)
	}
	return cmd
}

func anyLive(mirror *model.Mirror) bool {
	for _, row := range mirror.Rows {
		if row.State == model.Running || row.State == model.Paused {
			return true
		}
	}
	return false
}

func portFree(address string) bool {
	listener, err := net.Listen("tcp", address)
	return err == nil && listener.Close() == nil
}

// awaitIdle returns, holding lock, once the guard has gone unused for idle.
func (h *host) awaitIdle(ctx context.Context, idle time.Duration, lock *flock.Flock) error {
	var mirror model.Mirror
	events, used := int64(0), time.Now()
	for ticks := time.Tick(min(max(idle/4, 10*time.Millisecond), time.Second)); ; {
		select {
		case <-ctx.Done():
			return nil
		case <-h.guard.Done():
			return h.guard.Err()
		case <-ticks:
		}
		if h.server.Visitors() > 0 || h.operator.Sync(ctx, &mirror) != nil || mirror.Fleet.Events != events || anyLive(&mirror) {
			events, used = mirror.Fleet.Events, time.Now()
		}
		if time.Since(used) < idle {
			continue
		}
		if held, _ := lock.TryLock(); held && h.server.Visitors() == 0 {
			return nil
		}
		_ = lock.Unlock() // a run got in first
	}
}
