package cli

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"muster/api/client"
	"muster/internal/node/selection"
)

// fromStdin is the argument that stands for the names on standard input.
const fromStdin = "-"

// selects reports whether an argument stands for any number of nodes, and not for one.
func selects(arg string) bool { return arg == fromStdin || selection.IsGlob(arg) }

// withWhere gives a client command the flag --where. Its session then reads it.
func withWhere(cmd *cobra.Command) *cobra.Command {
	cmd.Flags().StringArray("where", nil, "only nodes with `KEY=VALUE` or KEY!=VALUE, such as rack=R1,R2; repeatable")
	return cmd
}

// withAll is withWhere for a command that acts on nodes, and so must be told which.
func withAll(cmd *cobra.Command) *cobra.Command {
	cmd.Flags().Bool("all", false, "every node that this can be done to")
	return withWhere(cmd)
}

// picked is how a command was told its nodes.
type picked struct {
	selection.Request
	all bool
	// bySelection says that --where, a glob or standard input chose them. Guards apply only then.
	bySelection bool
}

// pick reads a command's arguments, --where and --all.
func (s session) pick(args []string) (p picked, err error) {
	flags := s.cmd.Flags()
	p.all, _ = flags.GetBool("all") // A command may lack either flag.
	p.Where = arrayFlag(s.cmd, "where")
	p.bySelection = len(p.Where) > 0 || slices.ContainsFunc(args, selects)
	p.Nodes = slices.DeleteFunc(slices.Clone(args), func(arg string) bool { return arg == fromStdin })
	if slices.Contains(args, fromStdin) {
		names, err := readNames(s.cmd.InOrStdin())
		if err != nil {
			return p, err
		}
		p.Nodes = append(p.Nodes, names...)
	}
	_, err = selection.Parse(p.Request)
	return p, err
}

// arrayFlag keeps an empty value, which pflag's own getter drops.
func arrayFlag(cmd *cobra.Command, name string) []string {
	flag := cmd.Flags().Lookup(name)
	if flag == nil {
		return nil
	}
	return flag.Value.(pflag.SliceValue).GetSlice()
}

// mustPick is pick for a command that acts. It refuses to take no arguments for every node.
func (s session) mustPick(args []string) (picked, error) {
	p, err := s.pick(args)
	if err == nil && (p.all && len(args) > 0 || !p.all && p.Empty()) {
		err = errors.New("name one or more nodes, or select them; usage: " + s.cmd.UseLine())
	}
	return p, err
}

// readNames takes names with spaces or commas between them, and skips a comment that begins with #.
func readNames(in io.Reader) (names []string, err error) {
	text, err := io.ReadAll(transform.NewReader(in, unicode.BOMOverride(transform.Nop)))
	if err != nil {
		return nil, err
	}
	for line := range strings.Lines(string(text)) {
		line, _, _ = strings.Cut(line, "#")
		names = append(names, strings.Fields(strings.NewReplacer(",", " ", `"`, " ").Replace(line))...)
	}
	if names == nil {
		return nil, errors.New("standard input names no node")
	}
	return names, nil
}

// nodesOf returns the picked nodes, or all if nothing narrows them. Only a selection needs the newer route.
func (s session) nodesOf(p picked) ([]client.NodeSummary, error) {
	if p.bySelection {
		return s.api.Select(s.ctx, p.Request)
	}
	if len(p.Nodes) == 0 {
		return s.api.Nodes(s.ctx)
	}
	found := make([]client.NodeSummary, len(p.Nodes))
	errs := inParallel(len(p.Nodes), func(i int) (err error) {
		found[i], err = s.api.Node(s.ctx, p.Nodes[i])
		return err
	})
	return found, errors.Join(errs...)
}

func (p picked) errEmpty() error { return fmt.Errorf("no node matches the selection: %s", p.Request) }

// nodesToList is for a command that only reads. An empty selection is no error, and is noted.
func (s session) nodesToList(args []string) ([]client.NodeSummary, error) {
	p, err := s.pick(args)
	if err != nil {
		return nil, err
	}
	nodes, err := s.nodesOf(p)
	if err == nil && p.bySelection && len(nodes) == 0 {
		s.note("%s", p.errEmpty())
	}
	return nodes, err
}

// nodesToActOn returns each node once, and at least one.
func (s session) nodesToActOn(args []string) ([]client.NodeSummary, picked, error) {
	p, err := s.mustPick(args)
	if err != nil {
		return nil, p, err
	}
	slices.Sort(p.Nodes)
	p.Nodes = slices.Compact(p.Nodes)
	nodes, err := s.nodesOf(p)
	switch {
	case err != nil || len(nodes) > 0:
		return nodes, p, err
	case p.bySelection:
		return nil, p, p.errEmpty()
	}
	return nil, p, errNoNodes
}

var errNoNodes = errors.New("there is no node to do this to; `muster node list` shows them, and `muster node add` enrols one")

// isSelected returns a test of a node's UUID, for a command that narrows an answer about the whole fleet.
func (s session) isSelected(args []string) (func(uuid string) bool, error) {
	if len(args) == 0 && !s.cmd.Flags().Changed("where") {
		return func(string) bool { return true }, nil
	}
	nodes, err := s.nodesToList(args)
	selected := make(map[string]bool, len(nodes))
	for _, n := range nodes {
		selected[n.UUID] = true
	}
	return func(uuid string) bool { return selected[uuid] }, err
}

func labelsOf(nodes []client.NodeSummary) []string {
	return describe(nodes, client.NodeSummary.Label)
}
