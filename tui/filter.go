package tui

import "strings"

// filter is what the operator typed after the slash. A row must match every term.
type filter []term

// term is text to find in one field, or in any.
type term struct {
	field, text string
	not         bool
}

func parseFilter(text string) filter {
	var f filter
	for word := range strings.FieldsSeq(strings.ToLower(text)) {
		var t term
		t.text, t.not = strings.CutPrefix(word, "!")
		switch field, rest, found := strings.Cut(t.text, ":"); field {
		case "agent", "tenant", "state", "reason":
			if found {
				t.field, t.text = field, rest
			}
		}
		if t.text != "" {
			f = append(f, t)
		}
	}
	return f
}

// matches tests a row, given its fields by name; the name "" stands for all its text.
func (f filter) matches(field func(name string) string) bool {
	for _, t := range f {
		if strings.Contains(strings.ToLower(field(t.field)), t.text) == t.not {
			return false
		}
	}
	return true
}

// matchesSession is matches, made quick enough to run over every session at each key.
func (f filter) matchesSession(e *entry) bool {
	for _, t := range f {
		if t.inSession(e) == t.not {
			return false
		}
	}
	return true
}

func (t term) inSession(e *entry) bool {
	switch t.field {
	case "agent":
		return strings.Contains(strings.ToLower(e.Agent), t.text)
	case "tenant":
		return strings.Contains(strings.ToLower(e.Tenant), t.text)
	case "state":
		return strings.Contains(string(e.State), t.text)
	case "reason":
		return strings.Contains(string(e.Reason), t.text)
	}
	return strings.Contains(e.searchText(), t.text) || strings.Contains(string(e.State), t.text) ||
		strings.Contains(string(e.Reason), t.text)
}

func (e *entry) searchText() string {
	if e.search == "" {
		e.search = strings.ToLower(e.Tenant + "/" + e.Session + " " + e.Agent + " " + e.Model + " " + e.Task)
	}
	return e.search
}

// fields serves matches for a row that is not a session.
func fields(tenant, agent string, rest ...string) func(string) string {
	return func(name string) string {
		switch name {
		case "tenant":
			return tenant
		case "agent":
			return agent
		}
		return tenant + " " + agent + " " + strings.Join(rest, " ")
	}
}
