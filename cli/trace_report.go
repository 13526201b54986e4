package cli

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/reins-guard/reins/guard/replay"
)

const (
	// problemsShown keeps a file that is wrong throughout from burying the result.
	problemsShown = 20
	progressEvery = 100 * time.Millisecond
)

// traceReport tells the person on standard error how the reading of traces goes.
type traceReport struct {
	cmd *cobra.Command
	// width is 0 unless standard error is a terminal.
	width         int
	next          time.Time
	drawn         bool
	bad, harmless int
}

func newTraceReport(cmd *cobra.Command) *traceReport {
	r := &traceReport{cmd: cmd, next: time.Now().Add(progressEvery)}
	if file, ok := cmd.ErrOrStderr().(*os.File); ok {
		r.width, _, _ = term.GetSize(int(file.Fd()))
	}
	return r
}

func (r *traceReport) options() replay.Options {
	return replay.Options{Stdin: r.cmd.InOrStdin(), Problem: r.problem, Progress: r.progress}
}

func (r *traceReport) problem(p *replay.Problem) {
	count := &r.bad
	if p.Harmless {
		count = &r.harmless
	}
	if *count++; *count <= problemsShown {
		r.erase()
		remark(r.cmd, "%v", p)
	}
}

func (r *traceReport) progress(done, total int64) {
	if r.width == 0 || time.Now().Before(r.next) {
		return
	}
	r.next, r.drawn = time.Now().Add(progressEvery), true
	line := []rune(fmt.Sprintf("reading %.1f MB", float64(done)/1e6))
	if total > 0 {
		const cells = 30
		share := min(float64(done)/float64(total), 1)
		full := int(share * cells)
		line = []rune(fmt.Sprintf("%3.0f%% %s%s of %.1f MB", 100*share, strings.Repeat("█", full), strings.Repeat("░", cells-full), float64(total)/1e6))
	}
	fmt.Fprintf(r.cmd.ErrOrStderr(), "\r%s\x1b[K", string(line[:min(len(line), r.width-1)]))
}

func (r *traceReport) erase() {
	if r.drawn {
		r.drawn = false
		fmt.Fprint(r.cmd.ErrOrStderr(), "\r\x1b[K")
	}
}

// finish erases the progress bar, and returns an error if a result would rest on only a part of the traces.
func (r *traceReport) finish() error {
	r.erase()
	switch r.bad {
	case 0:
		return nil
	case 1:
		return exitWith(exitFailure, errors.New("1 line could not be read and was left out"))
	}
	return exitWith(exitFailure, fmt.Errorf("%d lines could not be read and were left out", r.bad))
}
