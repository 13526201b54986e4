package guard

import (
	"slices"

	"github.com/reins-guard/reins/model"
)

// news is what a call or a text brought, from the most to the least. A step is as good as its best call.
type news uint8

const (
	newResult   news = iota // unseen lines
	newAction               // a change, or the next item of a batch, with a familiar answer
	newText                 // unseen words, in a step without tools
	littleNew               // a new call, whose result is mostly seen lines
	littleMoved             // a known call, whose result changed a little
	newError                // an error not seen before
	knownResult             // a known call and a known result, but never together
	noNews                  // no evidence either way

	rephrased // new words in the arguments, and a known result
	reworded  // known words rearranged, and a known result
	reasked   // the same, where the result says something
	rechecked // a known call and result, after a change
	revisited // the same, after progress that changed nothing
	cycled    // the same, with no progress since
	nearCycle // the same, but for a number
	pressed   // the previous call again, with a bare acknowledgement or no result
	repeated  // the previous call and result again

	likeError     // new arguments, and a known error but for its echo of them and its numbers
	sameError     // new arguments, and a known error
	nearError     // a known call fails as before but for a number, with no progress since
	survivedError // a known call fails as before, after a change
	revisitError  // the same, after progress that changed nothing
	cycledError   // the same, with no progress since
	repeatedError // the previous call fails again in the same way

	rewordedText // known words rearranged
	repeatedText // a known text
)

func (n news) progress() bool  { return n <= newAction }
func (n news) stale() bool     { return n >= knownResult }
func (n news) oldError() bool  { return n >= likeError && n <= repeatedError }
func (n news) sameAgain() bool { return n >= rechecked && n <= repeated }

// Sizes in words.
const (
	bareWords  = 4  // a result that only acknowledges: "ok", "File written."
	briefWords = 16 // a result too short to be what a long argument was after
	fullWords  = 8  // a result that says something
	longWords  = 24 // a result that is no acknowledgement
)

// sighting is a call, and how it compares with those before its step.
type sighting struct {
	toolPrint
	News news
	// Changes is set when the call seems to have changed something.
	Changes bool
	// Repeats counts recent calls with the same arguments. Survived counts those that failed
	// in this way since the call last succeeded, this one included.
	Repeats, Survived int
	// Asked is the start of the arguments, for a call that may be quoted as evidence.
	Asked string
}

// pastCall is what is remembered of a call.
type pastCall struct {
	_                 struct{} `cbor:",toarray"`
	Act, Result, Form uint32
	Name              uint16
	// Length counts the words of the arguments.
	Length uint8
	Failed bool
}

func pastCallOf(p *toolPrint) pastCall {
	return pastCall{
		Act: uint32(p.Act), Result: uint32(p.Result), Form: uint32(p.Form),
		Name: uint16(p.Name), Length: uint8(min(p.Length, 255)), Failed: p.troubled(),
	}
}

// memory is what a session has met: its latest calls in order, and far more of them as a set.
type memory struct {
	_      struct{} `cbor:",toarray"`
	Recent []pastCall
	Seen   seenSet
	// How many of the latest calls belong to the previous step, and came after the last progress and the last change.
	Previous, SinceProgress, SinceChange int
}

const recentCalls = 96

// precedent is how far back, in calls, the like of a call was made; never is further than any.
type precedent struct {
	same, near        int
	repeats, survived int
	// sibling is the same tool's latest call.
	sibling *pastCall
}

const never = 1 << 30

func (m *memory) precedent(now pastCall) precedent {
	found, succeeded := precedent{same: never, near: never}, false
	for i := len(m.Recent) - 1; i >= 0; i-- {
		past, back := &m.Recent[i], len(m.Recent)-i
		if found.sibling == nil && past.Name == now.Name {
			found.sibling = past
		}
		if past.Act != now.Act {
			continue
		}
		found.repeats++
		succeeded = succeeded || !past.Failed
		if past.Form == now.Form {
			found.near = min(found.near, back)
		}
		if past.Result == now.Result {
			if found.same = min(found.same, back); !succeeded {
				found.survived++
			}
		}
	}
	return found
}

// sight compares a call with the memory, which it leaves unchanged.
func (m *memory) sight(p *toolPrint, t *model.Tool) sighting {
	now := pastCallOf(p)
	before := m.precedent(now)
	if before.same == never && len(m.Recent) == recentCalls && m.Seen.has(p.Topic+p.Gist) && m.Seen.has(p.Act+p.Result) {
		before.same = recentCalls + 1
	}
	s := sighting{toolPrint: *p, Repeats: before.repeats}
	if before.same == never {
		s.News = m.firstNews(p, now, before)
	} else {
		s.News = m.repeatNews(p, before.same)
	}
	s.Changes = s.News == newAction || s.News < newError && p.writes()
	if s.News.oldError() && p.Size > 0 {
		s.Survived = before.survived + 1
	}
	if s.Repeats > 0 {
		s.Asked = excerpt(t.Args)
	}
	if s.Quote == "" && (s.News.stale() || s.Repeats > 0) {
		s.Quote = excerpt(t.Result)
	}
	return s
}

