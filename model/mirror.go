package model

// Mirror is a reader's copy of the guard's rows. The zero Mirror is empty and ready.
type Mirror struct {
	Cursor Cursor
	// A row keeps its address for as long as its session is retained.
	Rows   map[Key]*Summary
	Groups map[GroupKey]Group
	Fleet  Fleet
}

// Apply brings the mirror up to c.
func (m *Mirror) Apply(c *Changes) {
	if c.Reset || m.Rows == nil {
		m.Rows, m.Groups = make(map[Key]*Summary, len(c.Rows)), map[GroupKey]Group{}
	}
	for _, key := range c.Gone {
		delete(m.Rows, key)
	}
	for _, key := range c.GoneGroups {
		delete(m.Groups, key)
	}
	for i := range c.Rows {
		row := m.Rows[c.Rows[i].Key]
		if row == nil {
			row = new(Summary)
			m.Rows[c.Rows[i].Key] = row
		}
		*row = c.Rows[i]
	}
	for _, group := range c.Groups {
		m.Groups[group.GroupKey] = group
	}
	m.Cursor, m.Fleet = c.Cursor, c.Fleet
}
