package tui

import (
	"github.com/charmbracelet/x/ansi"

	"github.com/reins-guard/reins/themes"
)

// style is a colour role in its low bits, and flags above.
type style uint16

const (
	plain      = style(themes.Text)
	muted      = style(themes.Muted)
	border     = style(themes.Border)
	accent     = style(themes.Accent)
	good       = style(themes.Good)
	warn       = style(themes.Warn)
	bad        = style(themes.Bad)
	costInk    = style(themes.Cost)
	contextInk = style(themes.Context)

	roleMask style = 1<<4 - 1
)

const (
	bold  style = 1 << (4 + iota)
	badge       // the role's colour becomes the background
	onSelected
	onPanel
	wash // it fills part of a chart
	styleCount

	grounds = onSelected | onPanel
)

// inks holds the escape sequence of each style, made on first use.
type inks struct {
	palette themes.Palette
	codes   [styleCount]string
}

func (k *inks) code(s style) string {
	if k.codes[s] == "" {
		k.codes[s] = k.mix(s).String()
	}
	return k.codes[s]
}

// mix falls back on attributes where the palette has no colour, so every theme keeps its emphasis.
func (k *inks) mix(s style) ansi.Style {
	role, ground := themes.Role(s&roleMask), k.palette[themes.Background]
	ink, code := k.palette[role], ansi.Style{}.Reset()
	if s&wash != 0 {
		ink = k.palette.Wash(role)
	}
	switch {
	case s&badge != 0 && ink != nil && k.palette[themes.Panel] != nil:
		ink, ground = k.palette[themes.Panel], ink
	case s&badge != 0:
		code = code.Reverse(true)
	case s&onSelected != 0 && k.palette[themes.Selected] == nil:
		return code.Reverse(true)
	case s&onSelected != 0:
		ground = k.palette[themes.Selected]
	case s&onPanel != 0 && k.palette[themes.Panel] != nil:
		ground = k.palette[themes.Panel]
	}
	if role == themes.Text && s&badge == 0 && ground != k.palette[themes.Background] {
		ink = k.palette[themes.SelectedText]
	}
	if s&bold != 0 {
		code = code.Bold()
	}
	if ink != nil {
		code = code.ForegroundColor(ink)
	} else if role == themes.Muted || role == themes.Border {
		code = code.Faint()
	}
	if ground != nil {
		code = code.BackgroundColor(ground)
	}
	return code
}

// heat colours a share of a limit.
func heat(share float64, calm style) style {
	switch {
	case share >= 0.9:
		return bad
	case share >= 0.7:
		return warn
	}
	return calm
}
