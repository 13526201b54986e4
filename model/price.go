package model

import (
	"cmp"
	"slices"
	"strings"
	"sync"

	"github.com/tidwall/match"
)

// priceList is the policy's own prices, and what it has found for the names that it was asked about.
type priceList struct {
	own []ownPrice

	mu    sync.RWMutex
	found map[string]pricing
}

// ownPrice is one entry under "prices".
type ownPrice struct {
	name   string
	rates  rates
	window Count
}

// pricing is all that is known of one name. Either part may be nil.
type pricing struct {
	own    *ownPrice
	listed *listing
}

const (
	// maxFound bounds the remembered names, which agents choose.
	maxFound = 4096
	// beforeModels is 2020. An earlier time is no date, but a trace's count from zero.
	beforeModels = Time(1_577_836_800 * Second)
)

// Quote prices one call made at the given time. u may be nil, to learn the window alone.
func (p *Policy) Quote(model string, u *Usage, at Time) Quotation {
	if u == nil {
		u = &Usage{}
	}
	found := p.prices.find(model)
	var q Quotation
	var r rates
	if found.listed == nil {
		r, q.Fallback = fallbackRates(), true
	} else {
		if at < beforeModels {
			at = builtIn().date
		}
		r, q.Window = found.listed.rates(u, at), found.listed.window
	}
	if own := found.own; own != nil {
		r, q.Window = own.replace(r, q.Fallback), cmp.Or(own.window, q.Window)
		q.Fallback = q.Fallback && (own.rates[meterInput] == unpriced || own.rates[meterOutput] == unpriced)
	}
	q.Cost = r.cost(u)
	return q
}

// fallbackRates are those of the dearest current flagship models, so that an unknown one is rarely undercharged.
func fallbackRates() rates {
	r := noRates()
	r[meterInput], r[meterCached], r[meterOutput] = 10*Dollar, Dollar, 50*Dollar
	r[meterCacheWrite], r[meterCacheWriteHour] = 1250*Cent, 20*Dollar
	return r.complete()
}

// replace lays the policy's rates over others. Those that it leaves out follow its input and
// output: in a known model's own proportions, and for an unknown model one to one.
func (o *ownPrice) replace(r rates, unknown bool) rates {
	for _, side := range [...][2]meter{{meterInput, meterOutput}, {meterOutput, meterSearches}} {
		switch whole := side[0]; {
		case o.rates[whole] == unpriced:
		case unknown || r[whole] == 0:
			for m := whole; m < side[1]; m++ {
				r[m] = unpriced
			}
		default:
			r.scale(whole, side[1], o.rates[whole], r[whole])
		}
	}
	return o.rates.over(r).complete()
}

func (l *priceList) find(model string) pricing {
	l.mu.RLock()
	found, ok := l.found[model]
	l.mu.RUnlock()
	if ok {
		return found
	}
	names := spellings(strings.ToLower(strings.TrimSpace(model)))
	found = pricing{l.ownFor(names), builtIn().lookUp(names)}
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.found == nil || len(l.found) >= maxFound {
		l.found = map[string]pricing{}
	}
	l.found[strings.Clone(model)] = found
	return found
}

// ownFor prefers a name that is spelled out to a pattern, and a later pattern to an earlier one.
func (l *priceList) ownFor(names []string) *ownPrice {
	for _, name := range names {
		if i := slices.IndexFunc(l.own, func(own ownPrice) bool { return own.name == name }); i >= 0 {
			return &l.own[i]
		}
	}
	if len(names) == 0 {
		names = []string{""}
	}
	for i := len(l.own) - 1; i >= 0; i-- {
		if slices.ContainsFunc(names, func(name string) bool { return match.Match(name, l.own[i].name) }) {
			return &l.own[i]
		}
	}
	return nil
}
