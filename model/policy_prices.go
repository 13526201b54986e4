package model

import (
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// priceList is the policy's own prices.
type priceList struct{ own []ownPrice }

// ownPrice is one entry under "prices".
type ownPrice struct {
	name   string
	rates  rates
	window Count
}

func (r *reader) prices(node *yaml.Node, into *priceList) error {
	entries, err := r.entries(node, "prices", strings.ToLower)
	for i := 0; err == nil && i < len(entries); i++ {
		own := ownPrice{name: entries[i].name, rates: noRates()}
		err = r.price(entries[i], &own)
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
			own.rates[m], err = readAs(r, e.value, what+"."+e.name, ParseMoney)
		} else if e.name == "window" {
			own.window, err = readAs(r, e.value, what+".window", count(1).parse)
		} else {
			err = unknownKey(what, e, append([]string{"window"}, meterNames[:]...))
		}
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
