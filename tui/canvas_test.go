package tui

import (
	"context"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"unicode"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"github.com/reins-guard/reins/model"
)

// checkFrame requires rows of exactly the window's size, with nothing in them but text and colours.
func checkFrame(t *testing.T, frame string, method ansi.Method, width, height int) {
	t.Helper()
	rows := strings.Split(frame, "\n")
	if len(rows) != height {
		t.Fatalf("%d rows in a window of %d", len(rows), height)
	}
	for _, row := range rows {
		for _, piece := range strings.Split(row, "\x1b[")[1:] {
			if _, text, _ := strings.Cut(piece, "m"); !strings.HasPrefix(strings.TrimLeft(piece, "0123456789;"), "m") || strings.ContainsFunc(text, unicode.IsControl) {
				t.Fatalf("%q is more than a colour and text", piece)
			}
		}
		if got := method.StringWidth(row); got != width {
			t.Fatalf("a row is %d wide in a window of %d: %q", got, width, ansi.Strip(row))
		}
	}
}

func FuzzCanvas(f *testing.F) {
	for _, seed := range []string{hostile, "注文-確認🚀", "👩‍👩‍👧 ❤️ 🇯🇵", "\u0301e\u0301\u200b\u0600", "नमस्ते ि", "000👩\u200d👧 00"} {
		f.Add(seed, uint8(7), true)
		f.Add(seed, uint8(30), false)
	}
	f.Fuzz(func(t *testing.T, text string, room uint8, graphemes bool) {
		c, width := canvas{}, 1+int(room)%38
		if graphemes {
			c.method = ansi.GraphemeWidth
		}
		c.reset(40, 3)
		c.write(rect{1, 0, width, 1}, say(plain, text))
		c.write(rect{1, 1, width, 1}, say(plain, c.elide(text, width)))
		c.write(c.row(2), say(plain, text))
		c.fill(rect{width, 2, 1, 1}, onPanel) // a prompt's edge may cut a wide character
		checkFrame(t, c.render(&inks{}), c.method, 40, 3)

		var kept string
		for _, l := range c.wrap(plain, text, width) {
			kept += l[0].text
		}
		if bare := strings.NewReplacer(" ", ""); bare.Replace(kept) != bare.Replace(model.Printable(text)) {
			t.Errorf("wrapping %q left %q", text, kept)
		}
	})
}

// loaded is an app that has read all of source, for tests that call Update themselves.
func loaded(tb testing.TB, source Source, width, height int) *app {
	tb.Helper()
	a := newApp(context.Background(), source, Options{})
	a.Update(tea.WindowSizeMsg{Width: width, Height: height})
	a.poll()().(reply)()
	settle(a)
	return a
}

// settle runs the fetches that the screen wants, and draws.
func settle(a *app) {
	var run func(tea.Cmd)
	run = func(cmd tea.Cmd) {
		if cmd == nil {
			return
		}
		switch msg := cmd().(type) {
		case tea.BatchMsg:
			for _, next := range msg {
				run(next)
			}
		case reply:
			run(msg())
		}
	}
	run(a.follow())
	a.draw()
}

func TestAnyKeysAtAnySize(t *testing.T) {
	t.Parallel()
	random, s := rand.New(rand.NewPCG(7, 8)), nightShift()
	s.add("unlimited", "coder", 3, model.Cent, func(d *model.Detail) { d.Budget = model.Off })
	s.add("overspent", "coder", 3, 900*model.Dollar, func(d *model.Detail) { d.Budget = 0 })
	s.add("free", "coder", 0, 0)
	keys := []tea.KeyPressMsg{{Code: tea.KeyEnter}, {Code: tea.KeyEscape}, {Code: tea.KeyEscape}, {Code: tea.KeyTab}, {Code: tea.KeyDown}, {Code: tea.KeyEnd}}
	for _, r := range "jjjknbis St*/?123456xgrpad%" {
		keys = append(keys, tea.KeyPressMsg{Code: r, Text: string(r)})
	}
	for _, source := range []Source{s, newStage()} {
		a := loaded(t, source, 80, 24)
		for range 1200 {
			a.size = tea.WindowSizeMsg{Width: 1 + random.IntN(1+random.IntN(260)), Height: 1 + random.IntN(1+random.IntN(75))}
			if random.IntN(8) == 0 {
				a.route(tea.MouseClickMsg{X: random.IntN(a.w), Y: random.IntN(a.h), Button: tea.MouseLeft})
			} else {
				a.route(keys[random.IntN(len(keys))])
			}
			settle(a)
			checkFrame(t, a.frame, a.method, a.size.Width, a.size.Height)
		}
	}
}

