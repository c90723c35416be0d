// Package hooks turns a ramdisk's report into a node's properties, its ports and
// plugin_data. It does no I/O: the caller applies the result.
package hooks

import (
	"errors"
	"strings"

	"muster/internal/config"
	"muster/internal/hardware/inventory"
	"muster/internal/node"
	"muster/internal/platform/fault"
	"muster/internal/platform/jsondoc"
)

// Input is everything that hooks can read.
type Input struct {
	Report         *inventory.Report
	Node           node.Node
	Ports          []node.Port
	Previous       *inventory.Inventory // the last accepted inventory, or nil
	InService      bool                 // a running machine: ports may be added, but not changed or deleted
	AutoDiscovered bool                 // the node was enrolled for this report
	FromBMC        bool                 // the report was read from the BMC, which tells less than a ramdisk
}

// Output is the node and its ports after the hooks.
type Output struct {
	Node       node.Node
	Ports      []node.Port // the full set; new ones have no UUID
	PluginData jsondoc.Object
	Warnings   []string // the report's, then the hooks'
}

// Pipeline is a list of configured hooks. It is safe for concurrent use.
type Pipeline struct {
	settings   config.Processing
	preprocess []step // all run, and their failures are reported together
	main       []step // run until one fails
}

// New checks the list of hooks and the settings of those in it.
func New(settings config.Processing) (*Pipeline, error) {
	chosen, err := hooksNamed(settings.Hooks)
	if err != nil {
		return nil, err
	}
	p := &Pipeline{settings: settings}
	for _, h := range chosen {
		if h.configure != nil {
			h.step, err = h.configure(settings)
			if err != nil {
				return nil, err
			}
		}
		if h.preprocess {
			p.preprocess = append(p.preprocess, h.step)
		} else {
			p.main = append(p.main, h.step)
		}
	}
	return p, nil
}

// Run processes a report, leaving its input as it is. An error is the report's or
// the node's fault, and comes with an Output that holds the warnings and changes nothing.
func (p *Pipeline) Run(in Input) (Output, error) {
	s := newState(in, p.settings)
	err := p.process(s)
	warnings := append(append([]string{}, in.Report.Warnings...), s.warnings.List()...)
	if err != nil {
		s = newState(in, p.settings) // discard the changes made before the failure
	}
	if s.readOnly {
		s.node = in.Node.Clone()
	}
	return Output{Node: s.node, Ports: s.ports, PluginData: s.pluginData, Warnings: warnings}, fault.Invalid.Wrap(err)
}

func (p *Pipeline) process(s *state) error {
	if s.report.RawInventory == nil {
		if err := quoteRamdiskError(s); err != nil {
			return err
		}
		return errors.New("the report has no inventory; ipa-inspection-collectors must include default")
	}
	var failures []string
	for _, step := range p.preprocess {
		if err := step(s); err != nil {
			failures = append(failures, err.Error())
		}
	}
	if len(failures) > 0 {
		return errors.New(strings.Join(failures, "; "))
	}
	for _, step := range p.main {
		if err := step(s); err != nil {
			return err
		}
	}
	return nil
}
