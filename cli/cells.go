package cli

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/reins-guard/reins/model"
)

// sparkline draws values against top, or against their highest if that is higher, in at most width cells.
func sparkline(values []float64, top float64, width int) string {
	if len(values) == 0 {
		return ""
	}
	bars := []rune("▁▂▃▄▅▆▇█")
	top = max(top, slices.Max(values), math.SmallestNonzeroFloat64)
	var line strings.Builder
	for _, value := range model.Resample(values, min(width, len(values))) {
		line.WriteRune(bars[int(math.Round(max(value, 0)/top*float64(len(bars)-1)))])
	}
	return line.String()
}

func curveOf[T any](points []T, value func(T) float64) []float64 {
	values := make([]float64, len(points))
	for i, point := range points {
		values[i] = value(point)
	}
	return values
}

func meter(share float64, width int) string {
	filled := int(math.Round(min(max(share, 0), 1) * float64(width)))
	return strings.Repeat("█", filled) + strings.Repeat("░", width-filled)
}

func percent(share float64) string { return fmt.Sprintf("%.0f%%", share*100) }

func signed(n model.Count) string {
	if n > 0 {
		return "+" + n.String()
	}
	return n.String()
}

// when is text if it applies, and else nothing.
func when(applies bool, text string) string {
	if applies {
		return text
	}
	return ""
}

// phrase joins the parts that are not empty.
func phrase(separator string, parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), separator)
}

// span rounds down to seconds, which is as fine as a person reads an age.
func span(d model.Duration) string { return max(d-d%model.Second, 0).String() }

func localTime(t model.Time) string { return t.Std().Local().Format(time.DateTime) }

// spentText marks an amount that rests on an estimate or on the price for unknown models.
func spentText(row *model.Summary) string {
	return when(row.Estimated || row.Fallback, "~") + row.Spent.String()
}
