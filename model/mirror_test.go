package model

import (
	"reflect"
	"testing"
)

func TestMirrorFollowsChanges(t *testing.T) {
	a, b, group := Key{"t", "a"}, Key{"t", "b"}, GroupKey{Tenant: "t"}
	var m Mirror
	m.Apply(&Changes{Rows: []Summary{{Key: a}, {Key: b}}, Groups: []Group{{GroupKey: group}}})
	row := m.Rows[a]
	m.Apply(&Changes{Cursor: Cursor{Version: 2}, Gone: []Key{b}, GoneGroups: []GroupKey{group}, Rows: []Summary{{Key: a, Steps: 3}}})
	if m.Rows[a] != row || row.Steps != 3 || len(m.Rows) != 1 || len(m.Groups) != 0 || m.Cursor.Version != 2 {
		t.Errorf("after a change: %+v", m)
	}
	if m.Apply(&Changes{Gone: []Key{a}, Rows: []Summary{{Key: a, Steps: 1}}}); m.Rows[a] == nil {
		t.Error("a session that was forgotten and came back is missing")
	}
	if m.Apply(&Changes{Reset: true, Rows: []Summary{{Key: b}}}); len(m.Rows) != 1 || m.Rows[b] == nil {
		t.Errorf("after a reset: %+v", m)
	}
}

func TestRollUpsCountLiveSessions(t *testing.T) {
	tenant, bot, idle := Group{GroupKey: GroupKey{Tenant: "t"}}, Group{GroupKey: GroupKey{"t", "bot"}}, Group{GroupKey: GroupKey{"t", "idle"}}
	var m Mirror
	m.Apply(&Changes{Groups: []Group{idle, tenant, bot}, Rows: []Summary{
		{Key: Key{"t", "a"}, Agent: "bot", State: Running, Burn: Dollar, ToolCalls: 6, RepeatFailures: 2, Growth: 100},
		{Key: Key{"t", "b"}, Agent: "bot", State: Paused, Reason: ReasonCost, Burn: Dollar, ToolCalls: 2, Growth: 300},
		{Key: Key{"t", "c"}, Agent: "idle", State: Done, ToolCalls: 50},
		{Key: Key{"u", "d"}, Agent: "bot", State: Running, ToolCalls: 50},
	}})
	want := RollUp{Group: bot, Live: 2, NeedPerson: 1, Burn: Dollar, ToolCalls: 4, RepeatFailures: 0.25, Growth: 200}
	if got := m.RollUps(true); !reflect.DeepEqual(got, []RollUp{want, {Group: idle}}) {
		t.Errorf("by agent: %+v", got)
	}
	if want.Group = tenant; !reflect.DeepEqual(m.RollUps(false), []RollUp{want}) {
		t.Errorf("by tenant: %+v", m.RollUps(false))
	}
}
