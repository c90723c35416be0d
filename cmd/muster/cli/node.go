package cli

import (
	"cmp"
	"errors"
	"strings"

	"github.com/spf13/cobra"

	"muster/api/client"
	"muster/internal/node"
	"muster/internal/platform/jsondoc"
)

func nodeCommand() *cobra.Command {
	return parent("node", "Enrol, list, change, switch and delete nodes",
		nodeAddCommand(),
		nodeCheckCommand(),
		nodeListCommand(),
		nodeSetCommand(),
		nodeMaintenanceCommand(),
		nodePowerCommand(),
		nodeLocateCommand(),
		provisionCommand(manageVerb),
		provisionCommand(provideVerb),
		provisionCommand(adoptVerb),
		provisionCommand(undeployVerb),
		nodeDeleteCommand(),
		nodeImportCommand(),
		nodeExportCommand(),
		nodeMissingCommand(),
		nodeForgetCommand(),
	)
}

func nodeAddCommand() *cobra.Command {
	var req client.NewNode
	var address, username, password string
	var source *passwordSource
	var info []string
	cmd := clientCommand(&cobra.Command{
		Use:     "add NAME",
		Short:   "Enrol a node",
		Args:    cobra.ExactArgs(1),
		Example: "  muster node add r1-01 --driver redfish --address https://192.0.2.11 --username admin --password-stdin --mac 52:54:00:12:34:56",
	}, func(s session, args []string) error {
		given, err := source.read(s, nil)
		if err != nil && !errors.Is(err, errEmptyPassword) { // A BMC may have none.
			return err
		}
		password = cmp.Or(given, password)
		req.Name = args[0]
		req.DriverInfo = jsondoc.Object{}
		prefix := "ipmi_"
		if req.Driver == "redfish" {
			prefix = "redfish_"
		}
		for key, value := range map[string]string{"address": address, "username": username, "password": password} {
			if value != "" {
				req.DriverInfo[prefix+key] = value
			}
		}
		for _, entry := range info {
			key, value, ok := strings.Cut(entry, "=")
			if !ok {
				return errors.New("write --driver-info as key=value")
			}
			req.DriverInfo[key] = value
		}
		added, err := s.api.AddNode(s.ctx, req)
		if err != nil {
			return err
		}
		return s.print(added, func() error {
			s.line("Added node %s (%s).", added.Name, added.UUID)
			return nil
		})
	})
	flags := cmd.Flags()
	flags.StringVar(&req.Driver, "driver", "redfish", "redfish, ipmi or fake-hardware")
	flags.StringVar(&address, "address", "", "the BMC's address")
	flags.StringVar(&username, "username", "", "the BMC's user")
	flags.StringVar(&password, "password", "", "the BMC's password; other users of this machine can see it")
	source = passwordFlags(cmd, "the BMC's password")
	flags.StringSliceVar(&req.MACs, "mac", nil, "a `MAC` that the node boots from; repeatable")
	bootFlags(cmd, &req.Boot)
	flags.StringArrayVar(&info, "driver-info", nil, "any driver_info entry, as `key=value`; repeatable")
	return cmd
}

func nodeDeleteCommand() *cobra.Command {
	return withGuard(withWhere(clientCommand(&cobra.Command{
		Use:   "delete NODE...|--where KEY=VALUE",
		Short: "Abort a node's inspection, then delete it with its ports and data",
	}, func(s session, args []string) error {
		idents, err := s.identsToActOn(args, action{verb: "delete", whyNot: whySpared})
		if len(idents) == 0 {
			return err
		}
		return s.forNodes(idents, "deleted", s.api.DeleteNode)
	})))
}

func whySpared(n client.NodeSummary) string { return node.WhySpared(n.ProvisionState, n.Maintenance) }
