package cli

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"strings"

	"github.com/spf13/cobra"

	"muster/api/client"
	"muster/internal/importers/nodefile"
	"muster/internal/platform/secret"
)

func nodeSetCommand() *cobra.Command {
	var edit client.NodeEdit
	var extra []string
	cmd := &cobra.Command{
		Use:   "set NODE...|--where KEY=VALUE",
		Short: "Change a node's name, extra, traits, BMC settings or way to boot",
		Long:  "Change a node's name, extra, traits, BMC settings or way to boot.\nThis changes what Muster knows. It does not change the BMC's own address or password.",
		Example: "  muster node set r1-01 --name r2-07 --extra rack=R2 --add-trait CUSTOM_GPU\n" +
			"  muster node set --where rack=R1 --ask-password",
	}
	password := passwordFlags(cmd, "the BMC's password")
	flags := cmd.Flags()
	flags.StringVar(&edit.Name, "name", "", "the new name, for one node")
	flags.StringArrayVar(&extra, "extra", nil, "set a key of extra, as `KEY=VALUE`; repeatable")
	flags.StringArrayVar(&edit.RemoveExtra, "remove-extra", nil, "remove a `KEY` of extra; repeatable")
	flags.StringSliceVar(&edit.AddTraits, "add-trait", nil, "add a `TRAIT`; repeatable")
	flags.StringSliceVar(&edit.RemoveTraits, "remove-trait", nil, "remove a `TRAIT`; repeatable")
	flags.StringVar(&edit.BMC.Address, "address", "", "the BMC's address, for one node")
	flags.StringVar(&edit.BMC.Username, "username", "", "the BMC's user")
	flags.StringVar(&edit.BMC.Protocol, "protocol", "", "ipmi or redfish: which BMC settings to change, of a node that has both or none")
	bootFlags(cmd, &edit.Boot)
	return withGuard(withWhere(clientCommand(cmd, func(s session, args []string) (err error) {
		for _, name := range []string{"name", "address", "username", "boot", "ramdisk-ip", "ramdisk-gateway", "ramdisk-dns"} {
			if flags.Changed(name) && flags.Lookup(name).Value.String() == "" {
				return fmt.Errorf("--%s is empty", name)
			}
		}
		edit.SetExtra, err = parseExtra(extra)
		if err != nil {
			return err
		}
		edit.BMC.Password, err = password.read(s, args)
		if err != nil {
			return err
		}
		return s.editNodes(args, edit)
	})))
}

func parseExtra(pairs []string) (map[string]string, error) {
	extra, err := nodefile.ParsePairs(pairs, strings.Index, "--extra", "KEY=VALUE")
	if len(extra) == 0 {
		return nil, err
	}
	for key := range extra {
		if secret.IsKey(key) {
			return nil, fmt.Errorf("every user can read extra, so it is no place for %s; give the BMC's password with --ask-password", key)
		}
	}
	return extra, nil
}

func (s session) editNodes(args []string, edit client.NodeEdit) error {
	if reflect.DeepEqual(edit, client.NodeEdit{BMC: client.BMCEdit{Protocol: edit.BMC.Protocol}}) {
		return errors.New("say what to change; see muster node set --help")
	}
	nodes, p, err := s.nodesToActOn(args)
	switch {
	case err != nil:
		return err
	case len(nodes) > 1 && edit.Name != "":
		return fmt.Errorf("one name cannot be given to %d nodes", len(nodes))
	case len(nodes) > 1 && edit.BMC.Address != "":
		return fmt.Errorf("one BMC address cannot be given to %d nodes; for an address each, use muster node import --update", len(nodes))
	case len(nodes) > 1 && edit.Boot.IP != "" && edit.Boot.IP != client.DHCP:
		return fmt.Errorf("one ramdisk address cannot be given to %d nodes; for an address each, use muster node import --update", len(nodes))
	}
	nodes, err = s.guard(action{verb: "change", harmless: true}, nodes, p)
	if len(nodes) == 0 {
		return err
	}
	return s.forNodes(labelsOf(nodes), "changed", func(ctx context.Context, ident string) error {
		return s.api.EditNode(ctx, ident, edit)
	})
}
