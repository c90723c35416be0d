package native

import (
	"fmt"
	"strings"
	"testing"

	"muster/api/client"
	"muster/internal/node"
	"muster/internal/platform/jsondoc"
)

func TestWhichBMCSettingsAnEditChanges(t *testing.T) {
	both := func(redfishUser string) node.Node {
		return node.Node{Driver: "ipmi", DriverInfo: jsondoc.Object{
			"ipmi_address": "bmc", "ipmi_username": "root", "redfish_address": "bmc", "redfish_username": redfishUser,
		}}
	}
	password := client.BMCEdit{Password: "p"}
	for name, c := range map[string]struct {
		node node.Node
		edit client.BMCEdit
		want string
	}{
		"the driver's":         {node.Node{Driver: "redfish"}, password, "[redfish]"},
		"that of the address":  {node.Node{Driver: "idrac", DriverInfo: jsondoc.Object{"redfish_address": "bmc"}}, password, "[redfish]"},
		"both of one user":     {both("root"), password, "[ipmi redfish]"},
		"two users":            {both("reader"), password, "has settings for ipmi and redfish"},
		"two users, one named": {both("reader"), client.BMCEdit{Protocol: "redfish", Password: "p"}, "[redfish]"},
		"two addresses":        {both("root"), client.BMCEdit{Address: "other"}, "has settings for ipmi and redfish"},
		"no BMC":               {node.Node{Driver: "fake-hardware"}, password, "has no BMC yet"},
	} {
		if got := fmt.Sprint(protocolsToEdit(c.edit, c.node)); !strings.Contains(got, c.want) {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}

func TestEditsThatSuitNoNode(t *testing.T) {
	for want, edit := range map[string]client.NodeEdit{
		"both set and removed":     {SetExtra: map[string]string{"rack": "R1"}, RemoveExtra: []string{"rack"}},
		"both added and removed":   {AddTraits: []string{"CUSTOM_A"}, RemoveTraits: []string{"CUSTOM_A"}},
		"cannot be empty":          {SetExtra: map[string]string{" ": "R1"}},
		"give the password itself": {BMC: client.BMCEdit{Password: "******"}},
		"holds a user":             {BMC: client.BMCEdit{Address: "root:p@bmc"}},
		"names no host":            {BMC: client.BMCEdit{Address: "https://"}},
		"use one of":               {BMC: client.BMCEdit{Protocol: "snmp"}},
	} {
		if err := checkEdit(edit); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
