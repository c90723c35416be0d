package native

import (
	"maps"
	"slices"
	"strings"

	"muster/api/client"
	"muster/internal/node"
	"muster/internal/platform/fault"
	"muster/internal/platform/secret"
)

// addressKeys gives the key of driver_info that holds a BMC's address, by protocol. Only Ironic has drivers for the last three.
var addressKeys = map[string]string{
	"ipmi": "ipmi_address", "redfish": "redfish_address",
	"ilo": "ilo_address", "irmc": "irmc_address", "drac": "drac_address",
}

// checkEdit refuses an edit that is wrong for any node.
func checkEdit(edit client.NodeEdit) error {
	for key := range edit.SetExtra {
		switch {
		case strings.TrimSpace(key) == "":
			return fault.Invalid.Errorf("a key of extra cannot be empty")
		case slices.Contains(edit.RemoveExtra, key):
			return fault.Invalid.Errorf("the key %.64q of extra is both set and removed", key)
		}
	}
	for _, trait := range edit.AddTraits {
		if slices.Contains(edit.RemoveTraits, trait) {
			return fault.Invalid.Errorf("the trait %.64q is both added and removed", trait)
		}
	}
	return checkBMCEdit(edit.BMC)
}

func checkBMCEdit(edit client.BMCEdit) error {
	switch {
	case edit.Protocol != "" && addressKeys[edit.Protocol] == "":
		return fault.Invalid.Errorf("the protocol is %.64q; use one of %s", edit.Protocol, strings.Join(slices.Sorted(maps.Keys(addressKeys)), ", "))
	case edit.Password == secret.Masked:
		return fault.Invalid.Errorf("%s is how a password is shown; give the password itself", secret.Masked)
	case strings.Contains(edit.Address, "@"):
		return fault.Invalid.Errorf("the BMC's address holds a user; give the user and the password apart from it")
	case edit.Address != "" && node.HostOf(edit.Address) == "":
		return fault.Invalid.Errorf("the BMC's address %.64q names no host", edit.Address)
	}
	return nil
}

// applyEdit may be repeated. To remove what a node lacks is no error, so that one edit suits a whole rack.
func applyEdit(edit client.NodeEdit, n *node.Node) error {
	*n = n.Clone()
	if edit.Name != "" {
		n.Name = edit.Name
	}
	for key, value := range edit.SetExtra {
		n.Extra[key] = value
	}
	for _, key := range edit.RemoveExtra {
		delete(n.Extra, key)
	}
	n.Traits = slices.DeleteFunc(n.Traits, func(trait string) bool { return slices.Contains(edit.RemoveTraits, trait) })
	for _, trait := range edit.AddTraits {
		if !slices.Contains(n.Traits, trait) {
			n.Traits = append(n.Traits, trait)
		}
	}
	if err := applyBootEdit(edit.Boot, n); err != nil {
		return err
	}
	if edit.BMC == (client.BMCEdit{}) {
		return nil
	}
	return applyBMCEdit(edit.BMC, n)
}

func applyBMCEdit(edit client.BMCEdit, n *node.Node) error {
	protocols, err := protocolsToEdit(edit, *n)
	if err != nil {
		return err
	}
	for _, protocol := range protocols {
		for key, value := range map[string]string{
			addressKeys[protocol]: edit.Address, protocol + "_username": edit.Username, protocol + "_password": edit.Password,
		} {
			if value != "" {
				n.DriverInfo[key] = value
			}
		}
	}
	return nil
}

// protocolsToEdit says which keys of driver_info an edit is for. A user's new password is for every protocol that logs in as that user.
func protocolsToEdit(edit client.BMCEdit, n node.Node) ([]string, error) {
	if edit.Protocol != "" {
		return []string{edit.Protocol}, nil
	}
	var protocols, users []string
	for _, protocol := range slices.Sorted(maps.Keys(addressKeys)) {
		if n.DriverInfo[addressKeys[protocol]] != nil || n.Driver == protocol {
			protocols = append(protocols, protocol)
			user, _ := n.DriverInfo[protocol+"_username"].(string)
			users = append(users, user)
		}
	}
	isOneLogin := edit.Address == "" && len(slices.Compact(users)) == 1
	switch {
	case len(protocols) == 0:
		return nil, fault.Invalid.Errorf("node %s has no BMC yet; say which protocol this is for, ipmi or redfish", n.Label())
	case len(protocols) > 1 && !isOneLogin:
		return nil, fault.Invalid.Errorf("node %s has settings for %s; say which protocol this is for", n.Label(), strings.Join(protocols, " and "))
	}
	return protocols, nil
}