// repeatNews grades a call that gave the same result back calls ago.
func (m *memory) repeatNews(p *toolPrint, back int) news {
	switch troubled := p.troubled(); {
	case troubled && back <= m.Previous:
		return repeatedError
	case troubled && back <= m.SinceProgress:
		return cycledError
	case troubled && back <= m.SinceChange:
		return revisitError
	case troubled:
		return survivedError
	case back <= m.Previous && p.Size < bareWords:
		return pressed
	case back <= m.Previous:
		return repeated
	case back <= m.SinceProgress:
		return cycled
	case back <= m.SinceChange:
		return revisited
	}
	return rechecked
}

// firstNews grades a call that has not given this result before.
func (m *memory) firstNews(p *toolPrint, now pastCall, before precedent) news {
	newLines, newWords := m.Seen.unseen(seenLine, p.Lines), m.Seen.unseen(seenArgument, p.Words)
	known := newLines == 0 || m.Seen.has(p.Name+p.Gist)
	mostlyKnown := known || 3*newLines < len(p.Lines)
	// A batch fills one template with item after item; a rewording has no template.
	template := before.sibling != nil && before.sibling.Length == now.Length
	nextItem := before.repeats == 0 && newWords > 0 && (template || p.Size < bareWords)
	newWork := before.repeats == 0 && p.writes()

	switch {
	case p.Failed || p.troubled() && !nextItem && !newWork:
		return m.errorNews(p, known, newWork && newWords >= 3, before)
	case !mostlyKnown:
		return newResult
	case before.near <= m.SinceProgress && before.near > m.Previous && newLines == 1:
		return nearCycle
	case before.repeats > 0 && known:
		return knownResult
	case before.repeats > 0:
		return littleMoved
	case known && !newWork && m.askedInVain(p):
		return reasked
	case known && !newWork && p.foundNothing() && newWords > 0:
		return rephrased
	case nextItem || newWork || newWords >= 3 && p.Size < briefWords:
		return newAction
	case !known:
		return littleNew
	case template && p.Size < fullWords && !p.foundNothing():
		return noNews // a batch over known items
	case newWords > 0 || !m.gave(now.Result):
		return rephrased
	case p.Size >= fullWords:
		return reasked
	}
	return reworded
}

// askedInVain reports whether a known result is too long to be an acknowledgement, or is what
// another page of the same query gave.
func (m *memory) askedInVain(p *toolPrint) bool {
	exact := p.Size >= fullWords && m.gave(uint32(p.Result))
	return exact && p.Size >= longWords || (exact || p.Cues&cueEmpty != 0) && m.Seen.has(p.Topic+p.Gist)
}

func (m *memory) errorNews(p *toolPrint, known, newWork bool, before precedent) news {
	switch {
	case before.near <= m.SinceProgress:
		return nearError
	case p.Size > 0 && !newWork && m.gave(uint32(p.Result)):
		return sameError
	case known || m.Seen.has(p.Name+p.Form):
		return likeError
	}
	return newError
}

// gave reports whether any recent call had this result.
func (m *memory) gave(result uint32) bool {
	return slices.ContainsFunc(m.Recent, func(c pastCall) bool { return c.Result == result })
}

// remember takes in the calls of one step.
func (m *memory) remember(calls []sighting, progress bool) {
	if extra := len(m.Recent) + len(calls) - recentCalls; extra > 0 {
		m.Recent = slices.Delete(m.Recent, 0, extra)
	}
	if need := len(m.Recent) + len(calls); need > cap(m.Recent) {
		m.Recent = append(make([]pastCall, 0, min(need+15, recentCalls)), m.Recent...)
	}
	changed := false
	for i := range calls {
		c := &calls[i]
		m.Recent, changed = append(m.Recent, pastCallOf(&c.toolPrint)), changed || c.Changes
		m.Seen.addAll(seenLine, c.Lines)
		m.Seen.addAll(seenArgument, c.Words)
		m.Seen.add(c.Topic + c.Gist)
		m.Seen.add(c.Act + c.Result)
		if m.Seen.add(c.Name + c.Gist); c.troubled() {
			m.Seen.add(c.Name + c.Form)
		}
	}
	m.Previous = len(calls)
	m.SinceProgress, m.SinceChange = m.SinceProgress+len(calls), m.SinceChange+len(calls)
	if progress {
		m.SinceProgress = 0
	}
	if changed {
		m.SinceChange = 0
	}
}
