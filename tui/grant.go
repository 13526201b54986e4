package tui

import (
	"context"
	"fmt"
	"strings"

	tea "charm.land/bubbletea/v2"

	"github.com/reins-guard/reins/model"
)

// granting is the part of a prompt that sizes a grant.
type granting struct {
	// detail is fetched once, so that the suggestion does not change under the operator's hand.
	detail  *model.Detail
	group   *model.Group
	trouble error
}

// redirectGrant moves a grant to where it would help: the ancestor, agent or tenant whose limit holds the session.
func (a *app) redirectGrant(p *prompt) {
	e := p.session
	if holder := a.fleet.entries[model.Key{Tenant: e.Tenant, Session: e.HeldBy}]; holder != nil {
		p.preface = fmt.Sprintf("%s is held by its ancestor %s, so the grant goes there.", e.Session, holder.Session)
		e, p.session, p.command.Sessions = holder, holder, []model.Key{holder.Key}
	}
	if e.Reason == model.ReasonAgentCost || e.Reason == model.ReasonTenantCost {
		p.command.Sessions, p.command.Tenant, p.session = nil, e.Tenant, nil
		if e.Reason == model.ReasonAgentCost {
			p.command.Agent = e.Agent
		}
		p.preface = fmt.Sprintf("%s met the cap of its %s, so the grant goes there.", e.Session, strings.TrimSuffix(string(e.Reason), "_cost"))
	}
}

func (a *app) prepareGrant(p *prompt) tea.Cmd {
	if p.session != nil {
		a.redirectGrant(p)
	}
	if p.command.Tenant != "" {
		group := a.fleet.Groups[p.group()]
		p.grant.group = &group
	}
	if p.session == nil {
		return nil
	}
	key := p.session.Key
	if d := a.watch.detail; d != nil && d.Key == key && !a.watch.outdated && !a.watch.asking {
		p.grant.detail = d
		return nil
	}
	return fetch(a, patience, func(ctx context.Context) (model.Detail, error) { return a.source.Show(ctx, key) },
		func(detail model.Detail, err error) tea.Cmd {
			if p.grant.trouble, a.dirty = err, true; err == nil {
				p.grant.detail = &detail
			}
			return nil
		})
}

// suggested is what Enter grants while nothing is typed.
func (g *granting) suggested() model.Amounts {
	switch {
	case g.detail != nil:
		return g.detail.Suggested
	case g.group != nil && g.group.Cap != model.Off:
		half := g.group.Cap/2 + max(g.group.Spent-g.group.Cap, 0)
		return model.Amounts{USD: (half + model.Cent - 1) / model.Cent * model.Cent}
	}
	return model.Amounts{}
}

// amounts is what the prompt would grant now.
func (p *prompt) amounts() (model.Amounts, error) {
	text, g := p.main.String(), &p.grant
	if strings.TrimSpace(text) == "" && g.suggested() != (model.Amounts{}) {
		return g.suggested(), nil
	}
	switch {
	case g.detail != nil:
		return parseGrant(text, g.detail.Limits(), g.detail.Reason)
	case p.session != nil && len(p.command.Sessions) == 1:
		return parseGrant(text, model.Amounts{USD: p.session.Budget}, p.session.Reason)
	case g.group != nil:
		amounts, err := parseGrant(text, model.Amounts{USD: g.group.Cap}, "")
		if err == nil && amounts != (model.Amounts{USD: amounts.USD}) {
			err = fmt.Errorf("%s can be granted only money", groupName(g.group.GroupKey))
		}
		return amounts, err
	}
	return parseGrant(text, model.Amounts{}, "")
}

// offer is what else to raise, so that no other limit trips before the typed amount is used.
func (p *prompt) offer() outlook {
	amounts, err := p.amounts()
	if p.command.Verb != model.VerbGrant || err != nil || p.grant.detail == nil || len(p.main.text) == 0 {
		return outlook{}
	}
	return foresee(p.grant.detail, amounts)
}

// acceptOffer adds the offer to the typed text, where the operator can still change it.
func (p *prompt) acceptOffer() bool {
	o := p.offer()
	if o.first == "" || p.onWhy {
		return false
	}
	amounts, _ := p.amounts()
	p.main = field{text: []rune(grantText(amounts.Plus(o.offer)))}
	return true
}

// grantEffect says what the amount in the prompt would do.
func (a *app) grantEffect(p *prompt, s *sheet) {
	amounts, err := p.amounts()
	switch g := &p.grant; {
	case err != nil && len(p.main.text) > 0:
		s.sentence(muted, fullStop(err.Error()))
	case err != nil && g.trouble != nil:
		s.sentence(muted, "No suggestion: "+g.trouble.Error())
	case err != nil:
	case g.group != nil && g.group.Cap == model.Off:
		s.sentence(warn, "It has no cap, so a grant changes nothing.")
	case g.group != nil:
		s.sentence(good, fmt.Sprintf("Raises its cap %s from %s to %s.", capWindow(g.group.GroupKey), g.group.Cap, model.Sum(g.group.Cap, amounts.USD)))
	case len(p.command.Sessions) > 1:
		all := model.USD(amounts.USD.Dollars() * float64(len(p.command.Sessions)))
		if sentence := "Adds " + amounts.String() + " to each"; all > 0 {
			s.sentence(good, sentence+": "+all.String()+" in all.")
		} else {
			s.sentence(good, sentence+".")
		}
	case g.detail == nil:
		s.sentence(good, "Adds "+amounts.String()+".")
	default:
		a.sessionGrantEffect(p, amounts, s)
	}
}

func (a *app) sessionGrantEffect(p *prompt, amounts model.Amounts, s *sheet) {
	d, o := p.grant.detail, p.offer()
	if len(p.main.text) == 0 && d.Forecast.Next > 0 {
		o.steps = d.SuggestedSteps
	}
	sentence := "Adds " + amounts.String()
	if amounts.USD > 0 && d.Budget != model.Off {
		sentence += " (budget " + model.Sum(d.Budget, amounts.USD).String() + ")"
	}
	switch o.steps {
	case model.Off:
		s.sentence(good, sentence+".")
	case 0:
		s.sentence(warn, sentence+": too little for one more step.")
	default:
		s.sentence(good, sentence+": enough for about "+counted(int(o.steps), "more step")+".")
	}
	if o.first == "" {
		return
	}
	when := "would trip after " + counted(int(o.after), "step")
	if o.after == 0 {
		when = "would still block it"
	}
	s.sentence(warn, fmt.Sprintf("Its limit on %s %s. Tab also adds %s.", reasonWords(o.first), when, grantText(o.offer)))
}
