package model

// Census counts the rows of a mirror.
type Census struct {
	States map[State]int `json:"sessions"`
	// NeedPerson counts sessions, and Approvals tool calls.
	NeedPerson int `json:"need_person"`
	Approvals  int `json:"approvals"`
}

// Census has an entry for every state, even one that no session is in.
func (m *Mirror) Census() Census {
	c := Census{States: map[State]int{}}
	for _, state := range States() {
		c.States[state] = 0
	}
	for _, row := range m.Rows {
		c.States[row.State]++
		c.Approvals += row.Approvals
		if row.NeedsPerson() {
			c.NeedPerson++
		}
	}
	return c
}
