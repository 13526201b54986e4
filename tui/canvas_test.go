package tui

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"unicode"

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
