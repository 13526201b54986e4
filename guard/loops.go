package guard

import (
	"cmp"
	"slices"

	"github.com/reins-guard/reins/model"
)

// level is how near a loop breaker is to tripping.
type level int

const (
	calm level = iota
	warning
	tripped
)

// round is what one event added to a session.
type round struct {
	// NewStep is false for results, or a first text, that arrive after their step.
	NewStep bool
	Step    int
	Time    model.Time
	// Cost and Usage are the step's; Spent is the session's own total.
	Cost, Spent model.Money
	Usage       model.Usage
	Progress    *float64

	Text      string
	TextPrint textPrint
	// Tools are the calls judged now, each exactly once, and Prints their digests.
	Tools  []*model.Tool
	Prints []toolPrint
	// Pending is the number of the step's calls whose results are still to come.
	Pending int
}

// loops is the evidence of every loop breaker for one session. The zero value is ready.
type loops struct {
	Identical streaks      `cbor:"1,keyasint,omitempty"`
	Failures  streaks      `cbor:"2,keyasint,omitempty"`
	Similar   similarRun   `cbor:"3,keyasint,omitzero"`
	Marginal  marginalRule `cbor:"4,keyasint,omitzero"`
	Stall     stalledSpend `cbor:"5,keyasint,omitzero"`
	Detector  detector     `cbor:"6,keyasint,omitzero"`
}

// observe takes in one round and returns a Mark for each of its tools. It does not
// depend on the policy, so a restart or a reload sees the same evidence.
func (l *loops) observe(r *round) []model.Mark {
	l.Marginal.observe(r)
	l.Stall.observe(r)
	marks := make([]model.Mark, len(r.Prints))
	for i := range r.Prints {
		marks[i] = l.Detector.observe(&r.Prints[i])
	}
	if len(r.Prints) > 0 {
		l.Identical.countIdentical(r.Prints)
		l.Failures.countFailures(r.Prints)
		l.Similar.observe(r.Prints)
	}
	return marks
}

// judge returns the gravest finding; among equals, that of the most specific rule.
func (l *loops) judge(rules *model.LoopRules) (trip model.Trip, worst level) {
	weigh := func(t model.Trip, at level) {
		if at > worst {
			trip, worst = t, at
		}
	}
	weigh(l.Failures.judgeFailures(rules.ToolFailures))
	weigh(l.Identical.judgeIdentical(rules.IdenticalCalls))
	weigh(l.Similar.judge(rules.SimilarResults))
	weigh(l.Marginal.judge(rules.MarginalValue))
	weigh(l.Detector.judge(rules.Stagnation))
	weigh(l.Stall.judge(rules.StalledSpend))
	return trip, worst
}

// score is the detector's score as a share of the score that trips.
func (l *loops) score(rules *model.LoopRules) float64 {
	if rules.Stagnation == model.Off || rules.Stagnation <= 0 {
		return 0
	}
	return l.Detector.Score / float64(rules.Stagnation)
}

// blind has a sentence for each rule in force that the session's events cannot feed.
func (l *loops) blind(rules *model.LoopRules) []string {
	var notes []string
	if !l.Stall.Reported && (rules.MarginalValue || rules.StalledSpend != model.Off) {
		notes = append(notes, "The agent reports no progress, so the rules that weigh money against progress cannot trip.")
	}
	return notes
}

// runLevel grades a run against the length that trips. The last one before it warns.
func runLevel(run int, limit model.Count) level {
	switch {
	case run > 0 && model.Count(run) >= limit:
		return tripped
	case run > 1 && model.Count(run) == limit-1:
		return warning
	}
	return calm
}

// streak is a run of calls that share a key.
type streak struct {
	_     struct{} `cbor:",toarray"`
	Key   uint64
	Run   int
	Tool  string
	Quote string
}

// streaks holds the few runs that are alive.
type streaks []streak

const maxStreaks = 8

func (s streaks) find(key uint64) int {
	return slices.IndexFunc(s, func(k streak) bool { return k.Key == key })
}

func (s streaks) longest() streak {
	if len(s) == 0 {
		return streak{}
	}
	return slices.MaxFunc(s, func(a, b streak) int { return cmp.Compare(a.Run, b.Run) })
}

// extend adds one to the run of key. A new run pushes out the shortest when there is no room.
func (s *streaks) extend(key uint64, p *toolPrint) {
	at := s.find(key)
	if at < 0 {
		if len(*s) == maxStreaks {
			shortest := s.find(slices.MinFunc(*s, func(a, b streak) int { return cmp.Compare(a.Run, b.Run) }).Key)
			*s = slices.Delete(*s, shortest, shortest+1)
		}
		at, *s = len(*s), append(*s, streak{Key: key, Tool: p.Tool})
	}
	(*s)[at].Run++
	(*s)[at].Quote = p.Quote
}