// Sessions come with no steps, no limits, huge costs and gaps in what they report.
func TestAnySessionCanBeDrawn(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(11, 12))
	amount := func() int64 {
		return []int64{0, 1, random.Int64N(1e4), random.Int64N(1e10), random.Int64N(1e15), model.Off}[random.IntN(6)]
	}
	for range 600 {
		s := newStage()
		s.add("odd", "coder", []int{0, 1, 2, 30}[random.IntN(4)], model.Money(min(amount(), 1e15)), func(d *model.Detail) {
			d.State, d.Budget, d.Window, d.Growth = model.States()[random.IntN(6)], model.Money(amount()), model.Count(amount()), -model.Count(amount())
			d.Forecast = model.Forecast{Next: model.Money(amount()), Rise: model.Money(amount()), Pace: model.Duration(min(amount(), 1e15))}
			d.Curve = d.Curve[:random.IntN(len(d.Curve)+1)]
			for i := range d.Curve {
				d.Curve[i].Progress, d.Curve[i].Stagnation = float32(random.IntN(3)-1), 3*random.Float32()
			}
		})
		a := loaded(t, s, 1+random.IntN(260), 1+random.IntN(75))
		if a.focus() == nil {
			a.show(historyTab)
		}
		for _, key := range []tea.KeyPressMsg{{}, {Code: tea.KeyEnter}, {Code: 'g', Text: "g"}, {Code: '2', Text: "2"}} {
			a.route(key)
			settle(a)
			checkFrame(t, a.frame, a.method, a.size.Width, a.size.Height)
		}
	}
}

func TestComposedEmojiIsWholeOnlyWhereItsWidthIsCertain(t *testing.T) {
	for method, want := range map[ansi.Method]string{ansi.WcWidth: "👩|é|🇯🇵|", ansi.GraphemeWidth: "👩\u200d👧|é|🇯🇵|"} {
		c := canvas{method: method}
		c.reset(8, 1)
		c.write(c.rect, say(plain, "👩\u200d👧|é|🇯🇵|"))
		if got := ansi.Strip(c.render(&inks{})); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestCurveKeepsASpikeAtAnyWidth(t *testing.T) {
	random := rand.New(rand.NewPCG(9, 10))
	for range 500 {
		curve, step := make([]model.Point, 1+random.IntN(200)), int32(0)
		for i := range curve {
			step += 1 + random.Int32N(5)
			curve[i] = model.Point{Step: step, Context: 10}
		}
		curve[random.IntN(len(curve))].Context = 99
		width := 1 + random.IntN(80)
		if got := along(curve, width, false, func(p model.Point) float64 { return float64(p.Context) }); len(got) != width || slices.Max(got) != 99 {
			t.Fatalf("%d points in %d columns lost the spike: %v", len(curve), width, got)
		}
	}
}

func TestArgumentsAreShownExactly(t *testing.T) {
	got := exactJSON([]byte("{\"usd\":1.10,\"usd\":12345678901234567890,\"to\":\"a\u200bb\U000e0041 é\"}"))
	if want := "{\n  \"usd\": 1.10,\n  \"usd\": 12345678901234567890,\n  \"to\": \"a\\u200bb\\udb40\\udc41 é\"\n}"; got != want {
		t.Errorf("got %s\nwant %s", got, want)
	}
}

func TestQuietPollDrawsNothing(t *testing.T) {
	s := nightShift()
	a := loaded(t, s, 80, 24)
	if a.poll()().(reply)(); a.dirty {
		t.Error("a poll that brought nothing asked for a frame")
	}
	s.change("ticket-81", burning(1))
	if a.poll()().(reply)(); !a.dirty {
		t.Error("a change asked for no frame")
	}
}
