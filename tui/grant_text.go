package tui

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"github.com/reins-guard/reins/model"
)

// grantPart is one quantity: a number and its unit. A comma inside digits belongs to the number.
var grantPart = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(\+?\$? ?\.?\d(?:[\d._]|,\d)*)(?:([km%]?) ?(steps?|tokens?|(?:tool[ _-]?)?calls?|tools?|usd|dollars?)\b|(\$| ?%| ?[a-z]+))?`)
})

// parseGrant reads what the grant prompt takes: 2, $2, +50%, 20 steps, 200k tokens, 10 calls, 30m, or
// several with commas between. A percentage is of limits: of the one that tripped, unless it names another.
func parseGrant(text string, limits model.Amounts, tripped model.Reason) (model.Amounts, error) {
	var total model.Amounts
	rest := strings.ToLower(strings.Join(strings.Fields(text), " "))
	for first := true; rest != ""; first = false {
		part := grantPart().FindStringSubmatch(rest)
		if part == nil {
			return total, fmt.Errorf("cannot read %.30q: type 2, $2, +50%%, 20 steps, 200k tokens, 10 calls or 30m", rest)
		}
		rest = rest[len(part[0]):]
		number, unit := strings.TrimPrefix(part[1], "+")+part[2], strings.TrimSpace(part[3]+part[4])
		if unit == "and" {
			unit, rest = "", "and"+rest
		}
		// "1 000" and "1h30" would otherwise grant money that nobody meant.
		if unit == "" && !strings.HasPrefix(number, "$") && (!first || rest != "" && !strings.HasPrefix(rest, ",") && !strings.HasPrefix(rest, "and")) {
			return total, fmt.Errorf("%s needs a unit here, as in $%[1]s, %[1]s steps or %[1]sm", number)
		}
		amount, err := parseQuantity(number, unit, limits, tripped)
		if err != nil {
			return total, err
		}
		total = total.Plus(amount)
		rest = strings.TrimPrefix(strings.TrimLeft(rest, " ,"), "and ")
	}
	if total == (model.Amounts{}) {
		return total, errors.New("type an amount above zero")
	}
	return total, (&model.Command{Verb: model.VerbGrant, Sessions: []model.Key{{}}, Grant: total}).Check()
}

func parseQuantity(number, unit string, limits model.Amounts, tripped model.Reason) (amount model.Amounts, err error) {
	var limit model.Reason
	switch money := strings.HasPrefix(number, "$"); {
	case unit == "%":
		number, limit = number+unit, tripped
	case money && unit == "k":
		number += unit
	case unit == "", unit == "$", unit == "usd", strings.HasPrefix(unit, "dollar"):
	case money:
		return amount, fmt.Errorf("%s is money, so it cannot be in %q", number, unit)
	case unit == "k":
		return amount, fmt.Errorf("%sk of what? Type $%[1]sk or %[1]sk tokens", number)
	case strings.HasPrefix(unit, "step"):
		limit = model.ReasonSteps
	case strings.HasPrefix(unit, "token"):
		limit = model.ReasonTokens
	case strings.HasPrefix(unit, "tool"), strings.HasPrefix(unit, "call"):
		limit = model.ReasonToolCalls
	default:
		if amount.Time, err = model.ParseDuration(number + unit); err != nil {
			err = fmt.Errorf("cannot read %.30q: the units are $, %%, steps, tokens, calls, s, m, h and d", number+" "+unit)
		}
		return amount, err
	}
	into := part(&amount, limit)
	switch {
	case strings.HasSuffix(number, "%"):
		share, err := model.ParsePercent(number)
		if err != nil {
			return amount, err
		}
		var known bool
		if *into, known = model.ShareOf(*part(&limits, limit), share); !known {
			return amount, errors.New("there is no one limit to take a percentage of: type an amount")
		}
	case limit == "":
		amount.USD, err = model.ParseMoney(number)
	default:
		var count model.Count
		count, err = model.ParseCount(number)
		*into = int64(count)
	}
	return amount, err
}

// part is the amount that a grant for that limit raises: money, unless the limit is another.
func part(a *model.Amounts, limit model.Reason) *int64 {
	switch limit {
	case model.ReasonSteps:
		return (*int64)(&a.Steps)
	case model.ReasonTokens:
		return (*int64)(&a.Tokens)
	case model.ReasonToolCalls:
		return (*int64)(&a.ToolCalls)
	case model.ReasonTime, model.ReasonDeadline:
		return (*int64)(&a.Time)
	}
	return (*int64)(&a.USD)
}

// grantText writes amounts so that parseGrant reads back exactly the same.
func grantText(a model.Amounts) string {
	var parts []string
	if exact, _ := a.USD.MarshalJSON(); a.USD%model.Cent != 0 {
		parts = append(parts, "$"+string(exact))
	} else if a.USD != 0 {
		parts = append(parts, a.USD.String())
	}
	count := func(n model.Count, unit string) {
		if short, err := model.ParseCount(n.String()); n != 0 && err == nil && short == n {
			parts = append(parts, n.String()+unit)
		} else if n != 0 {
			parts = append(parts, strconv.FormatInt(int64(n), 10)+unit)
		}
	}
	count(a.Steps, " steps")
	count(a.Tokens, " tokens")
	count(a.ToolCalls, " tool calls")
	if short, err := model.ParseDuration(a.Time.String()); a.Time != 0 && err == nil && short == a.Time {
		parts = append(parts, a.Time.String())
	} else if a.Time != 0 {
		parts = append(parts, strconv.FormatFloat(a.Time.Seconds(), 'f', -1, 64)+"s")
	}
	return strings.Join(parts, ", ")
}
