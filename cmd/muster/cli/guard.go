package cli

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"muster/api/client"
)

// withGuard gives a client command that reboots or deletes the flags --yes and --dry-run.
func withGuard(cmd *cobra.Command) *cobra.Command {
	cmd.Flags().BoolP("yes", "y", false, "do not ask before acting on a selection")
	cmd.Flags().Bool("dry-run", false, "show which nodes this would act on, and do nothing")
	return cmd
}

// preview says which nodes a command is about to act on. It is the output of --dry-run.
type preview struct {
	Action  string    `json:"action"` // such as "reboot and inspect"
	Count   int       `json:"count"`
	Nodes   []string  `json:"nodes"`
	LeftOut []leftOut `json:"left_out"`
}

type leftOut struct {
	Node   string `json:"node"`
	Reason string `json:"reason"`
}

func newPreview(action string) preview {
	return preview{Action: action, Nodes: []string{}, LeftOut: []leftOut{}}
}

// add notes a node, which is left out if there is a reason. It reports whether the node is in.
func (p *preview) add(label, reason string) bool {
	if reason != "" {
		p.LeftOut = append(p.LeftOut, leftOut{Node: label, Reason: reason})
		return false
	}
	p.Count++
	p.Nodes = append(p.Nodes, label)
	return true
}

// action is what a command does to each node.
type action struct {
	verb string
	// harmless says that it neither reboots, switches nor deletes, so that nobody is asked.
	harmless bool
	// whyNot says why a selection leaves a node out, or is "". It may be nil.
	whyNot func(client.NodeSummary) string
}

// guard returns the nodes to act on. There are none, and no error, after a dry run.
// Nodes that were named one by one are neither left out nor asked about.
func (s session) guard(a action, nodes []client.NodeSummary, p picked) (kept []client.NodeSummary, err error) {
	shown := newPreview(a.verb)
	for _, n := range nodes {
		reason := ""
		if p.bySelection && a.whyNot != nil {
			reason = a.whyNot(n)
		}
		if shown.add(n.Label(), reason) {
			kept = append(kept, n)
		}
	}
	goOn, err := s.confirm(shown, p.bySelection && !a.harmless)
	if !goOn {
		return nil, err
	}
	return kept, nil
}

// confirm shows a preview, asks if it must, and reports whether to go on.
func (s session) confirm(p preview, mustAsk bool) (bool, error) {
	if dryRun, _ := s.cmd.Flags().GetBool("dry-run"); dryRun {
		return false, s.print(p, func() error {
			p.print(s.output, "Would", len(p.Nodes)+len(p.LeftOut))
			return nil
		})
	}
	const namesShown = 100
	stderr := output{out: s.cmd.ErrOrStderr()}
	if mustAsk || len(p.LeftOut) > 0 {
		p.print(stderr, "About to", namesShown)
	}
	if p.Count == 0 {
		return false, errors.New("every node of the selection is left out")
	}
	if yes, _ := s.cmd.Flags().GetBool("yes"); yes || !mustAsk {
		return true, nil
	}
	err := s.ask()
	return err == nil, err
}

func (p preview) print(o output, lead string, namesShown int) {
	o.line("%s %s %s: %s", lead, p.Action, countOfNodes(p.Count), someOf(p.Nodes, namesShown))
	var nodes byReason
	for _, left := range p.LeftOut {
		nodes.add(left.Reason, left.Node)
	}
	for _, group := range nodes {
		o.line("Leaving out %s (%s): %s", countOfNodes(len(group.names)), group.reason, someOf(group.names, namesShown))
	}
}

func countOfNodes(count int) string {
	if count == 1 {
		return "1 node"
	}
	return fmt.Sprintf("%d nodes", count)
}

func someOf(names []string, limit int) string {
	if len(names) <= limit {
		return firstOf(names, limit)
	}
	return firstOf(names, limit) + ", which --dry-run lists"
}

func (s session) ask() error {
	terminal := s.terminal()
	if terminal == nil {
		return errors.New("there is no terminal to ask on, so nothing was done; give --yes to go on")
	}
	defer terminal.Close()
	fmt.Fprint(s.cmd.ErrOrStderr(), "Go on? [y/N] ")
	answers := make(chan string, 1)
	go func() {
		line, _ := bufio.NewReader(terminal).ReadString('\n') // No answer is a no.
		answers <- strings.ToLower(strings.TrimSpace(line))
	}()
	select {
	case <-s.ctx.Done():
	case answer := <-answers:
		if answer == "y" || answer == "yes" {
			return nil
		}
	}
	return errors.New("nothing was done")
}

// terminal is standard input. If that held the names, it is the terminal that shows the question. It is nil if there is none.
func (s session) terminal() io.ReadCloser {
	if !slices.Contains(s.cmd.Flags().Args(), fromStdin) && term.IsTerminal(int(os.Stdin.Fd())) {
		return io.NopCloser(os.Stdin)
	}
	if !slices.Contains(s.cmd.Flags().Args(), fromStdin) || !term.IsTerminal(int(os.Stderr.Fd())) {
		return nil
	}
	terminal, err := os.Open("/dev/tty")
	if err != nil {
		return nil
	}
	return terminal
}

// identsToActOn is nodesToActOn and guard for a command that goes on past a node that does not exist.
// It passes plain names on as they are.
func (s session) identsToActOn(args []string, a action) ([]string, error) {
	isPlain := len(args) > 0 && !slices.ContainsFunc(args, selects)
	if isPlain && !slices.ContainsFunc([]string{"where", "all", "dry-run"}, s.cmd.Flags().Changed) {
		return args, nil
	}
	nodes, p, err := s.nodesToActOn(args)
	if err != nil {
		return nil, err
	}
	p.bySelection = p.bySelection || p.all
	nodes, err = s.guard(a, nodes, p)
	return labelsOf(nodes), err
}
