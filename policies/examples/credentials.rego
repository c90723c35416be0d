# Gives a discovered node its vendor's BMC account. Does nothing until the
# account's secret is in policies.secrets_dir, or once the node has a password.
package muster.credentials

import data.site

attributes[sprintf("/driver_info/%s_%s", [input.node.driver, key])] := value if {
	input.node.auto_discovered
	input.node.driver in {"ipmi", "redfish"}
	not input.node.driver_info[sprintf("%s_password", [input.node.driver])]
	account.secret in input.secrets
	some key, value in {"address": address, "username": account.username, "password": {"$secret": account.secret}}
}

account := site.bmc_accounts[min(vendors)]

vendors contains vendor if {
	is_string(input.inventory.system_vendor.manufacturer)
	some vendor, _ in site.bmc_accounts
	contains(lower(input.inventory.system_vendor.manufacturer), vendor)
}

address := input.inventory.bmc_address if {
	is_string(input.inventory.bmc_address)
	net.cidr_is_valid(concat("/", [input.inventory.bmc_address, "32"]))
	some network in site.bmc_networks
	net.cidr_contains(network, input.inventory.bmc_address)
}
