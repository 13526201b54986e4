package model

import (
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

func (r *reader) prices(node *yaml.Node, into *priceList) error {
	entries, err := r.entries(node, "prices", strings.ToLower)
	for i := 0; err == nil && i < len(entries); i++ {
		own := ownPrice{name: entries[i].name, rates: noRates()}
		if err = r.price(entries[i], &own); err == nil && CheckName("name", own.name) != nil {
			err = faultAt(entries[i].key, "a model's name under prices must be 1 to %d bytes long", MaxName)
		}
		into.own = append(into.own, own)
	}
	return err
}

func (r *reader) price(model entry, own *ownPrice) error {
	what := fmt.Sprintf("prices.%.60s", model.key.Value)
	entries, err := r.entries(model.value, what, foldKey)
	for i := 0; err == nil && i < len(entries); i++ {
		e := entries[i]
		if m := slices.Index(meterNames[:], e.name); m >= 0 {
			own.rates[m], err = readAs(r, e.value, what+"."+e.name, parseRate)
		} else if e.name == "window" {
			own.window, err = readAs(r, e.value, what+".window", count(1).parse)
		} else {
			err = unknownKey(what, e, append([]string{"window"}, meterNames[:]...))
		}
	}
	if err == nil && len(entries) == 0 {
		return faultAt(model.key, "%s has no prices; write dollars a million tokens, as in {input: 3, output: 15}", what)
	}
	return err
}

func (l *priceList) write(out *strings.Builder) {
	if len(l.own) > 0 {
		out.WriteString("prices:\n")
	}
	for _, own := range l.own {
		var parts []string
		for m, rate := range own.rates {
			if rate != unpriced {
				parts = append(parts, meterNames[m]+": "+money().show(rate))
			}
		}
		if own.window > 0 {
			parts = append(parts, fmt.Sprintf("window: %d", own.window))
		}
		fmt.Fprintf(out, "  %q: %s\n", own.name, braces(parts))
	}
}

// parseRate catches a price for one token, as some tables give it, which would make a model all but free.
func parseRate(text string) (Money, error) {
	rate, err := ParseMoney(text)
	if err == nil && rate > 0 && rate < Cent/10 {
		err = fmt.Errorf("%q looks like the price of one token; write dollars for a million tokens", text)
	}
	return rate, err
}
