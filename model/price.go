package model

import "strings"

// fallbackRates are charged for a model that nobody has priced.
func fallbackRates() rates {
	r := noRates()
	r[meterInput], r[meterCached], r[meterOutput] = 10*Dollar, Dollar, 50*Dollar
	r[meterCacheWrite], r[meterCacheWriteHour] = 1250*Cent, 20*Dollar
	return r.complete()
}

// Quote prices one call made at the given time. u may be nil, to learn the window alone.
func (p *Policy) Quote(model string, u *Usage, _ Time) Quotation {
	r, q := fallbackRates(), Quotation{Fallback: true}
	for _, own := range p.prices.own {
		if strings.EqualFold(own.name, model) {
			r, q = own.rates.complete(), Quotation{Window: own.window}
		}
	}
	if u != nil {
		q.Cost = r.cost(u)
	}
	return q
}
