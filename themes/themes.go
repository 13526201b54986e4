// Package themes names the dashboard's colours by role.
package themes

import (
	"image/color"

	"github.com/charmbracelet/x/ansi"
)

// Role is what a colour is for.
type Role uint8

// The roles. The last three are backgrounds.
const (
	Text Role = iota
	Muted
	Border
	Accent
	Good
	Warn
	Bad
	Cost
	Context
	SelectedText
	Selected
	Panel
	Background
	Roles // how many there are
)

// roleNames are the keys of a theme file.
var roleNames = [Roles]string{
	"text", "muted", "border", "accent", "good", "warn", "bad", "cost", "context",
	"selected_text", "selected", "panel", "background",
}

// Palette has a colour for each role. Nil leaves the terminal's own.
type Palette [Roles]color.Color

// Wash is a role's colour for filling an area. A light theme's colours are
// dark enough for text, which is too heavy for a chart, so they are brightened.
func (p *Palette) Wash(role Role) color.Color {
	ink, exact := p[role].(color.RGBA)
	if !exact || p[Panel] == nil || brightness(p[Panel]) < 128 {
		return p[role]
	}
	gain := 150 / float64(max(ink.R, ink.G, ink.B, 1))
	lift := func(channel uint8) uint8 { return uint8(60 + gain*float64(channel)) }
	return color.RGBA{R: lift(ink.R), G: lift(ink.G), B: lift(ink.B), A: 0xff}
}

func brightness(c color.Color) int { return int(color.GrayModel.Convert(c).(color.Gray).Y) }

// Terminal is what is known about where the dashboard is drawn.
type Terminal struct {
	Light bool
	// Colours is 0, 16, 256 or TrueColour.
	Colours int
}

// TrueColour is the number of colours of a terminal that takes any.
const TrueColour = 1 << 24

// The built-in themes.
const (
	Auto        = "auto"
	Dark        = "dark"
	Light       = "light"
	ColourBlind = "colorblind"
	None        = "none"
)

// Names lists the built-in themes.
func Names() []string { return []string{Auto, Dark, Light, ColourBlind, None} }

// Theme is a built-in theme with a user's changes. The zero Theme follows the terminal.
type Theme struct {
	base    string
	changes Palette
}

// Palette resolves the theme for a terminal.
func (t Theme) Palette(term Terminal) Palette {
	if term.Colours == 0 {
		return Palette{}
	}
	palette := builtIn(t.base, term)
	if term.Colours == 256 {
		// Rounded to the nearest colour, these tinted greys would turn teal and navy.
		for _, role := range []Role{Text, Muted, Border, SelectedText, Selected, Panel, Background} {
			if palette[role] != nil {
				palette[role] = grey(palette[role])
			}
		}
	}
	for role, colour := range t.changes {
		if colour != nil {
			palette[role] = colour
		}
	}
	return palette
}

func builtIn(name string, term Terminal) Palette {
	switch {
	case name == None:
		return Palette{}
	case term.Colours <= 16:
		return basic(name == ColourBlind)
	case name == Dark:
		return dark()
	case name == Light:
		return light()
	}
	palette := dark()
	if term.Light {
		palette = light()
	}
	// These themes sit on the terminal's own text and background, so a wrong guess stays readable.
	palette[Text], palette[Background] = nil, nil
	switch {
	case name == ColourBlind && term.Light:
		palette[Good], palette[Warn], palette[Bad] = rgb(0x0061a8), rgb(0x7d6500), rgb(0xa8330a)
		palette[Accent], palette[Cost], palette[Context] = rgb(0x3b4a8c), rgb(0x1a75b5), rgb(0x6b7280)
	case name == ColourBlind:
		palette[Good], palette[Warn], palette[Bad] = rgb(0x56b4e9), rgb(0xf0e442), rgb(0xff8a3d)
		palette[Accent], palette[Cost], palette[Context] = rgb(0xb4c2ff), rgb(0x3f9fdc), rgb(0xa3adc2)
	}
	return palette
}

func dark() Palette {
	return Palette{
		Text: rgb(0xd8dee9), Muted: rgb(0x8b95a8), Border: rgb(0x465066), Accent: rgb(0x87afff),
		Good: rgb(0x87d787), Warn: rgb(0xffc45f), Bad: rgb(0xff7a85), Cost: rgb(0x5fb9b4), Context: rgb(0x9490dc),
		SelectedText: rgb(0xffffff), Selected: rgb(0x283652), Panel: rgb(0x1d2330), Background: rgb(0x11141c),
	}
}

func light() Palette {
	return Palette{
		Text: rgb(0x222834), Muted: rgb(0x626b7c), Border: rgb(0xb4bcca), Accent: rgb(0x1a5fc8),
		Good: rgb(0x17753a), Warn: rgb(0x985c00), Bad: rgb(0xc42233), Cost: rgb(0x0f7f77), Context: rgb(0x7557d1),
		SelectedText: rgb(0x0b0f17), Selected: rgb(0xdbe7fb), Panel: rgb(0xeef1f6), Background: rgb(0xfcfcfd),
	}
}

// basic uses the terminal's sixteen colours, since greys rounded to them can vanish.
func basic(colourBlind bool) Palette {
	palette := Palette{Accent: ansi.Cyan, Good: ansi.Green, Warn: ansi.Yellow, Bad: ansi.BrightRed, Cost: ansi.Cyan, Context: ansi.Magenta}
	if colourBlind {
		palette[Good] = ansi.BrightBlue
	}
	return palette
}

// grey is the nearest of a 256-colour terminal's greys, which are finer than its colours.
func grey(c color.Color) color.Color {
	light := brightness(c)
	if light > 243 {
		return ansi.IndexedColor(231)
	}
	return ansi.IndexedColor(232 + min(max(light-3, 0)/10, 23))
}

func rgb(hex uint32) color.Color {
	return color.RGBA{R: uint8(hex >> 16), G: uint8(hex >> 8), B: uint8(hex), A: 0xff}
}
