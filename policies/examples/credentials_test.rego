package muster.credentials_test

import data.muster.credentials

discovered := {
	"node": {"auto_discovered": true, "driver": "ipmi", "driver_info": {}},
	"inventory": {"bmc_address": "10.1.2.3", "system_vendor": {"manufacturer": "Dell Inc."}},
	"secrets": ["dell-bmc"],
}

test_a_discovered_dell_gets_its_account if {
	credentials.attributes == {
		"/driver_info/ipmi_address": "10.1.2.3",
		"/driver_info/ipmi_username": "root",
		"/driver_info/ipmi_password": {"$secret": "dell-bmc"},
	} with input as discovered
}

test_nothing_is_set[reason] if {
	some reason, change in {
		"enrolled by hand": {"node": {"auto_discovered": false}},
		"has a password": {"node": {"driver_info": {"ipmi_password": "******"}}},
		"no secret": {"secrets": []},
		"unknown vendor": {"inventory": {"system_vendor": {"manufacturer": "Example"}}},
		"foreign BMC": {"inventory": {"bmc_address": "203.0.113.9"}},
		"BMC is no address": {"inventory": {"bmc_address": "bmc.example.net"}},
	}
	credentials.attributes == {} with input as object.union(discovered, change)
}
