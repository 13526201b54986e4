package tui

import (
	"context"
	"time"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/colorprofile"
	"github.com/charmbracelet/x/ansi"

	"github.com/reins-guard/reins/model"
	"github.com/reins-guard/reins/themes"
)

// tab is one of the numbered views.
type tab int

const (
	sessionsTab tab = iota
	agentsTab
	tenantsTab
	approvalsTab
	historyTab
	auditTab
	tabCount
)

func (t tab) String() string {
	return [...]string{"Sessions", "Agents", "Tenants", "Approvals", "History", "Audit"}[t]
}

// app is the root model. Its state changes only in Update; I/O runs in commands, which answer with a reply.
type app struct {
	ctx     context.Context
	source  Source
	options Options
	// clock paces the screen. Every time that is shown is the guard's instead.
	clock func() time.Time

	addresses Addresses
	fleet     *fleet
	feed      feed
	watch     watch
	burner    *entry

	tab               tab
	sessions, history sessionTable
	agents, tenants   groupTable
	approvals         approvalQueue
	audit             auditLog
	filters           [tabCount]field
	// filtering is set while keys go to the tab's filter.
	filtering bool
	pace      pace

	// These lie over the tab, each over the one before.
	page   *sessionPage
	reader *reader
	prompt *prompt

	keys    []binding
	strayed time.Time
	pending []*action
	notice  notice

	canvas
	terminal themes.Terminal
	inks     inks
	size     tea.WindowSizeMsg
	zones    []zone
	frame    string
	// dirty is set when the frame is out of date.
	dirty bool
}

// reply is the outcome of I/O, run in Update. It sets dirty if it changes what is shown.
type reply func() tea.Cmd

func newApp(ctx context.Context, source Source, options Options) *app {
	if options.Locate == nil {
		options.Locate = func() Addresses { return Addresses{} }
	}
	a := &app{ctx: ctx, source: source, options: options, clock: time.Now, fleet: newFleet(), keys: keyMap(options.ReadOnly)}
	a.sessions = newSessionTable(liveShelf, byUrgency, byBurn, bySpend, byBudget, byTimeLeft, byContext, byGrowth, byLatest, byName)
	a.history = newSessionTable(endedShelf, byLatest, bySpend, bySteps, byName)
	a.agents, a.tenants = newGroupTable(true), newGroupTable(false)
	a.approvals.keyOf = func(p model.Approval) string { return p.ID }
	a.audit.keyOf = func(e *model.AuditEntry) uint64 { return e.Seq }
	a.addresses, a.terminal.Colours = options.Locate(), 256
	a.recolour()
	return a
}

// Init draws first, and adapts once the terminal has said what its background is.
func (a *app) Init() tea.Cmd { return tea.Batch(a.poll(), tea.RequestBackgroundColor) }

func (a *app) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	cmd := a.route(msg)
	cmd = tea.Batch(cmd, a.follow())
	if a.dirty {
		a.draw()
	}
	return a, cmd
}

func (a *app) route(msg tea.Msg) (cmd tea.Cmd) {
	switch msg := msg.(type) {
	case reply:
		return msg()
	case tea.KeyPressMsg:
		a.touch()
		cmd = a.press(msg)
	case tea.PasteMsg:
		a.paste(msg.Content)
	case tea.MouseClickMsg:
		a.touch()
		cmd = a.click(msg.Mouse())
	case tea.MouseWheelMsg:
		a.touch()
		a.wheel(msg.Mouse())
	case tea.WindowSizeMsg:
		a.size = msg
	case tea.BackgroundColorMsg:
		a.terminal.Light = !msg.IsDark()
		a.recolour()
	case tea.ColorProfileMsg:
		a.terminal.Colours = colours(msg.Profile)
		a.recolour()
	case tea.ModeReportMsg:
		// The renderer changes its measure on the same report.
		if msg.Mode == ansi.ModeUnicodeCore && (msg.Value.IsSet() || msg.Value == ansi.ModeReset) {
			a.method = ansi.GraphemeWidth
		}
	default:
		return nil
	}
	a.dirty = true
	return cmd
}

func colours(profile colorprofile.Profile) int {
	switch profile {
	case colorprofile.TrueColor:
		return themes.TrueColour
	case colorprofile.ANSI256:
		return 256
	case colorprofile.ANSI:
		return 16
	}
	return 0
}

func (a *app) recolour() { a.inks = inks{palette: a.options.Theme.Palette(a.terminal)} }

func (a *app) View() tea.View {
	return tea.View{Content: a.frame, AltScreen: true, MouseMode: tea.MouseModeCellMotion}
}

// patience bounds a read from the guard.
const patience = 3 * time.Second

// fetch runs get off the UI goroutine, and then got on it.
func fetch[T any](a *app, limit time.Duration, get func(context.Context) (T, error), got func(T, error) tea.Cmd) tea.Cmd {
	return func() tea.Msg {
		ctx, cancel := context.WithTimeout(a.ctx, limit)
		defer cancel()
		value, err := get(ctx)
		return reply(func() tea.Cmd { return got(value, err) })
	}
}

// follow fetches whatever is on screen and out of date.
func (a *app) follow() tea.Cmd {
	a.watch.aim(a.focus())
	if !a.feed.live() {
		return nil
	}
	return tea.Batch(a.followSession(), a.followApprovals(), a.followAudit())
}

// sessionTable is the tab's table, if it lists sessions.
func (a *app) sessionTable() *sessionTable {
	switch a.tab {
	case sessionsTab:
		return &a.sessions
	case historyTab:
		return &a.history
	}
	return nil
}

// groupTable is the tab's table, if it lists agents or tenants.
func (a *app) groupTable() *groupTable {
	switch a.tab {
	case agentsTab:
		return &a.agents
	case tenantsTab:
		return &a.tenants
	}
	return nil
}

// focus is the session that the screen is about, if any.
func (a *app) focus() *entry {
	switch {
	case a.page != nil:
		return a.page.entry
	case a.sessionTable() != nil:
		e, _ := a.sessionTable().selected()
		return e
	case a.tab == approvalsTab:
		if approval, ok := a.approvals.selected(); ok {
			return a.fleet.entries[approval.Key]
		}
	}
	return nil
}
