package themes

import (
	"image/color"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/charmbracelet/x/ansi"
)

var rich = Terminal{Colours: TrueColour}

// contrast is the WCAG 2 ratio of two colours.
func contrast(a, b color.Color) float64 {
	luminance := func(c color.Color) float64 {
		linear := func(v uint32) float64 {
			if s := float64(v) / 0xffff; s > 0.04045 {
				return math.Pow((s+0.055)/1.055, 2.4)
			}
			return float64(v) / 0xffff / 12.92
		}
		r, g, b, _ := c.RGBA()
		return 0.2126*linear(r) + 0.7152*linear(g) + 0.0722*linear(b) + 0.05
	}
	return max(luminance(a), luminance(b)) / min(luminance(a), luminance(b))
}

func TestTextIsReadableOnEveryBackground(t *testing.T) {
	for _, name := range []string{Auto, Dark, Light, ColourBlind} {
		for _, term := range []Terminal{{false, 256}, {true, 256}, {false, TrueColour}, {true, TrueColour}} {
			p := Theme{base: name}.Palette(term)
			if p[Background] == nil {
				p[Background] = map[bool]color.Color{false: color.Black, true: color.White}[term.Light]
			}
			for _, ink := range []Role{Muted, Accent, Good, Warn, Bad, Cost, Context, SelectedText} {
				for ground, least := range map[Role]float64{Background: 4.5, Panel: 3.5, Selected: 3.3} {
					if got := contrast(p[ink], p[ground]); got < least {
						t.Errorf("%s on %+v: %s on %s has contrast %.1f", name, term, roleNames[ink], roleNames[ground], got)
					}
				}
			}
		}
	}
}

func TestTerminalWithoutColourOverridesAnyTheme(t *testing.T) {
	theme, _ := Parse([]byte("base: dark\naccent: 33"))
	if got := theme.Palette(Terminal{}); got != (Palette{}) {
		t.Errorf("got %v", got)
	}
}

func TestFileChangesOnlyWhatItNames(t *testing.T) {
	want := light()
	want[Accent], want[SelectedText], want[Bad] = rgb(0xff8800), rgb(0x001122), ansi.IndexedColor(196)
	for _, source := range []string{
		"base: light\naccent: \"#ff8800\"\nselected_text: '#001122'\nbad: 196\n",
		"\ufeff---\r\n# production\r\nBase: Light\r\nAccent: '#F80'\r\nselected-text: 001122\r\nbad: \"196\"\r\n---\r\n",
		`{"base": "light", "accent": "ff8800", "selected_text": "#012", "bad": 196}`,
	} {
		path := filepath.Join(t.TempDir(), "theme.yaml")
		if err := os.WriteFile(path, []byte(source), 0o600); err != nil {
			t.Fatal(err)
		}
		if theme, err := Load(path); err != nil || theme.Palette(rich) != want {
			t.Errorf("%q: got %v, %v", source, theme.Palette(rich), err)
		}
	}
}

func TestBadThemeNamesTheCause(t *testing.T) {
	for source, cause := range map[string]string{
		"good: 2\naccent: #ff8800":     "line 2: accent: no colour; put it in quotes",
		"acent: 3":                     `line 1: "acent" is not base or a role`,
		"accent: 256":                  `"256" is not a colour`,
		"accent: orange":               `"orange" is not a colour`,
		"accent: [1, 2, 3]":            "line 1: accent",
		"base: sepia":                  `base "sepia" is not one of`,
		"bad: 1\nbad: 2":               "line 2: bad is already set on line 1",
		"- accent":                     "one role a line",
		"accent: \"#f80":               "yaml",
		strings.Repeat("#", maxFile+1): "larger than 64 KiB",
	} {
		if _, err := Parse([]byte(source)); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("%.30q: got %v, want %q", source, err, cause)
		}
	}
	if _, err := Load("drak"); err == nil || !strings.Contains(err.Error(), "neither a file nor one of auto, dark") {
		t.Errorf("got %v", err)
	}
	if theme, err := Load("Colour-Blind"); err != nil || theme.base != ColourBlind {
		t.Errorf("got %+v, %v", theme, err)
	}
}

func FuzzParse(f *testing.F) {
	f.Add([]byte("base: dark\naccent: &a '#f80'\nbad: *a\n"))
	f.Fuzz(func(t *testing.T, source []byte) {
		theme, err := Parse(source)
		if err != nil && theme != (Theme{}) {
			t.Errorf("a refused file left %+v", theme)
		}
		if _, known := builtInName(theme.base); !known {
			t.Errorf("accepted the base %q", theme.base)
		}
	})
}
