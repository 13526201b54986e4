package tui

import (
	"cmp"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/reins-guard/reins/model"
)

// stateLook gives each state a sign as well as a colour.
func stateLook(state model.State) (string, style) {
	switch state {
	case model.Running:
		return "●", good
	case model.Paused:
		return "‖", warn
	case model.Stopped:
		return "■", bad
	case model.Killed:
		return "✕", bad
	case model.Done:
		return "✓", muted
	}
	return "○", muted
}

// rowLook is a session's state in a word, where waiting for an approval and a warning count as states.
func rowLook(row *model.Summary) (string, style) {
	sign, ink := stateLook(row.State)
	switch {
	case row.State == model.Running && row.Approvals > 0:
		return "◆ asking", warn | bold
	case row.NeedsPerson():
		ink |= bold
	case row.State == model.Running && alarming(row.Reason):
		sign, ink = "▲", warn
	}
	return sign + " " + string(row.State), ink
}

// alarming reports whether a running session's reason is a warning, rather than advice or a short wait.
func alarming(reason model.Reason) bool {
	switch reason {
	case "", model.ReasonHistory, model.ReasonStaggered, model.ReasonReserved:
		return false
	}
	return true
}

func reasonWords(reason model.Reason) string { return strings.ReplaceAll(string(reason), "_", " ") }

// alert is the reason for a row's state or warning, with the whole sentence if there is room.
func alert(row *model.Summary, width int) line {
	_, ink := rowLook(row)
	words := reasonWords(row.Reason)
	switch {
	case row.Approvals > 0 && row.State == model.Running:
		words = "approval"
	case row.HeldBy != "":
		return say(muted, "with "+row.HeldBy)
	case row.Shadow:
		words = "shadow: " + words
	case words == "" && row.Unusual > 0:
		return say(warn, fmt.Sprintf("%.0f× usual cost", row.Unusual))
	case words == "":
		if row.State == model.Done {
			return say(muted, cmp.Or(string(row.Outcome), "ended"))
		}
		return nil
	case row.State == model.Running && !alarming(row.Reason):
		ink = muted
	}
	if width < 36 || row.Why == "" {
		return say(ink&^bold, words)
	}
	return say(ink&^bold, words).add(muted, "  "+head(row.Why))
}

// fullStop ends a sentence. Its first letter stays as it is, since that may be a tool's name.
func fullStop(sentence string) string { return strings.TrimSuffix(sentence, ".") + "." }

// whySentence leads with the reason, since the guard's sentence may begin with a tool's name.
func whySentence(row *model.Summary) string {
	if row.Reason == model.ReasonOperator || row.Reason == "" {
		return fullStop(capital(row.Why))
	}
	return fullStop(capital(reasonWords(row.Reason)) + ": " + row.Why)
}

func capital[T ~string](text T) string {
	first, size := utf8.DecodeRuneInString(string(text))
	return string(unicode.ToUpper(first)) + string(text[size:])
}

// head is as much of a long text as one row could show.
func head(text string) string { return text[:min(len(text), 1024)] }

// number groups thousands: 10,000.
func number(n int) string {
	digits := strconv.Itoa(n)
	for i := len(digits) - 3; i > 0 && n > 0; i -= 3 {
		digits = digits[:i] + "," + digits[i:]
	}
	return digits
}

func counted(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return number(n) + " " + noun + "s"
}

// brief writes money in at most six columns.
func brief(m model.Money) string {
	switch dollars := m.Dollars(); {
	case m == model.Off:
		return "off"
	case dollars >= 9999.5:
		return "$" + model.Count(math.Round(dollars/1000)*1000).String()
	case dollars >= 99.995:
		return fmt.Sprintf("$%.0f", dollars)
	case m > 0 && dollars < 0.0005:
		return "<$.001"
	case m > 0 && dollars < 0.0095:
		return fmt.Sprintf("$%.3f", dollars)
	default:
		return fmt.Sprintf("$%.2f", dollars)
	}
}

// round is brief without idle zeros, for budgets: $5.
func round(m model.Money) string { return strings.TrimSuffix(brief(m), ".00") }

func percent(share float64) string { return fmt.Sprintf("%.0f%%", min(share, 9.99)*100) }

func signed(c model.Count) string {
	if c < 0 {
		return c.String()
	}
	return "+" + c.String()
}

// rough is a span in its largest unit: 45s, 12m, 3h.
func rough(d model.Duration) string {
	for _, unit := range []model.Duration{model.Day, model.Hour, model.Minute, model.Second} {
		if d >= unit {
			return (d / unit * unit).String()
		}
	}
	return "0s"
}

// countdown shows the seconds while less than an hour is left: 29:41.
func countdown(d model.Duration) string {
	if d >= model.Hour {
		return rough(d)
	}
	seconds := max(d+model.Second-1, 0) / model.Second
	return fmt.Sprintf("%d:%02d", seconds/60, seconds%60)
}

func ago(now, then model.Time) string { return rough(now.Sub(then)) + " ago" }

func local(t model.Time) time.Time { return t.Std().Local() }

// stamp is a local time, with the date unless it is today's.
func stamp(now, then model.Time) string {
	if local(now).Format(time.DateOnly) == local(then).Format(time.DateOnly) {
		return local(then).Format(time.TimeOnly)
	}
	return local(then).Format("Jan 2 15:04")
}

func groupName(key model.GroupKey) string {
	if key.Agent == "" {
		return "tenant " + key.Tenant
	}
	return "agent " + key.Agent + " in " + key.Tenant
}

// capWindow is the span that a group's cap covers.
func capWindow(key model.GroupKey) string {
	if key.Agent == "" {
		return "today"
	}
	return "this hour"
}
