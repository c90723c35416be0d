package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"muster/api/client"
	"muster/internal/node"
)

// stateChange is a change of power or a provision verb. The service accepts it first, and makes it afterwards.
type stateChange struct {
	verb    string // for the question, such as "power off"
	target  string
	result  string // such as "power off" or "manageable"
	request func(ctx context.Context, ident string, request client.StateRequest) error
	// isNeedless reports whether a node needs no request.
	isNeedless func(client.NodeSummary) bool
	// hasEnded reports whether the change is over, and gives its failure.
	hasEnded func(client.NodeStates) (bool, error)
}

// withStateFlags gives a command that calls changeStates its flags.
func withStateFlags(cmd *cobra.Command) *cobra.Command {
	cmd.Flags().Bool("wait", false, "wait until it is done, and exit with 1 if it fails for any node")
	return withGuard(withWhere(cmd))
}

func (s session) changeStates(args []string, change stateChange) error {
	nodes, p, err := s.nodesToActOn(args)
	if err != nil {
		return err
	}
	nodes, err = s.guard(action{verb: change.verb, whyNot: whyNotSwitched}, nodes, p)
	if len(nodes) == 0 {
		return err
	}
	// Every request is sent before any is waited for.
	refusals := inParallel(len(nodes), func(i int) error {
		if change.isNeedless(nodes[i]) {
			return nil
		}
		return change.request(s.ctx, nodes[i].UUID, client.StateRequest{Target: change.target, BySelection: p.bySelection})
	})
	wait, _ := s.cmd.Flags().GetBool("wait")
	doneWord := "asked to " + change.verb
	if wait {
		doneWord = change.result
	}
	labels := labelsOf(nodes)
	return s.tryForNodes(labels, doneWord, func(ctx context.Context, label string) (string, error) {
		i := slices.Index(labels, label)
		switch {
		case change.isNeedless(nodes[i]):
			return "it is " + change.result + " already", nil
		case refusals[i] != nil || !wait:
			return "", refusals[i]
		}
		return "", s.awaitStates(ctx, nodes[i].UUID, change)
	})
}

func whyNotSwitched(n client.NodeSummary) string {
	if n.Inspection != nil && !n.Inspection.Finished {
		return "it is being inspected"
	}
	return whySpared(n)
}

func (s session) awaitStates(ctx context.Context, uuid string, change stateChange) error {
	var failure error
	err := s.waitUntil(func() (ended bool, err error) {
		states, err := s.api.NodeStates(ctx, uuid)
		if err != nil {
			return false, err
		}
		ended, failure = change.hasEnded(states)
		return ended, nil
	})
	return cmp.Or(err, failure)
}

func nodePowerCommand() *cobra.Command {
	return parent("power", "Switch machines on or off, or reboot them",
		powerCommand("on", "power on", node.PowerOn, "", node.PowerOn),
		powerCommand("off", "power off", node.PowerOff, node.SoftPowerOff, node.PowerOff),
		powerCommand("reboot", "reboot", node.Reboot, node.SoftReboot, node.PowerOn),
	)
}

// powerCommand has the flag --soft if there is a soft target.
func powerCommand(word, verb string, hard, soft, result node.PowerState) *cobra.Command {
	var isSoft bool
	cmd := clientCommand(&cobra.Command{
		Use:   word + " NODE...|--where KEY=VALUE",
		Short: strings.ToUpper(verb[:1]) + verb[1:] + " machines",
	}, func(s session, args []string) error {
		target := hard
		if isSoft {
			target = soft
		}
		return s.changeStates(args, stateChange{
			verb:    verb,
			target:  string(target),
			result:  string(result),
			request: s.api.RequestPower,
			// Somebody may have pressed the button since the power state was last read.
			isNeedless: func(client.NodeSummary) bool { return false },
			hasEnded:   func(states client.NodeStates) (bool, error) { return powerHasEnded(states, result) },
		})
	})
	if soft != "" {
		cmd.Flags().BoolVar(&isSoft, "soft", false, "ask the operating system to shut down, rather than cut the power")
	}
	return withStateFlags(cmd)
}

// powerHasEnded relies on both registries clearing last_error when they accept a request.
func powerHasEnded(states client.NodeStates, wanted node.PowerState) (bool, error) {
	switch {
	case states.TargetPowerState != "":
		return false, nil
	case states.LastError != "":
		return true, errors.New(states.LastError)
	case states.PowerState != wanted:
		return true, fmt.Errorf("its power state is %q", cmp.Or(states.PowerState, "unknown"))
	}
	return true, nil
}

// provisionVerb has the baremetal command's name for a verb, and the API's.
type provisionVerb struct {
	name, target string
	result       node.ProvisionState
	short        string
}

var (
	manageVerb   = provisionVerb{"manage", "manage", node.Manageable, "Make nodes manageable, after logging in to the BMC of a new one"}
	provideVerb  = provisionVerb{"provide", "provide", node.Available, "Make manageable nodes available; an Ironic may erase their disks first"}
	adoptVerb    = provisionVerb{"adopt", "adopt", node.Active, "Mark manageable nodes as in service, so that no inspection reboots them"}
	undeployVerb = provisionVerb{"undeploy", "deleted", node.Available, "Take named nodes out of service; an Ironic powers them off, and may erase their disks"}
)

func provisionCommand(verb provisionVerb) *cobra.Command {
	return withStateFlags(clientCommand(&cobra.Command{
		Use:   verb.name + " NODE...|--where KEY=VALUE",
		Short: verb.short,
	}, func(s session, args []string) error {
		return s.changeStates(args, stateChange{
			verb:       verb.name,
			target:     verb.target,
			result:     string(verb.result),
			request:    s.api.Provision,
			isNeedless: func(n client.NodeSummary) bool { return n.ProvisionState == verb.result },
			hasEnded:   verb.hasEnded,
		})
	}))
}

func (v provisionVerb) hasEnded(states client.NodeStates) (bool, error) {
	state := states.ProvisionState
	// Ironic keeps the target of a verb that has failed.
	hasFailed := strings.HasSuffix(string(state), " failed") || state == "error"
	switch {
	case state == v.result:
		return true, nil
	case states.TargetProvisionState != "" && !hasFailed:
		return false, nil
	}
	return true, fmt.Errorf("it is %q: %s", state, cmp.Or(states.LastError, "no reason is given"))
}
