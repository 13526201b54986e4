package tui

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"image/color"
	"io"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/colorprofile"
	"github.com/charmbracelet/x/ansi"
	"github.com/charmbracelet/x/vt"
)

// Keys as a terminal sends them.
const (
	enter  = "\r"
	tabKey = "\t"
	esc    = "\x1b[27u" // unambiguous, so that it never joins the key after it
	up     = "\x1b[A"
	down   = "\x1b[B"
	end    = "\x1b[F"
)

// terminal runs the whole program in an emulator.
type terminal struct {
	tb       testing.TB
	mu       sync.Mutex
	emulator *vt.Emulator
	written  bytes.Buffer
	keyboard io.Writer
	exited   chan struct{}
	// drawn holds a token after each write.
	drawn chan struct{}
}

type setUp struct {
	Options
	width, height int
	profile       colorprofile.Profile
	background    color.Color
}

func open(tb testing.TB, source Source, s setUp) *terminal {
	tb.Helper()
	if s.width == 0 {
		s.width, s.height = 80, 24
	}
	if s.profile == colorprofile.Unknown {
		s.profile = colorprofile.TrueColor
	}
	term := &terminal{tb: tb, emulator: vt.NewEmulator(s.width, s.height), exited: make(chan struct{}), drawn: make(chan struct{}, 1)}
	if s.background != nil {
		term.emulator.SetBackgroundColor(s.background)
	}
	// The emulator's answers to queries, and the keys, queue up as they would in a terminal driver.
	input, keyboard, err := os.Pipe()
	if err != nil {
		tb.Fatal(err)
	}
	term.keyboard = keyboard
	go func() { _, _ = io.Copy(keyboard, term.emulator) }()
	ctx, cancel := context.WithCancel(context.Background())
	go func() {
		defer close(term.exited)
		// Given a file, Bubble Tea uses its descriptor from a goroutine that can outlive Run, which races with closing it.
		err := Run(ctx, source, s.Options, tea.WithInput(struct{ io.Reader }{input}), tea.WithOutput(term), tea.WithWindowSize(s.width, s.height),
			tea.WithColorProfile(s.profile), tea.WithEnvironment([]string{"TERM=xterm-256color"}))
		if err != nil {
			tb.Errorf("Run: %v", err)
		}
	}()
	tb.Cleanup(func() {
		cancel()
		<-term.exited
		_ = errors.Join(term.emulator.InputPipe().(io.Closer).Close(), keyboard.Close(), input.Close())
	})
	return term
}

func (term *terminal) Write(p []byte) (int, error) {
	term.mu.Lock()
	defer term.mu.Unlock()
	term.written.Write(p)
	// With no terminal driver in between, the program counts on a newline to return the carriage.
	_, err := term.emulator.Write(bytes.ReplaceAll(p, []byte("\n"), []byte("\r\n")))
	select {
	case term.drawn <- struct{}{}:
	default:
	}
	return len(p), err
}

func (term *terminal) output() string {
	term.mu.Lock()
	defer term.mu.Unlock()
	return term.written.String()
}

func (term *terminal) screen() string {
	term.mu.Lock()
	defer term.mu.Unlock()
	var out strings.Builder
	for row := range strings.SplitSeq(term.emulator.String(), "\n") {
		out.WriteString(strings.TrimRight(row, " ") + "\n")
	}
	return out.String()
}

func (term *terminal) press(keys ...string) *terminal {
	if _, err := io.WriteString(term.keyboard, strings.Join(keys, "")); err != nil {
		term.tb.Fatal(err)
	}
	return term
}

// click presses the mouse on the first place that shows text.
func (term *terminal) click(text string) *terminal {
	term.tb.Helper()
	term.sees(text)
	before, _, _ := strings.Cut(term.screen(), text)
	x, y := ansi.StringWidth(before[strings.LastIndex(before, "\n")+1:])+1, strings.Count(before, "\n")+1
	return term.press(fmt.Sprintf("\x1b[<0;%d;%dM\x1b[<0;%[1]d;%[2]dm", x, y))
}

func (term *terminal) until(what string, holds func(screen string) bool) *terminal {
	term.tb.Helper()
	for deadline := time.After(30 * time.Second); !holds(term.screen()); {
		select {
		case <-term.drawn:
		case <-time.After(20 * time.Millisecond):
		case <-deadline:
			term.tb.Fatalf("waited for %s, but the screen is:\n%s", what, term.screen())
		}
	}
	return term
}

func (term *terminal) sees(texts ...string) *terminal {
	term.tb.Helper()
	for _, text := range texts {
		term.until(fmt.Sprintf("%q", text), func(screen string) bool { return strings.Contains(screen, text) })
	}
	return term
}

func (term *terminal) loses(text string) *terminal {
	term.tb.Helper()
	return term.until(fmt.Sprintf("%q to go", text), func(screen string) bool { return !strings.Contains(screen, text) })
}

// selects waits until the cursor's row shows every text.
func (term *terminal) selects(texts ...string) *terminal {
	term.tb.Helper()
	return term.until(fmt.Sprintf("the cursor on %q", texts), func(screen string) bool {
		_, row, _ := strings.Cut(screen, "▌")
		row, _, _ = strings.Cut(row, "\n")
		return !slices.ContainsFunc(texts, func(text string) bool { return !strings.Contains(row, text) })
	})
}

func (term *terminal) quits() {
	term.tb.Helper()
	select {
	case <-term.exited:
	case <-time.After(30 * time.Second):
		term.tb.Fatalf("it did not quit:\n%s", term.screen())
	}
}
