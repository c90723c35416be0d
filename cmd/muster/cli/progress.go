package cli

import (
	"fmt"
	"os"
	"strings"
	"time"

	"golang.org/x/term"

	"muster/api/client"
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
	file, isFile := o.out.(*os.File)
	if isFile && canRedraw(file) {
		p.terminal = file
	}
	return p
}

func canRedraw(file *os.File) bool {
	return term.IsTerminal(int(file.Fd())) && os.Getenv("TERM") != "dumb"
}

func (p *progress) show(nodes []client.NodeSummary, unreachable bool) {
	if p.terminal != nil {
		p.redraw(nodes, unreachable)
		return
	}
	for _, n := range nodes {
		if isQueued(n) {
			continue
		}
		state := stateOf(n)
		if n.Inspection.Progress != nil {
			state += ": " + n.Inspection.Progress.Test + " test"
		}
		if p.seen[n.UUID] == state {
			continue
		}
		p.seen[n.UUID] = state
		text := fmt.Sprintf("%s: %s: %s", n.Label(), state, errorOf(n))
		p.line("%s", strings.TrimSuffix(text, ": "))
	}
}

func (p *progress) redraw(nodes []client.NodeSummary, unreachable bool) {
	counts := map[string]int{}
	var lines []string
	for _, n := range nodes {
		counts[stateOf(n)]++
		if isUnderWay(n) {
			lines = append(lines, fmt.Sprintf("  %-24s %s", n.Label(), joined(stateOf(n), progressOf(n))))
		}
	}
	done := counts[string(run.Finished)] + counts[string(run.Errored)]
	elapsed := time.Since(p.began).Round(time.Second)
	summary := fmt.Sprintf("%d/%d done in %s", done, len(nodes), elapsed)
	for _, state := range run.States {
		if count := counts[string(state)]; count > 0 {
			summary += fmt.Sprintf(", %d %s", count, state)
		}
	}
	if unreachable {
		summary += "; the service does not answer"
	}
	p.draw(append(lines, summary))
}

// draw replaces what it drew before. The last line is shown even if there is no room for all.
func (p *progress) draw(lines []string) {
	width, height, err := term.GetSize(int(p.terminal.Fd()))
	sizeIsKnown := err == nil && width >= 2
	if !sizeIsKnown {
		width = 80
		height = 24
	}
	last := len(lines) - 1
	room := min(20, max(height-3, 0), last)
	p.erase()
	for _, line := range append(lines[:room:room], lines[last]) {
		p.line("%.*s", width-1, line) // a wrapped line would not be erased
		p.drawn++
	}
}

func (p *progress) erase() {
	if p.drawn > 0 {
		// Erase line by line. tmux treats one erase from the top corner as clearing
		// the screen, and would keep every old frame in its scrollback.
		const upAndEraseLine = "\x1b[A\x1b[2K"
		fmt.Fprint(p.terminal, strings.Repeat(upAndEraseLine, p.drawn))
		p.drawn = 0
	}
}

func (p *progress) end() {
	p.erase()
	if p.terminal == nil {
		p.line("")
	}
}
