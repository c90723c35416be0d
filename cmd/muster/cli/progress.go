package cli

import (
	"fmt"
	"os"
	"strings"
	"time"

	"golang.org/x/term"

	"muster/api/native"
	"muster/internal/run"
)

// progress shows runs as they go: redrawn in place on a terminal, and otherwise a line for each change.
type progress struct {
	output
	terminal *os.File // nil if there is none
	began    time.Time
	seen     map[string]string // node → the state last printed
	drawn    int               // lines to erase
}

func newProgress(o output) *progress {
	if o.format == "json" {
		o.out = os.Stderr // standard output holds only the result
	}
	p := &progress{output: o, began: time.Now(), seen: map[string]string{}}
	if file, ok := o.out.(*os.File); ok && term.IsTerminal(int(file.Fd())) && os.Getenv("TERM") != "dumb" {
		p.terminal = file
	}
	return p
}

func (p *progress) show(nodes []native.NodeSummary, unreachable bool) {
	if p.terminal != nil {
		p.redraw(nodes, unreachable)
		return
	}
	for _, n := range nodes {
		if state := stateOf(n); n.Inspection != nil && p.seen[n.UUID] != state {
			p.seen[n.UUID] = state
			p.line("%s", strings.TrimSuffix(fmt.Sprintf("%s: %s: %s", n.Label(), state, errorOf(n)), ": "))
		}
	}
}

func (p *progress) redraw(nodes []native.NodeSummary, unreachable bool) {
	width, height, err := term.GetSize(int(p.terminal.Fd()))
	if err != nil || width < 2 {
		width, height = 80, 24
	}
	counts := map[string]int{}
	var lines []string
	for _, n := range nodes {
		counts[stateOf(n)]++
		if isUnderWay(n.Inspection) && len(lines) < min(20, height-3) {
			lines = append(lines, fmt.Sprintf("  %-24s %s", n.Label(), stateOf(n)))
		}
	}
	summary := fmt.Sprintf("%d/%d done in %s", counts[string(run.Finished)]+counts[string(run.Errored)], len(nodes), time.Since(p.began).Round(time.Second))
	for _, state := range run.States {
		if count := counts[string(state)]; count > 0 {
			summary += fmt.Sprintf(", %d %s", count, state)
		}
	}
	if unreachable {
		summary += "; the service does not answer"
	}
	p.erase()
	for _, line := range append(lines, summary) {
		p.line("%.*s", width-1, line) // a wrapped line would not be erased
		p.drawn++
	}
}

func (p *progress) erase() {
	if p.drawn > 0 {
		// Line by line: tmux takes an erase from the top corner for a clear, and keeps the frame in its history.
		fmt.Fprint(p.terminal, strings.Repeat("\x1b[A\x1b[2K", p.drawn))
		p.drawn = 0
	}
}

func (p *progress) end() {
	if p.erase(); p.terminal == nil {
		p.line("")
	}
}
